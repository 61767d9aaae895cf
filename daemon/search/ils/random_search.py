"""Random search, the baseline for any cleverer choice of configurations."""

from paretune.daemon.search.ils.algorithm import IteratedLocalSearch

_SAMPLES_PER_ITERATION = 32


class RandomSampling(IteratedLocalSearch):
    """In place of a local search, uniformly random configurations challenge the incumbents."""

    async def _iterate(self) -> None:
        intensifier = self._intensifier
        await self._intensify(list(intensifier.incumbents))
        batch = [self._space.sample(self._rng) for _ in range(_SAMPLES_PER_ITERATION)]
        intensifier.speculator.expect(
            batch, next(iter(intensifier.incumbents), self._table.default)
        )
        for config in batch:
            await intensifier.update(self._table.row(config), intensifier.incumbents)
