"""Limits on objectives: how they rank costs, and who is too far beyond them for more runs."""

from collections import Counter
from collections.abc import Sequence

from paretune.daemon.scenario.objectives import LARGEST_VALUE, Objective, parse_statistic
from paretune.daemon.search.pareto import Cost
from paretune.daemon.space import Config

_STRIKES = 5
_BEYOND = 1e6 * LARGEST_VALUE  # worse than any real cost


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
    return (_BEYOND * (1 + min(beyond, 1e12)),) * len(cost) if beyond else cost


class Strikes:
    """Runs that were beyond a limit, of configurations that have had none within it.

    A run counts only on an instance where another kept the limit, or large instances would
    strike everyone out.
    """

    def __init__(self, objective: Objective) -> None:
        assert objective.limit is not None
        self._bound = objective.sign * objective.limit
        kind, number = parse_statistic(objective.statistic)
        # A quantile on the good side keeps a limit that most runs break.
        self._tells = kind != "q" or objective.sign * (number - 50) >= 0
        self._attained: set[int] = set()
        self._cleared: set[Config] = set()
        self._strikes = Counter[Config]()

    def note(self, config: Config, instance: int, cost: float) -> None:
        if cost <= self._bound:
            self._attained.add(instance)
            self._cleared.add(config)
        elif self._tells and instance in self._attained:
            self._strikes[config] += 1

    def is_out(self, config: Config) -> bool:
        return self._strikes[config] >= _STRIKES and config not in self._cleared
