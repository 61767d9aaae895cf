"""What the search does when it meets little that is new: it goes through the whole grid."""

from collections.abc import Iterator
from random import Random

from paretune.daemon.search.ils.intensifier import Comparison
from paretune.daemon.space import Config, Space

_QUICK_ENUMERATION = 4000  # configurations; more are listed in the worker process


class Sweep:
    """Finds what the local search misses, and proves in the end that nothing is left."""

    def __init__(self, comparison: Comparison, rng: Random) -> None:
        self._comparison, self._rng = comparison, rng
        self._problem = comparison.ledger.problem
        self._grid: list[Config] | None = None
        self._pass: Iterator[Config] = iter(())
        self._steps_before_pass, self._size = -1, 128
        self.exhausted = False

    async def advance(self, count: int) -> None:
        """Let the next `count` configurations challenge the incumbents."""
        comparison = self._comparison
        for _ in range(count):
            if (config := next(self._pass, None)) is not None:
                await comparison.update(comparison.ledger.record(config), comparison.incumbents)
                continue
            in_vain = comparison.steps == self._steps_before_pass
            if in_vain and self._grid is not None and not comparison.raise_limit():
                self.exhausted = True
                return
            await self._begin_pass()

    async def _begin_pass(self) -> None:
        """Over the grid, or over random samples, ever more of them while it is too large."""
        comparison, space = self._comparison, self._problem.space
        if self._grid is None:
            self._size *= 2
            if self._size <= _QUICK_ENUMERATION:
                self._grid = space.enumerate(self._size)
            else:
                self._grid = await comparison.evaluator.run_in_worker(_enumerate, space, self._size)
        if self._grid is None:
            self._pass = (space.sample_grid(self._rng) for _ in range(self._size // 2))
        else:
            leaders = [conf.config for conf in comparison.incumbents]  # maybe off the grid
            self._pass = iter(dict.fromkeys(leaders + self._problem.initial_configs() + self._grid))
        self._steps_before_pass = comparison.steps


def _enumerate(space: Space, limit: int) -> list[Config] | None:
    return space.enumerate(limit)
