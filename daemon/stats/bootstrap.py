"""Paired bootstrap over instances, which is valid for any statistic."""

from collections.abc import Sequence
from functools import partial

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
    def size(self) -> int:
        """The number of independent units."""
        return len(self._units)

    def unit_means(self, values: Floats) -> Floats:
        return np.asarray(values[self._units].mean(axis=1))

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
