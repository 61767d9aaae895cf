"""Drawing a session's messages with matplotlib, for the report and for Python's results."""

from collections.abc import Collection, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from paretune.protocol.sessions import Costs, ObjectiveInfo

BLUE, ORANGE, GREY = "#2563b0", "#c8561b", "#7a828e"
_LOG_RATIO = 20


def label_of(goal: ObjectiveInfo) -> str:
    return f"{goal.name} ({goal.statistic}; {'higher' if goal.maximize else 'lower'} is better)"


def draw_front(
    axes: Axes, across: str, up: str, default: Costs, members: Sequence[Costs], label: str
) -> None:
    """The members are numbered from 1."""
    xs, ys = ([costs[name] for costs in members] for name in (across, up))
    axes.plot(default[across], default[up], "D", color=ORANGE, ms=8, label="default")
    axes.plot(xs, ys, "o", color=BLUE, label=label)
    for place, spot in enumerate(zip(xs, ys, strict=True), 1):
        axes.annotate(str(place), spot, (4, 4), textcoords="offset points", color=BLUE)


def scale(axes: Axes, xs: Collection[float], ys: Collection[float]) -> None:
    """Logarithmic where the values span much."""
    for axis, set_scale, values in (
        (axes.xaxis, axes.set_xscale, xs),
        (axes.yaxis, axes.set_yscale, ys),
    ):
        low, high = min(values), max(values)
        if 0 < _LOG_RATIO * low < high:
            set_scale("log")
            axis.set_major_locator(LogLocator(subs=(1, 3) if high < 1e3 * low else (1,)))
            axis.set_minor_formatter(NullFormatter())
        else:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value + 0:.6g}"))
    axes.margins(0.08)
