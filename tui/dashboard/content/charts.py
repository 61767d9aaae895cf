"""What the plots show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from paretune.protocol.activity import ActiveRun
from paretune.protocol.learning import Accuracy
from paretune.protocol.runs import CurvePoint
from paretune.protocol.sessions import ObjectiveInfo, Session, Spent
from paretune.tui.dashboard.trajectory import BestSoFar
from paretune.tui.views.front import members
from paretune.tui.views.text import inert

XY = tuple[float, float]
_MOST_TRAJECTORY_POINTS = 200
_CLOCKS = ("runtime", "wall_time")
_APPROACHES = {
    "default": ("orange", "◆"),
    "random": ("gray", "+"),
    "baseline": ("red", "▼"),
    "basic": ("green", "■"),
    "focused": ("magenta", "▲"),
    "guided": ("cyan", "●"),
}


class Series(NamedTuple):
    """Later series are drawn over earlier ones."""

    label: str
    points: list[XY]
    colour: str
    marker: str = "braille"
    joined: bool = False


@dataclass(frozen=True)
class Chart:
    x_name: str = ""
    y_name: str = ""
    series: Sequence[Series] = ()
    x_unit: Literal["number", "seconds"] = "number"
    log_x: bool = False
    log_y: bool = False
    empty: str = ""


def objective_name(objective: ObjectiveInfo) -> str:
    return f"{inert(objective.name)} ({'max ' * objective.maximize}{objective.statistic})"


def front_chart(
    session: Session, x: ObjectiveInfo, y: ObjectiveInfo, chosen: str | None, log: bool
) -> Chart:
    """With more objectives, a member that is beaten on these two is drawn hollow."""
    points = members(session) | ({"default": session.default} if session.default else {})
    spots = {label: (p.costs[x.name], p.costs[y.name]) for label, p in points.items()}
    default = [spots["default"]] if "default" in spots else []
    front = [spot for label, spot in spots.items() if label != "default"]
    x_sign, y_sign = (-1 if objective.maximize else 1 for objective in (x, y))
    leading: list[XY] = []
    for spot in sorted(front, key=lambda spot: (x_sign * spot[0], y_sign * spot[1])):
        if not leading or y_sign * spot[1] < y_sign * leading[-1][1]:
            leading.append(spot)
    series = [
        Series("", _steps(leading), "gray", "·", joined=True),
        Series("best elsewhere", [spot for spot in front if spot not in leading], "cyan", "○"),
        Series("front", leading, "cyan", "●"),
        Series("default", default, "orange", "◆"),
    ]
    if chosen and chosen != "default" and chosen in spots:
        series.append(Series(chosen, [spots[chosen]], "magenta", "■"))
    return Chart(
        objective_name(x),
        objective_name(y),
        series,
        log_x=log,
        log_y=log,
        empty=_why_empty(session),
    )


def progress_chart(
    session: Session, trajectory: Sequence[BestSoFar], objective: ObjectiveInfo, log: bool
) -> Chart:
    """The best value on the front, over whatever the budget is counted in."""
    budget = session.budget
    unit = "target_time" if budget.target_time else "runs" if budget.runs else "wall_time"

    def used(spent: Spent) -> float:
        return float(getattr(spent, unit))

    thinned = trajectory[:: len(trajectory) // _MOST_TRAJECTORY_POINTS + 1]
    points = [*thinned, BestSoFar(session.spent, session.best)]
    best = [
        (used(spent), costs[objective.name]) for spent, costs in points if objective.name in costs
    ]
    series = [Series("best", _steps(best), "cyan", joined=True)]
    if session.default and best:
        level = session.default.costs[objective.name]
        end = used(session.spent)
        series.insert(0, Series("default", [(0, level), (end, level)], "orange", joined=True))
    names = unit.replace("_", " "), objective_name(objective)
    x_unit: Literal["number", "seconds"] = "number" if unit == "runs" else "seconds"
    return Chart(*names, series, x_unit, log_y=log, empty=_why_empty(session))


def curve_chart(runs: Mapping[int, ActiveRun], core: int | None, turns: int, log: bool) -> Chart:
    """The run on this core, the default, and other runs on its instance. The gap comes first."""
    if core is None:
        return Chart(empty="No run is in flight.")
    run = runs[core]
    reported = {name: None for point in [*run.default_curve, *run.curve] for name in point}
    metrics = sorted((name for name in reported if name not in _CLOCKS), key="gap".__ne__)
    if not metrics:
        return Chart(empty="The target has reported no progress.")
    metric = metrics[turns % len(metrics)]

    def line(label: str, curve: list[CurvePoint], colour: str) -> Series:
        corners = [(point["runtime"], point[metric]) for point in curve if metric in point]
        return Series(label, _steps(corners), colour, joined=True)

    beside = (each for each in runs.values() if each is not run and each.instance == run.instance)
    series = [line("other runs" * (not at), each.curve, "gray") for at, each in enumerate(beside)]
    series += [
        line("default", run.default_curve, "orange"),
        line(f"core {core + 1}", run.curve, "cyan"),
    ]
    empty = f"No {inert(metric)} is reported yet."
    return Chart("CPU time of the run", inert(metric), series, "seconds", log_y=log, empty=empty)


def comparison_chart(session: Session, x: ObjectiveInfo, y: ObjectiveInfo, log: bool) -> Chart:
    """On the test instances if there are any."""
    done, series = session.comparison and session.comparison.assessment, []
    for each in done.approaches if done else ():
        costs = (member.test_costs or member.costs for member in each.front)
        spots = [(cost[x.name], cost[y.name]) for cost in costs]
        series.append(Series(each.name, spots, *_APPROACHES[each.name]))
    empty = "The fronts come when all steps have ended."
    return Chart(objective_name(x), objective_name(y), series, log_x=log, log_y=log, empty=empty)


def prediction_chart(accuracy: Accuracy | None, log: bool) -> Chart:
    points = [(each.actual, each.predicted) for each in accuracy.sample] if accuracy else []
    values = [value for point in points for value in point]
    diagonal = [(end, end) for end in (min(values), max(values))] if values else []
    series = [
        Series("exact", diagonal, "gray", "·", joined=True),
        Series("held-out run", points, "cyan", "●"),
    ]
    empty = "Predictions come once the model is fitted."
    return Chart("actual", "predicted", series, log_x=log, log_y=log, empty=empty)


def _steps(corners: Sequence[XY]) -> list[XY]:
    path = list(corners[:1])
    for x, y in corners[1:]:
        path += [(x, path[-1][1]), (x, y)]
    return path


def _why_empty(session: Session) -> str:
    if session.state.is_active:
        return "Waiting for the first results."
    return "No results. The Summary tab says why."
