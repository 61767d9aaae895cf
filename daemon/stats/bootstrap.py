"""Paired bootstrap over instances, which is valid for any statistic."""

from collections.abc import Sequence
from functools import partial
from math import sqrt
from statistics import NormalDist

import numpy as np

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.stats.objectives import Objective, summarise_all

MIN_UNITS = 6  # fewer differences cannot reach the 5% level even if all have one sign
_CHUNK = 200_000  # resampled runs held at once


class Bootstrap:
    """Resamples whole instances, since runs on one instance are not independent.

    With fewer than MIN_UNITS instances it resamples runs, and then speaks of those instances only.
    It is seeded, so all configurations get the same resamples, which pairs them.
    """

    def __init__(
        self, objectives: Sequence[Objective], instances: Sequence[int], resamples: int
    ) -> None:
        """`instances` are those of the runs."""
        self._objectives, self._resamples = objectives, resamples
        by_instance: dict[int, list[int]] = {}
        for index, instance in enumerate(instances):
            by_instance.setdefault(instance, []).append(index)
        units = list(by_instance.values())
        if len(units) < MIN_UNITS:
            units = [[index] for index in range(len(instances))]
        width = -(-len(instances) // len(units))  # an instance with fewer runs repeats some
        self._units: Indices = np.array([(unit * width)[:width] for unit in units])

    @property
    def has_enough_runs(self) -> bool:
        return len(self._units) >= MIN_UNITS

    def statistics(self, run_costs: Floats) -> Floats:
        """Costs by objective and resample, from one configuration's by objective and case."""
        rng, count = np.random.default_rng(0), len(self._units)
        step, summarise = (
            max(1, _CHUNK // self._units.size),
            partial(summarise_all, self._objectives),
        )
        table, parts = run_costs[:, self._units], []
        for done in range(0, self._resamples, step):
            draws = rng.integers(count, size=(min(step, self._resamples - done), count))
            parts.append(summarise(table.take(draws, axis=1).reshape(len(table), len(draws), -1)))
        shift = summarise(run_costs) - summarise(run_costs[:, self._units.ravel()])
        return np.concatenate(parts, axis=1) + shift[:, None]

    def interval(self, differences: Floats) -> tuple[float, float]:
        """The 95% interval of resampled differences.

        Plain percentiles are too narrow on few instances, so they are widened by the ratio of
        Student's interval to the normal one.
        """
        count, z = len(self._units), NormalDist().inv_cdf(0.975)
        freedom = count - 1
        student = (
            z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        )
        tail = NormalDist().cdf(-student * sqrt(count / freedom))
        low, high = np.quantile(differences, [tail, 1 - tail])
        return float(low), float(high)
