"""A result as matplotlib figures."""

from collections.abc import Sequence
from itertools import combinations, islice

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paretune.protocol import Session
from paretune.protocol.figures import BLUE, GREY, ORANGE, draw_front, label_of, scale
from paretune.protocol.runs import Run, RunStatus, same_config
from paretune.protocol.sessions import Point
from paretune.tui.api.notebook import is_notebook

_MOST_PANELS, _MOST_COLUMNS = 6, 3
_PANEL_INCHES = 5.0, 3.6
_CHANGES = "changes from the default"  # stands in for a second objective


def front_figure(session: Session) -> Figure:
    if not session.default:
        raise ValueError(f"session {session.session} has no front")
    labels = {goal.name: label_of(goal) for goal in session.objectives}
    if len(labels) == 1:
        labels = {_CHANGES: _CHANGES} | labels
    default, *members = points = [
        {_CHANGES: len(point.changes), **point.costs} for point in [session.default, *session.front]
    ]
    pairs = list(islice(combinations(labels, 2), _MOST_PANELS))
    figure, panels = _panels([(labels[across], labels[up]) for across, up in pairs])
    for axes, (across, up) in zip(panels, pairs, strict=True):
        draw_front(axes, across, up, default, members, "front")
        scale(axes, [costs[across] for costs in points], [costs[up] for costs in points])
    panels[0].legend()
    return figure


def runs_figure(session: Session, runs: Sequence[Run]) -> Figure:
    goals = session.objectives[:_MOST_PANELS]
    figure, panels = _panels([("run", goal.name) for goal in goals])
    for axes, goal in zip(panels, goals, strict=True):
        dots: dict[tuple[str, str], list[tuple[int, float]]] = {}
        for place, run in enumerate(runs, 1):
            value = ({"runtime": run.runtime} | run.metrics).get(goal.name)
            if run.status is RunStatus.SUCCESS and value is not None:
                dots.setdefault(_group_of(run, session.front), []).append((place, value))
        for (label, colour), spots in dots.items():
            axes.plot(*zip(*spots, strict=True), ".", color=colour, label=label)
        if dots:
            scale(axes, [0], [value for spots in dots.values() for _, value in spots])
            axes.legend()
    return figure


def _group_of(run: Run, front: Sequence[Point]) -> tuple[str, str]:
    if not run.changes:
        return "default", ORANGE
    is_member = any(same_config(run.config, point.config) for point in front)
    return ("front", BLUE) if is_member else ("others", GREY)


def _panels(labels: Sequence[tuple[str, str]]) -> tuple[Figure, list[Axes]]:
    columns = min(len(labels), _MOST_COLUMNS)
    rows, (width, height) = -(-len(labels) // columns), _PANEL_INCHES
    figure = pyplot.figure(figsize=(columns * width, rows * height), layout="constrained")
    panels = [figure.add_subplot(rows, columns, at + 1) for at in range(len(labels))]
    for axes, (across, up) in zip(panels, labels, strict=True):
        axes.set(xlabel=across, ylabel=up)
    if is_notebook():  # which would show it twice: as the cell's value, and as an open figure
        pyplot.close(figure)
    return figure, panels
