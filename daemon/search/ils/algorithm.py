"""Multi-objective ParamILS: the paper's Algorithm 1 and Function 3."""

import random

from anyio.lowlevel import checkpoint

from paretune.daemon.search.ils.cost_table import ConfigStats
from paretune.daemon.search.ils.exhaustive import ExhaustiveSearch
from paretune.daemon.search.ils.intensifier import Archive, Intensifier

# An iteration with this many comparisons for each step of progress, or more, has stagnated.
_STAGNANT_COMPARISONS = 10


class IteratedLocalSearch:
    """`iteration`, `current_arch` and `arch` are all that it needs to carry on."""

    def __init__(self, intensifier: Intensifier, seed: int) -> None:
        self._intensifier, self._seed = intensifier, seed
        self._table, self._problem = intensifier.table, intensifier.table.problem
        self._space, self._options = self._problem.space, self._problem.options
        self.iteration = 0  # 0 is the initialisation
        self.current_arch: Archive = []
        self.arch: Archive = []  # of the local search under way, if any
        self._rng = random.Random()
        self._exhaustive = ExhaustiveSearch(intensifier, self._rng)

    async def run(self) -> None:
        """Algorithm 1."""
        intensifier = self._intensifier
        if self.iteration == 0:
            await self._initialise()
            self.iteration = 1
        while not self._exhaustive.exhausted:
            self._rng.seed(f"{self._seed}/{self.iteration}")
            updates, steps = intensifier.updates, intensifier.steps
            await self._iterate()
            self.iteration, self.arch = self.iteration + 1, []
            comparisons = intensifier.updates - updates
            if comparisons >= _STAGNANT_COMPARISONS * (intensifier.steps - steps):
                await self._exhaustive.advance(1 + comparisons // _STAGNANT_COMPARISONS)

    async def _iterate(self) -> None:
        if not self.arch:
            self.arch = self._starting_point()
            await self._intensify(self.arch)
        await self._local_search()
        await self._intensify(self.arch)
        for conf in self.arch:
            await self._intensifier.update(conf, self.current_arch)
            self._intensifier.archive(conf, self.current_arch)

    async def _initialise(self) -> None:
        intensifier = self._intensifier
        self._rng.seed(f"{self._seed}/0")
        starts = [self._table.row(config) for config in self._table.starting_configs()]
        starts += [self._random_configuration() for _ in range(self._options.random_starts)]
        intensifier.speculator.expect([conf.config for conf in starts], self._table.default)
        await intensifier.run_until_success(starts)
        for conf in starts:
            await intensifier.update(conf, self.current_arch)
            intensifier.archive(conf, self.current_arch)

    def _starting_point(self) -> Archive:
        if self.iteration == 1 and self.current_arch:
            return list(self.current_arch)
        if self._rng.random() < self._options.restart_probability or not self.current_arch:
            return self._restart()
        return self._perturb()

    def _restart(self) -> Archive:
        self.current_arch = [self._random_configuration()]
        return list(self.current_arch)

    def _perturb(self) -> Archive:
        """A random walk from a random configuration of `current_arch`."""
        config = self._rng.choice(self.current_arch).config
        for _ in range(self._options.perturbation):
            config = self._rng.choice(self._space.neighbours(config) or [config])
        return [self._table.row(config)]

    async def _local_search(self) -> None:
        """Function 3, on `arch`."""
        intensifier = self._intensifier
        tabu = {conf.config for conf in self.arch}
        explored: set[ConfigStats] = set()  # all their neighbours are tabu
        while True:
            candidates = []
            for current in [conf for conf in self.arch if conf not in explored]:
                neighbours = [c for c in self._space.neighbours(current.config) if c not in tabu]
                self._rng.shuffle(neighbours)
                intensifier.speculator.expect(neighbours, current)
                for neighbour in map(self._table.row, neighbours):
                    tabu.add(neighbour.config)
                    await intensifier.update(neighbour, [current])
                    if intensifier.dominates(neighbour, current):
                        candidates.append(neighbour)
                        break
                    if not intensifier.dominates(current, neighbour):
                        candidates.append(neighbour)
                else:
                    explored.add(current)
                await checkpoint()
            for conf in candidates:
                intensifier.archive(conf, self.arch)
                await checkpoint()
            if not candidates:
                return

    async def _intensify(self, archive: Archive) -> None:
        for conf in archive:
            await self._intensifier.intensify(conf)
            await self._intensifier.update_incumbents(conf)

    def _random_configuration(self) -> ConfigStats:
        return self._table.row(self._space.sample_grid(self._rng))
