"""Random search, the yardstick for any cleverer choice of configurations."""

from paretune.daemon.search.ils.algorithm import IteratedLocalSearch

_BATCH = 32


class RandomSampling(IteratedLocalSearch):
    """In place of a local search, uniformly random configurations challenge the incumbents."""

    async def _iterate(self) -> None:
        comparison = self._comparison
        await self._intensify(list(comparison.incumbents))
        batch = [self._space.sample(self._rng) for _ in range(_BATCH)]
        comparison.lookahead.expect(batch, next(iter(comparison.incumbents), self._ledger.default))
        for config in batch:
            await comparison.update(self._ledger.record(config), comparison.incumbents)
