"""The configurations that are tried first: the user's own, and then the solver's."""

from collections import deque
from math import inf

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.prior import similarities
from paretune.daemon.search.guided.schedule import Schedule
from paretune.daemon.search.guided.settings import (
    BEST_START_CAP_FACTOR,
    LAST_START_PROGRESS,
    MOST_STARTS,
    MOST_VAIN_STARTS,
    START_AVERAGE_WEIGHT,
    START_CAP_FACTOR,
    START_MARGIN,
    START_RUN_SHARE,
)
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.pareto import dominates


class Starts:
    def __init__(self, evaluator: Evaluator, cases: list[Case]) -> None:
        self._problem, self._history = evaluator.problem, evaluator.history
        self._budget, self._cases, self._case = evaluator.budget, cases[:MIN_UNITS], cases[0]
        self._left: deque[Config] | None = None
        self._tried: list[Config] = []

    def next(self, schedule: Schedule) -> tuple[Config, Case, float] | None:
        """With its case, and the seconds that it is worth."""
        history = self._history
        usual = history.of(self._problem.space.default)
        if not (cases := [case for case in self._cases if case in usual]):
            return None
        if self._left is None:
            self._left = self._in_order(list(usual.values()))
            self._case = self._telling({case: usual[case] for case in cases})
        default, is_single = usual[self._case], len(self._problem.objectives) == 1
        runs = list(filter(None, (history.of(each).get(self._case) for each in self._tried)))
        costs = [run.costs for run in runs if run.costs]
        has_won_all = default.costs and all(dominates(default.costs, each) for each in costs)
        is_in_vain = len(runs) >= MOST_VAIN_STARTS and has_won_all
        while self._left and schedule.progress < LAST_START_PROGRESS and not is_in_vain:
            if not history.of(config := self._left.popleft()):
                self._tried.append(config)
                rivals = [run.runtime for run in runs if run.is_solved and is_single]
                best = BEST_START_CAP_FACTOR * min(rivals, default=inf)
                return config, self._case, min(START_CAP_FACTOR * default.runtime, best)
        return None

    def _telling(self, runs: dict[Case, Outcome]) -> Case:
        """The longest that the budget affords. On the shortest, all tend to do alike."""
        cheap = [c for c in runs if self._budget.share_of(runs[c].paid, 0) <= START_RUN_SHARE]
        return (max if cheap else min)(cheap or runs, key=lambda case: runs[case].runtime)

    def _in_order(self, default_runs: list[Outcome]) -> deque[Config]:
        options = self._problem.options
        starts, experiences = list(options.starts), options.priors.solver
        if starts and experiences:
            losses = np.array([each.start_losses for each in experiences], dtype=float)
            order = complementary(losses, similarities(experiences, default_runs))
            starts = [starts[at] for at in order[:MOST_STARTS]]
        return deque(map(self._problem.space.config, [*options.priors.starts, *starts]))


def complementary(losses: Floats, weights: Floats) -> list[int]:
    """Each next start is the one that most improves on the best so far, over the experiences.

    `losses` is by experience and start. Where it is NaN, the start counts as it does on average.
    """
    known = ~np.isnan(losses)
    usual = np.nansum(losses, axis=0) / np.maximum(known.sum(axis=0), 1)
    losses = np.where(known, losses, usual)
    best, left, order = np.zeros((len(losses), 1)), list(range(losses.shape[1])), []
    while left:
        after = np.minimum(losses[:, left], best) + START_AVERAGE_WEIGHT * losses[:, left]
        order.append(left.pop(int((weights @ after).argmin())))
        best = np.minimum(best, losses[:, order[-1:]] - START_MARGIN)
    return order
