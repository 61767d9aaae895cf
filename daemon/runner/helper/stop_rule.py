"""Whether a run has fallen behind. The search draws up the rule, and the supervisor applies it."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import NamedTuple


class StopRule(NamedTuple):
    """Stop a run that stands worse at a checkpoint than that checkpoint allows."""

    metric: str
    sign: int  # 1 if less is better, -1 if more is; 0 for the gap between it and its bound
    clock: str
    checkpoints: tuple[tuple[float, float], ...] = ()  # by time: the worst standing allowed then

    def standing(self, values: Mapping[str, float]) -> float:
        """Of a run with these latest values. Lower is better."""
        if not self.sign:
            return gap(values, self.metric)
        return self.sign * values[self.metric] if self.metric in values else inf

    def is_behind(self, values: Mapping[str, float], before: float, now: float) -> bool:
        """At any checkpoint that the clock has passed since `before`."""
        standing = self.standing(values)
        return any(before < time <= now and standing > worst for time, worst in self.checkpoints)


def distance(value: float | None, other: float | None) -> float:
    """From 0 to 1, as in Berthold's primal gap and in SCIP's primal-dual integral."""
    if value is None or other is None or value * other < 0:
        return 1.0
    return abs(value - other) / max(abs(value), abs(other)) if value != other else 0.0


def gap(values: Mapping[str, float], metric: str) -> float:
    """From 0 to 1. The reported gap or the bound may be out of date, so the smaller counts."""
    reported = max(values.get("gap", 100.0), 0.0) / 100
    return min(reported, distance(values.get(metric), values.get("bound")))
