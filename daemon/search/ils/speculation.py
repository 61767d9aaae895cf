"""Speculation: spare slots make the runs that the search will probably ask for next."""

import random
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from math import inf
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup

from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.ils.cost_table import ConfigStats, CostTable
from paretune.daemon.search.problem import Outcome
from paretune.daemon.space import Config

# The cap under which a challenger's next run is worth making against a rival; 0 if it is not.
NextCap = Callable[[ConfigStats, ConfigStats], float]

_RANDOM_WALKS = 20  # from an incumbent, to find a configuration that is worth a run
_WALKS_PER_LENGTH = 2  # after so many they get one step longer
_WALKS_BEFORE_ANY_RUN = 10  # after so many, a dominated configuration will do
_CAP_ALLOWANCE = 4  # times its cost, added to a cap for later cases, which may be harder


class _Guess(NamedTuple):
    """The next run of `conf`, and the rival in whose comparison it will probably be needed."""

    conf: ConfigStats
    cap: float = inf
    rival: ConfigStats | None = None


class Speculator:
    """The search stays sequential and asks for one run at a time, which may be made already.

    Spare slots go to, in this order: further runs of the configuration at hand, comparisons of the
    neighbours that come next, more runs of the incumbents, and runs of configurations near them.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        table: CostTable,
        next_cap: NextCap,
        incumbents: Callable[[], list[ConfigStats]],
    ) -> None:
        self._evaluator, self._table = evaluator, table
        self._next_cap, self._incumbents = next_cap, incumbents
        self._rng = random.Random(0)  # its own, to leave the search's choices alone
        self._group: TaskGroup | None = None
        self._running: set[tuple[ConfigStats, int]] = set()
        self._awaited: tuple[ConfigStats, int] | None = None
        self._horizon, self._cap = 0, inf  # for further runs of the awaited configuration
        self._upcoming: deque[Config] = deque()  # whose next run may be worth starting
        self._unreached: set[Config] = set()
        self._rival = table.default

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._group:
            try:
                with self._evaluator.watching_slots(self._fill):
                    yield
            finally:
                self._group = None
                self._running.clear()

    def expect(self, challengers: Sequence[Config], rival: ConfigStats) -> None:
        """Announce the comparisons that come next, in place of those announced before."""
        if self._evaluator.slots > 1:
            self._upcoming, self._unreached = deque(challengers), set(challengers)
            self._rival = rival

    def reach(self, challenger: Config) -> None:
        """The search has come to this comparison, so it is no longer a matter of guessing."""
        self._unreached.discard(challenger)

    async def run(self, conf: ConfigStats, cap: float, horizon: int) -> Outcome:
        """The configuration's next run. Those before `horizon` will probably follow."""
        evaluator, case = self._evaluator, self._table.cases[conf.done]
        conf.requested = max(conf.requested, conf.done + 1)
        if not evaluator.history.has_run(conf.config, case):
            self._awaited, self._horizon, self._cap = (conf, conf.done), horizon, cap
            if cap < inf and conf.done:
                self._cap += _CAP_ALLOWANCE * self._table.cost(conf, conf.done)[0]
            self._fill()
        try:
            return await evaluator.run(conf.config, case, None if cap == inf else cap)
        finally:
            self._awaited = None

    def _fill(self) -> None:
        if self._awaited is None or self._group is None:
            return  # the search is about to ask, and has the first claim on a slot
        spare = self._evaluator.slots - len(self._running) - (self._awaited not in self._running)
        for _ in range(spare):
            if (guess := self._next_guess(self._awaited[0])) is None:
                break
            conf = guess.conf
            self._running.add((conf, conf.requested))
            self._group.start_soon(self._speculate, guess, conf.requested)
            conf.requested += 1

    async def _speculate(self, guess: _Guess, position: int) -> None:
        conf, cap, rival = guess
        case = self._table.cases[position]
        try:
            await self._evaluator.run(conf.config, case, None if cap == inf else cap)
        except BudgetSpent:
            conf.requested = min(conf.requested, position)
            self._group = None  # nothing more can start
            return
        finally:
            self._running.discard((conf, position))
        if rival is self._rival and position + 1 == conf.requested:
            self._upcoming.appendleft(conf.config)  # its comparison may go on
        if self._awaited != (conf, position):
            self._fill()

    def _next_guess(self, awaited: ConfigStats) -> _Guess | None:
        table, limit = self._table, len(self._table.cases)
        if self._next_unknown(awaited) < self._horizon:
            return _Guess(awaited, self._cap)
        while self._upcoming:
            if self._upcoming[0] in self._unreached:
                conf = table.row(self._upcoming[0])
                if cap := self._worthwhile_cap(conf, self._rival):
                    return _Guess(conf, cap, self._rival)
            self._upcoming.popleft()
        incumbents = self._incumbents()
        least_run = min(incumbents, key=lambda conf: conf.requested)
        if self._next_unknown(least_run) < min(limit, least_run.level + self._evaluator.slots):
            return _Guess(least_run)
        for attempt in range(_RANDOM_WALKS):
            config = self._rng.choice(incumbents).config
            for _ in range(attempt // _WALKS_PER_LENGTH + 1):
                config = self._random_step(config)
            nearby = table.row(config)
            if cap := self._worthwhile_cap(nearby, least_run):
                return _Guess(nearby, cap)
            if attempt >= _WALKS_BEFORE_ANY_RUN and nearby.requested < limit:
                return _Guess(nearby)  # in a small space, more seeds are all that is left
        return None

    def _worthwhile_cap(self, conf: ConfigStats, rival: ConfigStats) -> float:
        table = self._table
        if self._next_unknown(conf) >= len(table.cases) or table.is_barred(conf):
            return 0.0
        known, runs = table.read(conf, conf.requested), self._evaluator.history.of(conf.config)
        if known < conf.requested and table.cases[known] in runs:
            return 0.0  # it has been capped
        return self._next_cap(conf, rival)

    def _random_step(self, config: Config) -> Config:
        space = self._table.problem.space
        index = self._rng.randrange(len(config))
        return space.exchange(config, index, self._rng.choice(space.grid(index))) or config

    def _next_unknown(self, conf: ConfigStats) -> int:
        """The first position that is neither run nor started."""
        cases, history = self._table.cases, self._evaluator.history
        while conf.requested < len(cases) and history.has_run(conf.config, cases[conf.requested]):
            conf.requested += 1
        return conf.requested
