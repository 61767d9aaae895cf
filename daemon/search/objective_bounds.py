"""Limits on objectives: how they rank costs, and which configurations are too far beyond them."""

from collections.abc import Sequence
from math import log, sqrt

from paretune.daemon.space import Config
from paretune.daemon.stats.objectives import LARGEST_VALUE, Objective, parse_statistic
from paretune.daemon.stats.pareto import Cost

_STANDARD_ERRORS = 3.0  # by which a configuration's mean must exceed a limit to be rejected
_ENOUGH_INSTANCES, _ENOUGH_FREEDOM = 5, 8  # the latter in degrees, to estimate that error
_RATIO_FLOOR = 0.1  # of a cost to its limit, which keeps the logarithm of a zero cost finite
_INFEASIBLE_COST = 1e6 * LARGEST_VALUE  # worse than any real cost
_LARGEST_EXCESS = 1e12  # which keeps multiples of that finite


def excess(objectives: Sequence[Objective], cost: Cost) -> float:
    """By how much the cost breaks the limits, each relative to its size. Zero if it keeps them."""
    return sum(
        max(value - goal.sign * goal.limit, 0.0) / (abs(goal.limit) or 1.0)
        for goal, value in zip(objectives, cost, strict=True)
        if goal.limit is not None
    )


def ranked(objectives: Sequence[Objective], cost: Cost) -> Cost:
    """A cost beyond the limits loses to all within them, and to those that are nearer."""
    beyond = excess(objectives, cost)
    return (_INFEASIBLE_COST * (1 + min(beyond, _LARGEST_EXCESS)),) * len(cost) if beyond else cost


class LimitTest:
    """Tells which configurations are beyond one limit by more than instances and luck explain.

    One with any run within the limit passes, and so do all until there is such a one.
    """

    def __init__(self, objective: Objective, train_count: int) -> None:
        assert objective.limit is not None
        self._bound = objective.sign * objective.limit
        kind, number = parse_statistic(objective.statistic)
        # A quantile on the good side keeps a limit that most runs break.
        self._applies = kind != "q" or objective.sign * (number - 50) >= 0
        self._enough_instances = min(_ENOUGH_INSTANCES, train_count)
        self._instances: set[int] = set()
        self._passed: set[Config] = set()
        self._excesses: dict[Config, tuple[int, float]] = {}  # runs, and their mean
        self._squares, self._freedom = 0.0, 0  # of the spread within configurations

    def add(self, config: Config, instance: int, cost: float) -> None:
        beyond = cost - self._bound
        if self._bound > 0:
            beyond = log(_RATIO_FLOOR + (1 - _RATIO_FLOOR) * max(cost / self._bound, 0))
        if cost <= self._bound:
            self._passed.add(config)
        runs, mean = self._excesses.get(config, (0, beyond))
        self._excesses[config] = runs + 1, mean + (beyond - mean) / (runs + 1)
        if runs:
            self._squares += (beyond - mean) ** 2 * runs / (runs + 1)
            self._freedom += 1
        self._instances.add(instance)

    def rejects(self, config: Config) -> bool:
        informed = (
            self._freedom >= _ENOUGH_FREEDOM and len(self._instances) >= self._enough_instances
        )
        if not (self._applies and informed and self._passed) or config in self._passed:
            return False
        runs, mean = self._excesses.get(config, (0, 0.0))
        return mean * sqrt(runs) > _STANDARD_ERRORS * sqrt(self._squares / self._freedom)
