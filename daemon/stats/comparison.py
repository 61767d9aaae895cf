"""Whether one configuration is better than another, from runs on the same instances and seeds."""

from collections.abc import Sequence
from functools import cache
from math import pi, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.stats.bootstrap import Bootstrap
from paretune.daemon.stats.objectives import Objective, summarise_all

_ERROR_RATE = 0.05  # of an interval, both sides together

_RESAMPLED_RUNS = 400_000
_RESAMPLES = 400, 4000  # the fewest and the most
_NEAR_ZERO = 0.005  # of the usual cost
_ROUNDING = 1e-12  # a smaller relative difference comes from the order of a sum


class Estimate(NamedTuple):
    """Of one objective's cost less the baseline's. Few runs give no interval."""

    difference: float
    p: float  # the chance of so large a gain by luck, for this comparison alone
    low: float | None = None
    high: float | None = None


class Baseline:
    """The runs with which others are compared. Runs of one of `units` are not independent.

    `gain_rate` is the chance allowed for each false gain, which sets that end of an interval.
    """

    def __init__(
        self,
        objectives: Sequence[Objective],
        units: Sequence[int],
        run_costs: Floats,
        gain_rate: float,
    ) -> None:
        self._objectives, self._run_costs = objectives, run_costs
        self._gain_rate, self._loss_rate = gain_rate, min(_ERROR_RATE / 2, _ERROR_RATE - gain_rate)
        resamples = int(np.clip(_RESAMPLED_RUNS // len(units), *_RESAMPLES))
        self._bootstrap = Bootstrap(objectives, units, resamples)
        self._costs = summarise_all(objectives, run_costs)
        self._resampled = self._bootstrap.statistics(run_costs)

    def compare(self, run_costs: Floats) -> list[Estimate]:
        costs = summarise_all(self._objectives, run_costs)
        resampled = self._bootstrap.statistics(run_costs)
        return [
            self._estimate(at, float(costs[at]), run_costs[at], resampled[at])
            for at in range(len(costs))
        ]

    def _estimate(self, at: int, cost: float, runs: Floats, resampled: Floats) -> Estimate:
        """A gain must stand in the bootstrap's percentiles and pass Student's test.

        Percentiles alone would call any six differences of one sign certain.
        """
        base, base_runs, count = float(self._costs[at]), self._run_costs[at], self._bootstrap.size
        gaps = resampled - self._resampled[at]
        gaps[np.abs(gaps) <= _ROUNDING * np.abs(resampled)] = 0.0
        if not gaps.any():
            return Estimate(0.0, 1.0, *[0.0, 0.0] * self._bootstrap.has_enough_runs)
        if count < 2:
            return Estimate(cost - base, 1.0)
        error = float(gaps.std()) * sqrt(count / (count - 1))
        # Ratios show a steady gain on very unequal instances, where differences would not.
        ratios = self._bootstrap.unit_means(log_ratios(runs, base_runs))
        scores = [
            _score(cost - base, error),
            _score(float(ratios.mean()), float(ratios.std(ddof=1)) / sqrt(count)),
        ]
        p = max(student_tail(-min(scores), count - 1), float(np.mean(gaps >= 0)))
        if not self._bootstrap.has_enough_runs:
            return Estimate(cost - base, p)
        if (self._resampled[at] * base > 0).all():  # as a ratio, a time stays above zero
            gaps *= base / self._resampled[at]
        low, high = np.quantile(
            gaps, [self._tail(self._loss_rate), 1 - self._tail(self._gain_rate)]
        )
        if p > self._gain_rate:
            high = max(high, cost - base + error * student_quantile(self._gain_rate, count - 1))
        if student_tail(max(scores), count - 1) > self._loss_rate:
            low = min(low, cost - base - error * student_quantile(self._loss_rate, count - 1))
        both = np.concatenate([runs, base_runs])
        least, most = -base if both.min() >= 0 else -np.inf, -base if both.max() <= 0 else np.inf
        low, high = np.clip([min(low, cost - base), max(high, cost - base)], least, most).tolist()
        return Estimate(cost - base, p, low, high)

    def _tail(self, rate: float) -> float:
        """Plain percentiles are too narrow on few units, so they are widened to Student's."""
        count = self._bootstrap.size
        return NormalDist().cdf(-student_quantile(rate, count - 1) * sqrt(count / (count - 1)))


def log_ratios(costs: Floats, base: Floats) -> Floats:
    """Negative where `costs` are lower. Values near zero, of either sign, count by difference."""
    size = np.median(np.abs(base), axis=-1, keepdims=True) + np.abs(costs).mean(
        axis=-1, keepdims=True
    )
    unit = _NEAR_ZERO * size + 1e-300
    return np.asarray(np.arcsinh(costs / unit) - np.arcsinh(base / unit))


def _score(difference: float, error: float) -> float:
    return difference / max(error, _ROUNDING * abs(difference), 1e-300)


def student_tail(score: float, freedom: int) -> float:
    """The chance that Student's t exceeds `score`."""
    scores, tails = _student(freedom)
    return float(np.interp(-score, scores, tails))


def student_quantile(tail: float, freedom: int) -> float:
    """The score that Student's t exceeds with the chance `tail`."""
    scores, tails = _student(freedom)
    return -float(np.interp(tail, tails, scores))


@cache
def _student(freedom: int) -> tuple[Floats, Floats]:
    """Its distribution function, as a table: the daemon does without scipy's 30 MB.

    With t = sqrt(freedom) tan(angle), the angle's density is cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(-pi / 2, pi / 2, 4001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return sqrt(freedom) * np.tan(angles[1:]), mass / mass[-1]
