"""MO-BasicILS and MO-FocusedILS as strategies: search, save and carry on."""

from math import sqrt
from typing import ClassVar

import msgspec
import numpy as np
from anyio.lowlevel import checkpoint

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.ils.algorithm import IteratedLocalSearch
from paretune.daemon.search.ils.basic import BasicIntensifier
from paretune.daemon.search.ils.focused import FocusedIntensifier
from paretune.daemon.search.ils.intensifier import Archive, Intensifier
from paretune.daemon.search.ils.random_search import RandomSampling
from paretune.daemon.search.problem import Front
from paretune.daemon.search.strategy import Shortlist, plain_shortlist, resume
from paretune.daemon.space import Value
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.comparison import log_ratios
from paretune.daemon.stats.pareto import by_spread, select_front

_VERSION = 1


class _SavedConfig(msgspec.Struct, array_like=True):
    values: dict[str, Value]
    runs: int


class _IlsState(msgspec.Struct):
    """All else is rebuilt from runs, which are free the second time."""

    version: int
    iteration: int = 0
    limit: int = 0
    default_runs: int = 0
    incumbents: list[_SavedConfig] = []
    current_arch: list[_SavedConfig] = []
    arch: list[_SavedConfig] = []


class ParamILS:
    variant: ClassVar[type[Intensifier]]
    algorithm: ClassVar[type[IteratedLocalSearch]] = IteratedLocalSearch

    def __init__(self, evaluator: Evaluator, seed: int, state: bytes | None) -> None:
        self._evaluator, self._space = evaluator, evaluator.problem.space
        self._intensifier = self.variant(evaluator, seed)
        self._table = self._intensifier.table
        self._ils = self.algorithm(self._intensifier, seed)
        self._unread_state = state

    async def search(self) -> None:
        await self._restore()
        async with self._intensifier.speculator.running():
            await self._ils.run()

    async def shortlist(self, *, is_final: bool = True) -> Shortlist:
        """The front so far, and then the other incumbents, those with most runs first."""
        await self._restore()
        history, (members, cases) = self._evaluator.history, self.front()
        others = sorted(self._intensifier.incumbents, key=lambda conf: -conf.done)
        spread = by_spread({config: history.cost(config, cases) for config in members})
        configs = list(dict.fromkeys([*spread, *(conf.config for conf in others)]))
        shortlist = plain_shortlist(self._evaluator, configs)
        rivals = [config for config in members if config != self._space.default]
        if len(cases) < MIN_UNITS or not rivals:
            return shortlist
        baseline = history.run_costs(self._space.default, cases)
        ratios = np.array([log_ratios(history.run_costs(c, cases), baseline) for c in rivals])
        deviations = ratios.std(axis=2, ddof=1)
        effect = (-ratios.mean(axis=2) / np.maximum(deviations, 1e-9)).max()
        return shortlist._replace(noise=float(deviations.max()) / sqrt(2), effect=float(effect))

    def front(self) -> Front:
        table = self._table
        candidates = [table.default, *(conf for conf in self._intensifier.incumbents if conf.done)]
        if not (count := min(conf.done for conf in candidates)):
            return Front([], [])
        costs = {
            c.config: table.ranked_cost(c, count) for c in candidates if not table.is_barred(c)
        }
        size = table.problem.options.front_size
        return Front(select_front(costs, self._space.default, size), table.cases[:count])

    def save(self) -> bytes:
        if self._unread_state is not None:
            return self._unread_state
        intensifier, ils = self._intensifier, self._ils
        archives = [
            [_SavedConfig(self._space.values(conf.config), conf.done) for conf in archive]
            for archive in (intensifier.incumbents, ils.current_arch, ils.arch)
        ]
        progress = (ils.iteration, intensifier.limit, self._table.default.done)
        return msgspec.json.encode(_IlsState(_VERSION, *progress, *archives))

    async def _restore(self) -> None:
        if self._unread_state is None:
            return
        # Without a state that it can read, the search starts over and replays its runs.
        if state := await resume(self._evaluator, self._unread_state, _IlsState, _VERSION):
            intensifier, ils = self._intensifier, self._ils
            default = _SavedConfig(self._space.values(self._space.default), state.default_runs)
            await self._restore_archive([default])
            intensifier.incumbents = await self._restore_archive(state.incumbents)
            ils.current_arch = await self._restore_archive(state.current_arch)
            ils.arch = await self._restore_archive(state.arch)
            ils.iteration, intensifier.limit = state.iteration, state.limit
        self._unread_state = None

    async def _restore_archive(self, saved: list[_SavedConfig]) -> Archive:
        table, archive = self._table, []
        for each in saved:
            conf = table.row(self._space.config(each.values))
            runs = self._evaluator.history.of(conf.config)
            for case in table.cases[conf.done : table.read(conf, each.runs)]:
                table.accept(conf, runs[case])
            archive.append(conf)
            await checkpoint()
        return archive


class BasicILS(ParamILS):
    variant = BasicIntensifier


class FocusedILS(ParamILS):
    variant = FocusedIntensifier


class RandomSearch(ParamILS):
    variant, algorithm = FocusedIntensifier, RandomSampling
