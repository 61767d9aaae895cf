"""How long runs will take."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.response import ObjectiveModel
from paretune.daemon.search.guided.surrogate.training_data import FitRequest, timed_objective

_NOISE_MARGIN = 0.3  # deviations above the median, as times have a long tail


class RuntimeModel:
    """Asks the surrogate where time is an objective, and else goes by each instance's past."""

    def __init__(self, request: FitRequest, costs: list[ObjectiveModel]) -> None:
        self._request, self._costs = request, costs

    def expected(self, features: Floats, rng: np.random.Generator | None = None) -> Floats:
        """Seconds by configuration and instance. With `rng`, the hardness is drawn."""
        problem, seen = self._request.problem, self._request.observations
        if (timed := timed_objective(problem)) is None:
            totals = np.bincount(seen.instance, seen.runtime, seen.instance_count)
            runs = np.bincount(seen.instance, minlength=seen.instance_count)
            return np.tile((totals + seen.runtime.mean()) / (runs + 1), (len(features), 1))
        gp = self._costs[timed].gp
        values = gp.by_instance(features)
        if rng:
            values += rng.standard_normal(values.shape) * np.sqrt(gp.effect_variance())
        else:
            values += _NOISE_MARGIN * np.sqrt(gp.hyper.noise) * gp.gain
        seconds = gp.unwarp(values) / _cost_per_second(self._request, timed)
        return np.clip(seconds, seen.runtime.min(), problem.cutoff)


def _cost_per_second(request: FitRequest, timed: int) -> float:
    """Caps are on the problem's clock, while the objective may be on the other."""
    seen = request.observations
    costs = seen.costs[:, timed]
    if request.problem.objectives[timed].clock == request.problem.clock:
        return 1.0
    usable = (seen.runtime > 0) & (seen.runtime < request.problem.cutoff) & (costs > 0)
    return float(np.median(costs[usable] / seen.runtime[usable])) if usable.any() else 1.0
