"""What a failed run counts as, so that failing is never a gain."""

from collections.abc import Sequence

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config

# Of the worst success, where a geomean is maximised: a zero would decide the whole mean.
_GEOMEAN_SHARE = 0.5


class FailureCosts:
    """A time is K cutoffs under PAR-K and one otherwise.

    Any other objective is the worst that a success gave on the instance, worsened by its own size
    or the objective's usual size: clearly bad, yet of a scale that cannot swamp a mean.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        shape = (len(problem.objectives), problem.train_count + problem.test_count)
        self._worst = np.full(shape, -np.inf)
        self._worst_in_training = [-np.inf] * len(problem.objectives)
        self._magnitude = [0.0] * len(problem.objectives)
        self.successes = 0  # in training

    def note_success(self, instance: int, costs: Sequence[float]) -> None:
        in_training = instance < self._problem.train_count  # testing must not move training costs
        self.successes += in_training
        for index, cost in enumerate(costs):
            if cost > self._worst[index, instance]:
                self._worst[index, instance] = cost
            if in_training:
                self._worst_in_training[index] = max(cost, self._worst_in_training[index])
                self._magnitude[index] += abs(cost)

    def on(self, config: Config, instances: Sequence[int]) -> Floats:
        """By objective and instance."""
        costs = self._worst[:, instances]
        for index, (objective, row) in enumerate(zip(self._problem.objectives, costs, strict=True)):
            row[row == -np.inf] = self._worst_in_training[index] if self.successes else 0.0
            if objective.failure is not None:
                row[:] = objective.sign * objective.failure
            elif objective.counts_cores:
                counts = self._problem.cores.counts(self._problem.space.values(config))
                row[:] = objective.sign * counts[objective.name]
            elif (worst := objective.worst(self._problem.cutoff_for(objective))) is not None:
                np.maximum(row, worst, out=row)
            elif objective.maximize and objective.statistic == "geomean":
                row *= _GEOMEAN_SHARE
            else:
                usual = self._magnitude[index] / max(self.successes, 1)
                row += np.maximum(np.abs(row), usual or 1.0)
        return costs
