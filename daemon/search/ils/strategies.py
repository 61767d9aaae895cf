"""MO-BasicILS and MO-FocusedILS as strategies: search, confirm, save and carry on."""

from typing import ClassVar

import msgspec
from anyio.lowlevel import checkpoint

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.ils.algorithm import IteratedLocalSearch
from paretune.daemon.search.ils.basic import Basic
from paretune.daemon.search.ils.focused import Focused
from paretune.daemon.search.ils.intensifier import Archive, Comparison
from paretune.daemon.search.ils.random_search import RandomSampling
from paretune.daemon.search.problem import Front
from paretune.daemon.search.strategy import resume
from paretune.daemon.search.validation import Validation
from paretune.daemon.space import Value
from paretune.daemon.stats.pareto import select_front

_VERSION = 1


class _Member(msgspec.Struct, array_like=True):
    values: dict[str, Value]
    runs: int


class _State(msgspec.Struct):
    """All else is rebuilt from runs, which are free the second time."""

    version: int
    iteration: int = 0
    limit: int = 0
    default_runs: int = 0
    incumbents: list[_Member] = []
    current_arch: list[_Member] = []
    arch: list[_Member] = []


class ParamILS:
    variant: ClassVar[type[Comparison]]
    algorithm: ClassVar[type[IteratedLocalSearch]] = IteratedLocalSearch

    def __init__(self, evaluator: Evaluator, seed: int, state: bytes | None) -> None:
        self._evaluator, self._space = evaluator, evaluator.problem.space
        self._comparison = self.variant(evaluator, seed)
        self._ledger = self._comparison.ledger
        self._ils = self.algorithm(self._comparison, seed)
        self._unread_state = state
        self._validation: Validation | None = None

    async def search(self) -> None:
        await self._restore()
        self._validation = None
        async with self._comparison.lookahead.running():
            await self._ils.run()

    async def confirm(self) -> Front:
        await self._restore()
        best = sorted(self._comparison.incumbents, key=lambda conf: -conf.done)
        candidates = [conf.config for conf in best] or self._evaluator.problem.initial_configs()
        self._validation = Validation(self._evaluator, candidates, self._ledger.cases)
        return await self._validation.run()

    def front(self) -> Front:
        if self._validation:
            return self._validation.front()
        ledger = self._ledger
        entrants = [ledger.default, *(conf for conf in self._comparison.incumbents if conf.done)]
        if not (count := min(conf.done for conf in entrants)):
            return Front([], [])
        costs = {c.config: ledger.rank(c, count) for c in entrants if not ledger.is_barred(c)}
        size = ledger.problem.options.front_size
        return Front(select_front(costs, self._space.default, size), ledger.cases[:count])

    def save(self) -> bytes:
        if self._unread_state is not None:
            return self._unread_state
        comparison, ils = self._comparison, self._ils
        archives = [
            [_Member(self._space.values(conf.config), conf.done) for conf in archive]
            for archive in (comparison.incumbents, ils.current_arch, ils.arch)
        ]
        progress = (ils.iteration, comparison.limit, self._ledger.default.done)
        return msgspec.json.encode(_State(_VERSION, *progress, *archives))

    async def _restore(self) -> None:
        if self._unread_state is None:
            return
        # Without a state that it can read, the search starts over and replays its runs.
        if state := await resume(self._evaluator, self._unread_state, _State, _VERSION):
            comparison, ils = self._comparison, self._ils
            default = _Member(self._space.values(self._space.default), state.default_runs)
            await self._revive([default])
            comparison.incumbents = await self._revive(state.incumbents)
            ils.current_arch = await self._revive(state.current_arch)
            ils.arch = await self._revive(state.arch)
            ils.iteration, comparison.limit = state.iteration, state.limit
        self._unread_state = None

    async def _revive(self, members: list[_Member]) -> Archive:
        ledger, archive = self._ledger, []
        for member in members:
            conf = ledger.record(self._space.config(member.values))
            runs = self._evaluator.history.of(conf.config)
            for case in ledger.cases[conf.done : ledger.read(conf, member.runs)]:
                ledger.accept(conf, runs[case])
            archive.append(conf)
            await checkpoint()
        return archive


class BasicILS(ParamILS):
    variant = Basic


class FocusedILS(ParamILS):
    variant = Focused


class RandomSearch(ParamILS):
    variant, algorithm = Focused, RandomSampling
