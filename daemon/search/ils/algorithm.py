"""Multi-objective ParamILS: the paper's Algorithm 1 and Function 3."""

import random

from anyio.lowlevel import checkpoint

from paretune.daemon.search.ils.cost_table import Record
from paretune.daemon.search.ils.exhaustive import Sweep
from paretune.daemon.search.ils.intensifier import Archive, Comparison

_IDLE = 10  # an iteration is idle if fewer than one comparison in this many brought news


class IteratedLocalSearch:
    """`iteration`, `current_arch` and `arch` are all that it needs to carry on."""

    def __init__(self, comparison: Comparison, seed: int) -> None:
        self._comparison, self._seed = comparison, seed
        self._ledger, self._problem = comparison.ledger, comparison.ledger.problem
        self._space, self._options = self._problem.space, self._problem.options
        self.iteration = 0  # 0 is the initialisation
        self.current_arch: Archive = []
        self.arch: Archive = []  # of the local search under way, if any
        self._rng = random.Random()
        self._sweep = Sweep(comparison, self._rng)

    async def run(self) -> None:
        """Algorithm 1."""
        comparison = self._comparison
        if self.iteration == 0:
            await self._initialise()
            self.iteration = 1
        while not self._sweep.exhausted:
            self._rng.seed(f"{self._seed}/{self.iteration}")
            updates, steps = comparison.updates, comparison.steps
            await self._iterate()
            self.iteration, self.arch = self.iteration + 1, []
            if (comparison.steps - steps) * _IDLE <= (idle := comparison.updates - updates):
                await self._sweep.advance(1 + idle // _IDLE)

    async def _iterate(self) -> None:
        if not self.arch:
            self.arch = self._starting_point()
            await self._intensify(self.arch)
        await self._local_search()
        await self._intensify(self.arch)
        for conf in self.arch:
            await self._comparison.update(conf, self.current_arch)
            self._comparison.archive(conf, self.current_arch)

    async def _initialise(self) -> None:
        comparison = self._comparison
        self._rng.seed(f"{self._seed}/0")
        starts = [self._ledger.record(config) for config in self._problem.initial_configs()]
        starts += [self._random_configuration() for _ in range(self._options.random_starts)]
        comparison.lookahead.expect([conf.config for conf in starts], self._ledger.default)
        await comparison.probe(starts)
        for conf in starts:
            await comparison.update(conf, self.current_arch)
            comparison.archive(conf, self.current_arch)

    def _starting_point(self) -> Archive:
        if self.iteration == 1 and self.current_arch:
            return list(self.current_arch)
        if self._rng.random() < self._options.restart_probability or not self.current_arch:
            self.current_arch = [self._random_configuration()]
            return list(self.current_arch)
        config = self._rng.choice(self.current_arch).config
        for _ in range(self._options.perturbation):
            config = self._rng.choice(self._space.neighbours(config) or [config])
        return [self._ledger.record(config)]

    async def _local_search(self) -> None:
        """Function 3, on `arch`."""
        comparison = self._comparison
        tabu = {conf.config for conf in self.arch}
        explored: set[Record] = set()  # all their neighbours are tabu
        while True:
            candidates = []
            for current in [conf for conf in self.arch if conf not in explored]:
                neighbours = [c for c in self._space.neighbours(current.config) if c not in tabu]
                self._rng.shuffle(neighbours)
                comparison.lookahead.expect(neighbours, current)
                for neighbour in map(self._ledger.record, neighbours):
                    tabu.add(neighbour.config)
                    await comparison.update(neighbour, [current])
                    if comparison.dominates(neighbour, current):
                        candidates.append(neighbour)
                        break
                    if not comparison.dominates(current, neighbour):
                        candidates.append(neighbour)
                else:
                    explored.add(current)
                await checkpoint()
            for conf in candidates:
                comparison.archive(conf, self.arch)
                await checkpoint()
            if not candidates:
                return

    async def _intensify(self, archive: Archive) -> None:
        for conf in archive:
            await self._comparison.intensify(conf)
            await self._comparison.nominate(conf)

    def _random_configuration(self) -> Record:
        return self._ledger.record(self._space.sample_grid(self._rng))
