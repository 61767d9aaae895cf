"""What the search does when it meets little that is new: it goes through the whole grid."""

from collections.abc import Iterator
from random import Random

from paretune.daemon.search.ils.intensifier import Intensifier
from paretune.daemon.space import Config, Space

_FIRST_SAMPLE = 128  # configurations in the first pass over a grid that is too large to list
_QUICK_ENUMERATION = 4000  # configurations; more are listed in the worker process


class ExhaustiveSearch:
    """Finds what the local search misses, and proves in the end that nothing is left."""

    def __init__(self, intensifier: Intensifier, rng: Random) -> None:
        self._intensifier, self._rng = intensifier, rng
        self._problem = intensifier.table.problem
        self._grid: list[Config] | None = None
        self._pass: Iterator[Config] = iter(())
        self._steps_before_pass, self._sample_size = -1, _FIRST_SAMPLE
        self.exhausted = False

    async def advance(self, count: int) -> None:
        """Let the next `count` configurations challenge the incumbents."""
        intensifier = self._intensifier
        for _ in range(count):
            if (config := next(self._pass, None)) is not None:
                await intensifier.update(intensifier.table.row(config), intensifier.incumbents)
                continue
            in_vain = intensifier.steps == self._steps_before_pass
            if in_vain and self._grid is not None and not intensifier.raise_limit():
                self.exhausted = True
                return
            await self._begin_pass()

    async def _begin_pass(self) -> None:
        """Over the grid, or over random samples, ever more of them while it is too large."""
        intensifier, space = self._intensifier, self._problem.space
        if self._grid is None:
            most = 2 * self._sample_size
            if most <= _QUICK_ENUMERATION:
                self._grid = space.enumerate(most)
            else:
                self._grid = await intensifier.evaluator.run_in_worker(Space.enumerate, space, most)
        if self._grid is None:
            self._pass = (space.sample_grid(self._rng) for _ in range(self._sample_size))
            self._sample_size *= 2
        else:
            known = [conf.config for conf in intensifier.incumbents]  # maybe off the grid
            self._pass = iter(dict.fromkeys(known + self._problem.initial_configs() + self._grid))
        self._steps_before_pass = intensifier.steps
