"""Runs for a peer: what it has spent, and costs in a form that suits it."""

from random import Random

import numpy as np

from paretune.daemon.search.problem import Case
from paretune.protocol.runs import RunStatus

SEEDS_APART = 1000  # repeats, so that sessions share no seed
_CAPPED_FACTOR = 1.5  # by which a capped run is taken to exceed its cap
_GAP_OFFSET, _WORST_GAP = 0.1, 100.0


class Ledger:
    def __init__(self, solves, seed):
        self.solves, self.spent, self._seed = solves, 0.0, seed
        self.is_front = solves.task.kind == "front"

    def cases(self, count):
        """As many instances as there are, and then further seeds."""
        instances = list(range(self.solves.problem.train_count))
        Random(self._seed).shuffle(instances)
        return [Case(instances[at % len(instances)], at // len(instances)) for at in range(count)]

    def run(self, config, case, cap=None):
        """Positive costs, whose logarithms are well spread, and whether they are exact."""
        cutoff = self.solves.problem.cutoff
        shifted = Case(case.instance, case.repeat + SEEDS_APART * self._seed)
        run = self.solves.run(config, shifted, cap)
        self.spent += run.paid
        seconds = _CAPPED_FACTOR * run.runtime if run.status is RunStatus.CAPPED else 10 * cutoff
        costs = run.costs or (seconds, _WORST_GAP)[: 1 + self.is_front]
        return np.add(costs, [0, _GAP_OFFSET][: len(costs)]), bool(run.costs)
