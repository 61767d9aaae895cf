"""What is to be minimised or maximised, and the statistic that sums it up over runs."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

import msgspec
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.protocol.sessions import MEASURED as MEASURED
from paretune.protocol.sessions import TIMES as TIMES

CORE_COUNTS = ("cores", "threads")
NO_SOLUTION_PENALTY = 10  # cutoffs that `time_then_gap` counts at worst, as PAR10 would
_SECONDS_RESOLVED, _MEGABYTES_RESOLVED = 0.001, 0.5
_ROUNDING = 1e-12
LARGEST_VALUE = 1e100  # beyond lie stand-ins for infinity, whose sums and squares overflow
_STATISTIC = re.compile(r"(mean|median|geomean)|(q)(100|\d\d?)|(par)([1-9]\d{0,5})")
GEOMEAN_FLOOR = 1e-6  # one zero would otherwise decide the whole mean


@cache
def parse_statistic(statistic: str) -> tuple[str, int]:
    """The kind of a statistic and its number, as in ("par", 10); 0 where it has none."""
    match = _STATISTIC.fullmatch(statistic)
    if not match:
        raise ValueError(f"unknown statistic {statistic!r}; use mean, median, geomean, qNN or parK")
    kind, *number = filter(None, match.groups())
    return kind, int(number[0]) if number else 0


CurveKind = Literal[
    "time_then_gap", "value_at", "time_to", "primal_integral", "primal_dual_integral"
]


class CurveMeasure(msgspec.Struct, frozen=True, kw_only=True):
    """How an objective is read from a run's curve."""

    kind: CurveKind
    metric: str = "objective"
    clock: str = "runtime"
    horizon: float | None = None  # on that clock; nothing later counts
    at_most: float | None = None  # what `time_to` waits for; with neither, the known answer
    at_least: float | None = None
    solved_gap: float = 0.01  # percent

    def horizon_under(self, cutoff: float) -> float:
        return cutoff if self.horizon is None else self.horizon


class Objective(msgspec.Struct, frozen=True):
    """A *cost* is the objective's value, negated if maximised, so that lower is always better."""

    name: str
    statistic: str = "mean"
    maximize: bool = False
    pattern: str | None = None
    failure: float | None = None  # the value of a failed run, in place of the usual rule
    limit: float | None = None  # the worst value of the statistic that is of any use
    curve: CurveMeasure | None = None
    counts_cores: bool = False  # it is one of CORE_COUNTS, which the configuration decides

    @property
    def sign(self) -> int:
        return -1 if self.maximize else 1

    @property
    def penalty(self) -> int:
        """How many cutoffs a failed run counts as, if this objective is a time."""
        kind, number = parse_statistic(self.statistic)
        return number if kind == "par" else 1

    @property
    def clock(self) -> str:
        """The one of TIMES that its value is at least, so that a cap bounds it. Empty if none."""
        if self.curve and self.curve.kind == "time_then_gap" and self.curve.horizon is None:
            return self.curve.clock
        return self.name if self.name in TIMES else ""

    @property
    def is_measured(self) -> bool:
        """Whether it varies with the machine's speed or load, even if the target does not."""
        return self.curve.clock in TIMES if self.curve else self.name in MEASURED

    @property
    def is_reported(self) -> bool:
        """Whether its value is what the target says at its end."""
        return not (self.curve or self.counts_cores or self.name in MEASURED)

    @property
    def resolution(self) -> float:
        """A smaller difference cannot be measured. It is 0 if the machine has no part in it."""
        if not self.is_measured:
            return 0.0
        if self.curve and self.curve.kind == "value_at":
            return _ROUNDING
        return _MEGABYTES_RESOLVED if self.name == "memory" else _SECONDS_RESOLVED

    def worst(self, cutoff: float) -> float | None:
        """The value of a run that achieves nothing, if there is such a bound."""
        if self.curve is None:
            return self.penalty * cutoff if self.name in TIMES else None
        factor = NO_SOLUTION_PENALTY if self.curve.kind == "time_then_gap" else self.penalty
        return None if self.curve.kind == "value_at" else factor * self.curve.horizon_under(cutoff)

    def admits(self, value: float) -> bool:
        """Whether the statistic is defined for it. A geomean takes rounding errors for zero."""
        return self.statistic != "geomean" or value >= -GEOMEAN_FLOOR

    def summarise(self, costs: Floats) -> Floats:
        """The statistic of per-run costs, along the last axis."""
        kind, number = parse_statistic(self.statistic)
        values = self.sign * costs
        if kind == "geomean":
            summary = np.exp(np.log(np.maximum(values, GEOMEAN_FLOOR)).mean(axis=-1))
        elif kind in ("median", "q"):
            summary = np.quantile(values, number / 100 if kind == "q" else 0.5, axis=-1)
        else:
            summary = values.sum(axis=-1) / values.shape[-1]
        return np.asarray(self.sign * summary)


def summarise_all(objectives: Sequence[Objective], run_costs: Floats) -> Floats:
    """Each objective's statistic. The first axis is the objectives, the last the runs."""
    rows = zip(objectives, run_costs, strict=True)
    return np.array([objective.summarise(row) for objective, row in rows])
