"""Choosing one configuration. The verdict says which may be chosen, and training costs which is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from paretune.daemon.analysis.verdict import beats_default, loses_to_default
from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import InputError, finite, quoted
from paretune.daemon.space.values import suggestion
from paretune.daemon.stats.pareto import normalised
from paretune.protocol.sessions import Costs, ObjectiveInfo, Point, Recommended, Session

_FULL_SPAN = 0.1  # an objective that varies by a smaller share along the front counts for less
_LIKELY = 0.1  # the p-value up to which a gain that is not shown is still worth taking
_LIKELY_IF_LARGE = 0.3
_LARGE_GAIN, _GAIN_OF_ONE_RUN = 0.15, 0.3  # of the default's cost
_HARMLESS = 0.05  # a relative loss
_LIMIT = re.compile(r"([^<>]+)([<>])(=?)([^<>]+)")


class Limit(NamedTuple):
    objective: str
    relation: str
    bound: float

    def holds(self, costs: Costs) -> bool:
        value = costs[self.objective]
        if value == self.bound:
            return self.relation.endswith("=")
        return (value < self.bound) == self.relation.startswith("<")

    def __str__(self) -> str:
        return f"{self.objective} {self.relation} {self.bound:g}"


class NoMember(Exception):
    """The request was well formed, but the front has nothing that meets it."""


def parse_limit(text: str, objectives: Sequence[ObjectiveInfo]) -> Limit:
    match = _LIMIT.fullmatch(text)
    if not match or (bound := finite(match[4])) is None:
        raise InputError(f"the limit {quoted(text)} is not like 'memory<=500' or 'score>=0.9'")
    return Limit(_known(match[1].strip(), objectives), match[2] + match[3], bound)


class Picked(NamedTuple):
    point: Point
    reason: str


def recommend(session: Session) -> Picked:
    """A member that beats the default, or else one that very likely does, or else the default."""
    front, default, objectives = session.front, session.default, session.objectives
    assert default
    limits = [
        Limit(o.name, ">=" if o.maximize else "<=", o.limit)
        for o in objectives
        if o.limit is not None
    ]
    # Where unsolved runs are results, members may solve nothing either, and must win on costs.
    always_fails = default.unsolved == 1 and any(point.unsolved < 1 for point in front)
    is_usable = not always_fails and all(limit.holds(default.costs) for limit in limits)
    rivals = [point for point in front if point.versus_default]
    winners = list(filter(beats_default, rivals))
    harmless = [point for point in rivals if not _seems_worse(point, default, objectives)]
    choices = [
        ([point for point in winners if point in harmless] or winners, "beats the default"),
        (front * (not is_usable), "works where the default does not"),
        (
            [point for point in harmless if _seems_better(point, default)],
            "is likely to beat the default, though that is not shown",
        ),
        (harmless * (not session.validated), "leads the default so far"),
    ]
    for points, merit in choices:
        if points:
            among = "it" if len(points) == 1 else f"the knee of {len(points)} members; it"
            return Picked(
                _knee_of(points, objectives, [o.name for o in objectives]), f"{among} {merit}"
            )
    others = "; choose a trade-off with --best, --limit or --knee" * (
        len(objectives) > 1 and bool(rivals)
    )
    return Picked(default, f"nothing is shown to beat the default{others}")


def recommended(session: Session) -> Recommended | None:
    if not (session.front and session.default):
        return None
    point = recommend(session).point
    return Recommended(
        config=point.config, changes=point.changes, beats_default=beats_default(point)
    )


def within_changes(session: Session, most: int | None) -> Session:
    """The session as if its front were the best that it has validated with so few changes."""
    if most is None or session.default is None:
        return session
    points = [p for p in [*session.front, *session.alternatives] if len(p.changes) <= most]
    # Alternatives take no part in a test, so with one they have only their validation to show.
    untested = bool(session.default.test_costs) and not any(p.test_costs for p in points)
    return replace(
        session, front=points or [session.default], validated=session.validated and not untested
    )


def _seems_better(point: Point, default: Point) -> bool:
    """It has led the search, so on a few fresh runs a large gain is evidence enough."""
    baseline, runs = default.test_costs or default.costs, point.test_runs or point.runs
    least = max(_GAIN_OF_ONE_RUN / runs, _LARGE_GAIN)
    for name, found in point.versus_default.items():
        p = 1.0 if found.p is None else found.p
        is_large = abs(found.difference) > least * abs(baseline[name])
        if p <= _LIKELY or (is_large and (p <= _LIKELY_IF_LARGE or runs == 1)):
            return True
    return False


def _seems_worse(point: Point, default: Point, objectives: Sequence[ObjectiveInfo]) -> bool:
    baseline = default.test_costs or default.costs
    for goal in objectives:
        found = point.versus_default[goal.name]
        loss = -found.difference if goal.maximize else found.difference
        if found.verdict == "worse" or (
            found.verdict != "same" and loss > _HARMLESS * abs(baseline[goal.name])
        ):
            return True
    return False


def choose(
    session: Session,
    limits: Sequence[Limit] = (),
    best: str | None = None,
    member: int | None = None,
    *,
    knee: bool = False,
) -> Picked:
    front, objectives = session.front, session.objectives
    if member is not None:
        if limits or best or knee:
            raise InputError("name a member, or else give limits and an objective; not both")
        if member > len(front):
            raise InputError(f"there is no member {member}; the front has {len(front)}")
        return Picked(front[member - 1], "as asked")
    if best and knee:
        raise InputError("ask for the knee or for the best in one objective; not both")
    if not (limits or best or knee):
        return recommend(session)
    if session.default and not knee and any(map(loses_to_default, front)):
        kept = [point for point in front if point.versus_default and not loses_to_default(point)]
        front = [*kept, session.default]
    names = [goal.name for goal in objectives]
    limited = {limit.objective for limit in limits}
    deciding = [_known(best, objectives)] if best else [n for n in names if n not in limited]
    within = [point for point in front if all(limit.holds(point.costs) for limit in limits)]
    condition = f" with {' and '.join(map(str, limits))}" if limits else ""
    if not within:
        spans = "; ".join(_span(front, name) for name in names if name in limited)
        raise NoMember(f"the front has no member{condition}: {spans}")
    if len(within) == 1:
        return Picked(within[0], f"the only member{condition}")
    deciding = deciding or names
    kind = f"the best in {deciding[0]}" if len(deciding) == 1 else "the knee of the front"
    return Picked(_knee_of(within, objectives, deciding), kind + condition)


def _knee_of(
    points: Sequence[Point], objectives: Sequence[ObjectiveInfo], names: Sequence[str]
) -> Point:
    signs = {goal.name: -1 if goal.maximize else 1 for goal in objectives}
    return points[_knee(np.array([[signs[n] * point.costs[n] for n in names] for point in points]))]


def _knee(costs: Floats) -> int:
    """The row whose worst objective is nearest that objective's best."""
    spans = np.ptp(costs, axis=0) / np.maximum(np.abs(costs).max(axis=0), 1e-300)
    regrets = normalised(costs.copy())
    worst = (regrets * np.minimum(spans, _FULL_SPAN)).max(axis=1)
    return int(np.lexsort((regrets @ spans, worst))[0])


def _known(name: str, objectives: Sequence[ObjectiveInfo]) -> str:
    names = [goal.name for goal in objectives]
    if name not in names:
        hint = suggestion(name, names) or f"; choose from {', '.join(names)}"
        raise InputError(f"unknown objective {quoted(name)}{hint}")
    return name


def _span(front: Sequence[Point], name: str) -> str:
    values = [point.costs[name] for point in front]
    return f"{name} runs from {min(values):.4g} to {max(values):.4g}"
