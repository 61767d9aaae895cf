"""Choosing one member of a front. Only training costs decide, so that test costs stay unbiased."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import InputError, finite, quoted
from paretune.daemon.space.values import suggestion
from paretune.daemon.stats.pareto import normalised
from paretune.protocol.sessions import Costs, ObjectiveInfo, Point

_FULL_SPAN = 0.1  # an objective that varies by a smaller share along the front counts for less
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


def choose(
    front: Sequence[Point],
    objectives: Sequence[ObjectiveInfo],
    limits: Sequence[Limit] = (),
    best: str | None = None,
    member: int | None = None,
) -> tuple[int, str]:
    """An index into the front, and the reason for it."""
    if member is not None:
        if limits or best:
            raise InputError("name a member, or else give limits and an objective; not both")
        if member > len(front):
            raise InputError(f"there is no member {member}; the front has {len(front)}")
        return member - 1, "as asked"
    names = [goal.name for goal in objectives]
    limited = {limit.objective for limit in limits}
    deciding = [_known(best, objectives)] if best else [n for n in names if n not in limited]
    within = [at for at, p in enumerate(front) if all(limit.holds(p.costs) for limit in limits)]
    condition = f" with {' and '.join(map(str, limits))}" if limits else ""
    if not within:
        spans = "; ".join(_span(front, name) for name in names if name in limited)
        raise NoMember(f"the front has no member{condition}: {spans}")
    if len(within) == 1:
        return within[0], f"the only member{condition}"
    deciding = deciding or names
    signs = {goal.name: -1 if goal.maximize else 1 for goal in objectives}
    costs = np.array([[signs[n] * front[at].costs[n] for n in deciding] for at in within])
    chosen = within[_knee(costs)]
    kind = f"the best in {deciding[0]}" if len(deciding) == 1 else "the knee of the front"
    return chosen, kind + condition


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
