"""The report's plots, as SVG that stands inside the page."""

from collections.abc import Mapping, Sequence
from io import StringIO
from itertools import combinations, islice

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from paretune.daemon.analysis.instance_costs import ConfigCosts, tolerance_for
from paretune.daemon.arrays import Floats
from paretune.protocol.decisions import Milestone
from paretune.protocol.figures import BLUE, GREY, ORANGE, draw_front, label_of, scale
from paretune.protocol.sessions import Costs, ObjectiveInfo, Session

MOST_PANELS = 6
_MOST_DOTS = 2000
_SMALL_GAP = 0.1  # percent
_LEGEND = {"loc": "lower left", "bbox_to_anchor": (-0.02, 1), "ncols": 4, "frameon": False}

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "text.parse_math": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e8eaee",
        "legend.handletextpad": 0.3,
        "legend.columnspacing": 1,
    }
)


def fronts(view: Session) -> list[str]:
    """For each pair of objectives, training beside test. With one, the table says it all."""
    assert view.default
    sets = {"Training": [point.costs for point in [view.default, *view.front]]}
    if view.default.test_costs:
        sets["Test"] = [point.test_costs or {} for point in [view.default, *view.front]]
    plots = []
    for across, up in islice(combinations(view.objectives, 2), MOST_PANELS):
        every = [costs for points in sets.values() for costs in points]
        for title, (default, *members) in sets.items():
            axes = new_axes(label_of(across), label_of(up))
            axes.update_datalim(list(zip(_column(every, across), _column(every, up), strict=True)))
            label = f"front, on {title.lower()} instances"
            draw_front(axes, across.name, up.name, default, members, label)
            scale(axes, _column(every, across), _column(every, up))
            plots.append(svg(axes))
    return plots


def progress(view: Session, trajectory: Sequence[Milestone]) -> list[str]:
    assert view.default
    steps, plots = [step for step in trajectory if step.costs], []
    for goal in view.objectives[:MOST_PANELS] if steps else ():
        best = [(max if goal.maximize else min)(_column(step.costs, goal)) for step in steps]
        axes, default = (
            new_axes("target time spent (s)", label_of(goal)),
            view.default.costs[goal.name],
        )
        times = [step.target_time for step in steps]
        axes.axhline(default, color=ORANGE, ls="--", lw=1.2, label="default")
        axes.plot(times, best, ".-", color=BLUE, drawstyle="steps-post", label="best on the front")
        axes.update_datalim([(0, default)])
        scale(axes, [0], [default, *best])
        plots.append(svg(axes))
    return plots


def scatters(view: Session, default: ConfigCosts, member: ConfigCosts, place: int) -> list[str]:
    plots, stride = [], -(-len(default.failed) // _MOST_DOTS)
    for index, goal in enumerate(view.objectives[:MOST_PANELS]):
        sign = -1 if goal.maximize else 1
        theirs, ours = (sign * np.array(each.costs[index][::stride]) for each in (default, member))
        plots.append(scatter(goal, {"the default": theirs, f"member {place}": ours}))
    return plots


def scatter(goal: ObjectiveInfo, values: Mapping[str, Floats]) -> str:
    """The second of two sets of values against the first, by instance."""
    xs, ys = values.values()
    change = np.sign(xs - ys if goal.maximize else ys - xs)
    change *= np.abs(ys - xs) > tolerance_for(goal.name) * np.abs(xs)
    axes, both = new_axes(*(f"{goal.name} of {name}" for name in values)), np.concatenate([xs, ys])
    axes.plot(*[[both.min(), both.max()]] * 2, color=GREY, lw=0.8)
    for sign, label, colour in ((-1, "better", BLUE), (0, "alike", GREY), (1, "worse", ORANGE)):
        dots = change == sign
        axes.plot(xs[dots], ys[dots], "o", color=colour, ms=4.5, mew=0, alpha=0.75, label=label)
    scale(axes, both, both)
    return svg(axes)


def over_time(default: ConfigCosts, others: Mapping[str, ConfigCosts]) -> list[str]:
    """The gap, where runs report one, and the share of runs that are solved."""
    named = [("default", ORANGE, default), *((name, BLUE, c) for name, c in others.items())]
    courses = [(name, colour, c.over_time) for name, colour, c in named if c.over_time]
    plots = []
    for field, title in (("gaps", "mean gap (%)"), ("solved", "runs solved (%)")):
        axes, values = new_axes("time of a run (s)", title), list[float]()
        for name, colour, course in courses:
            if ys := getattr(course, field):
                axes.plot(course.times, ys, color=colour, drawstyle="steps-post", label=name)
                values += ys
        if any(values):
            scale(axes, [0], values)
            if field == "gaps" and min(values) == 0:  # small gaps matter, and so does none
                axes.set_yscale("symlog", linthresh=_SMALL_GAP, linscale=0.5)
                axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
                axes.set_ylim(-_SMALL_GAP / 5, 1.5 * max(values))
            plots.append(svg(axes))
    return plots


def _column(points: Sequence[Costs], goal: ObjectiveInfo) -> list[float]:
    return [costs[goal.name] for costs in points]


def new_axes(across: str, up: str) -> Axes:
    figure = Figure(figsize=(4.6, 3.2))
    figure.subplots_adjust(0.15, 0.15, 0.97, 0.9)
    return figure.add_subplot(xlabel=across, ylabel=up)


def svg(axes: Axes) -> str:
    text, figure = StringIO(), axes.figure
    assert isinstance(figure, Figure)
    if labels := axes.get_legend_handles_labels()[1]:
        axes.legend(**_LEGEND)
        figure.subplots_adjust(top=0.9 if len(labels) <= 4 else 0.85)  # one row, or two
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
