"""The configurations that are tried first: the user's own, and then the solver's."""

from collections import deque

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.prior import similarities
from paretune.daemon.search.guided.schedule import Schedule
from paretune.daemon.search.guided.settings import (
    BEST_START_CAP_FACTOR,
    START_AVERAGE_WEIGHT,
    START_CAP_FACTOR,
    START_MARGIN,
)
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS


class Starts:
    def __init__(self, evaluator: Evaluator, cases: list[Case]) -> None:
        self._problem, self._history = evaluator.problem, evaluator.history
        self._cases = cases[:MIN_UNITS]
        self._left: deque[Config] | None = None
        self._tried: list[Config] = []

    def next(self, schedule: Schedule) -> tuple[Config, Case, float] | None:
        """With the case that the default has finished soonest, and the seconds that it is worth."""
        history = self._history
        usual = history.of(self._problem.space.default)
        if not (cases := [case for case in self._cases if case in usual]):
            return None
        if self._left is None:
            self._left = self._in_order(list(usual.values()), schedule.settings.most_starts)
        while self._left and schedule.progress < schedule.settings.starts_end:
            if not history.of(config := self._left.popleft()):
                case = min(cases, key=lambda case: usual[case].runtime)
                runs = filter(None, (history.of(each).get(case) for each in self._tried))
                caps = [BEST_START_CAP_FACTOR * run.runtime for run in runs if run.is_solved]
                self._tried.append(config)
                return config, case, min([START_CAP_FACTOR * usual[case].runtime, *caps])
        return None

    def _in_order(self, default_runs: list[Outcome], most: int) -> deque[Config]:
        options = self._problem.options
        starts, experiences = list(options.starts), options.priors.solver
        if starts and experiences:
            losses = np.array([each.start_losses for each in experiences], dtype=float)
            order = complementary(losses, similarities(experiences, default_runs))
            starts = [starts[at] for at in order[:most]]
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
