"""How long runs will take."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.messages import Briefing
from paretune.daemon.search.guided.surrogate.fit import cost_per_second
from paretune.daemon.search.guided.surrogate.response import Cost
from paretune.daemon.search.guided.training_window import timed_objective


class Clock:
    """Asks the model where time is an objective, and otherwise goes by each instance's past."""

    def __init__(self, briefing: Briefing, costs: list[Cost]) -> None:
        self._briefing, self._costs = briefing, costs

    def expected(self, features: Floats, rng: np.random.Generator | None = None) -> Floats:
        """CPU seconds by configuration and instance. With `rng`, the hardness is drawn."""
        problem, seen = self._briefing.problem, self._briefing.observations
        if (timed := timed_objective(problem)) is None:
            totals = np.bincount(seen.instance, seen.runtime, seen.instance_count)
            runs = np.bincount(seen.instance, minlength=seen.instance_count)
            return np.tile((totals + seen.runtime.mean()) / (runs + 1), (len(features), 1))
        process = self._costs[timed].process
        values = process.by_instance(features)
        if rng:
            values += rng.standard_normal(values.shape) * np.sqrt(process.instance_doubt())
        else:
            values += 0.3 * np.sqrt(process.beliefs.noise) * process.gain
        seconds = process.unwarp(values) / cost_per_second(self._briefing, timed)
        return np.clip(seconds, seen.runtime.min(), problem.cutoff)
