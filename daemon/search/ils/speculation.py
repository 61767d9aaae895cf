"""Speculation: spare slots make the runs that the search will probably ask for next."""

import random
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from math import inf

import anyio
from anyio.abc import TaskGroup

from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.ils.cost_table import Ledger, Record
from paretune.daemon.search.problem import Outcome
from paretune.daemon.space import Config

# The cap under which a challenger's next run is worth making against a rival; 0 if it is not.
Forecast = Callable[[Record, Record], float]

_SCOUTING_TRIES = 20
_HARDER = 4


class Lookahead:
    """The search stays sequential and asks for one run at a time, which may be made already.

    Spare slots go to, in this order: further runs of the configuration at hand, comparisons of the
    neighbours that come next, more runs of the leaders, and runs of configurations near them.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        ledger: Ledger,
        forecast: Forecast,
        leaders: Callable[[], list[Record]],
    ) -> None:
        self._evaluator, self._ledger = evaluator, ledger
        self._forecast, self._leaders = forecast, leaders
        self._rng = random.Random(0)  # its own, to leave the search's choices alone
        self._group: TaskGroup | None = None
        self._flights: set[tuple[Record, int]] = set()
        self._awaited: tuple[Record, int] | None = None
        self._horizon, self._cap = 0, inf  # for further runs of the awaited configuration
        self._upcoming: deque[Config] = deque()  # whose next run may be worth starting
        self._unreached: set[Config] = set()
        self._rival = ledger.default

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._group:
            try:
                with self._evaluator.watching_slots(self._fill):
                    yield
            finally:
                self._group = None
                self._flights.clear()

    def expect(self, challengers: Sequence[Config], rival: Record) -> None:
        """Announce the comparisons that come next, in place of those announced before."""
        if self._evaluator.slots > 1:
            self._upcoming, self._unreached = deque(challengers), set(challengers)
            self._rival = rival

    def reach(self, challenger: Config) -> None:
        """The search has come to this comparison, so it is no longer a matter of guessing."""
        self._unreached.discard(challenger)

    async def run(self, record: Record, cap: float, horizon: int) -> Outcome:
        """The configuration's next run. Those before `horizon` will probably follow."""
        evaluator, case = self._evaluator, self._ledger.cases[record.done]
        record.asked = max(record.asked, record.done + 1)
        if not evaluator.history.has_run(record.config, case):
            self._awaited, self._horizon, self._cap = (record, record.done), horizon, cap
            if cap < inf and record.done:  # later cases may be harder than this one
                self._cap += _HARDER * self._ledger.cost(record, record.done)[0]
            self._fill()
        try:
            return await evaluator.run(record.config, case, None if cap == inf else cap)
        finally:
            self._awaited = None

    def _fill(self) -> None:
        if self._awaited is None or self._group is None:
            return  # the search is about to ask, and has the first claim on a slot
        spare = self._evaluator.slots - len(self._flights) - (self._awaited not in self._flights)
        for _ in range(spare):
            if (wish := self._next_wish(self._awaited[0])) is None:
                break
            record, cap, rival = wish
            self._flights.add((record, record.asked))
            self._group.start_soon(self._fly, record, record.asked, cap, rival)
            record.asked += 1

    async def _fly(self, record: Record, position: int, cap: float, rival: Record | None) -> None:
        case = self._ledger.cases[position]
        try:
            await self._evaluator.run(record.config, case, None if cap == inf else cap)
        except BudgetSpent:
            record.asked = min(record.asked, position)
            self._group = None  # nothing more can start
            return
        finally:
            self._flights.discard((record, position))
        if rival is self._rival and position + 1 == record.asked:
            self._upcoming.appendleft(record.config)  # its comparison may go on
        if self._awaited != (record, position):
            self._fill()

    def _next_wish(self, awaited: Record) -> tuple[Record, float, Record | None] | None:
        ledger, limit = self._ledger, len(self._ledger.cases)
        if self._next_unknown(awaited) < self._horizon:
            return awaited, self._cap, None
        while self._upcoming:
            if self._upcoming[0] in self._unreached:
                record = ledger.record(self._upcoming[0])
                if cap := self._worthwhile_cap(record, self._rival):
                    return record, cap, self._rival
            self._upcoming.popleft()
        leaders = self._leaders()
        leader = min(leaders, key=lambda record: record.asked)
        if self._next_unknown(leader) < min(limit, leader.level + self._evaluator.slots):
            return leader, inf, None
        for attempt in range(_SCOUTING_TRIES):
            config = self._rng.choice(leaders).config
            for _ in range(attempt // 2 + 1):
                config = self._random_step(config)
            scout = ledger.record(config)
            if cap := self._worthwhile_cap(scout, leader):
                return scout, cap, None
            if 2 * attempt >= _SCOUTING_TRIES and scout.asked < limit:
                return scout, inf, None  # in a small space, more seeds are all that is left
        return None

    def _worthwhile_cap(self, record: Record, rival: Record) -> float:
        ledger = self._ledger
        if self._next_unknown(record) >= len(ledger.cases) or ledger.is_barred(record):
            return 0.0
        known = ledger.read(record, record.asked)
        if known < record.asked and ledger.cases[known] in self._evaluator.history.of(
            record.config
        ):
            return 0.0  # it has been capped
        return self._forecast(record, rival)

    def _random_step(self, config: Config) -> Config:
        space = self._ledger.problem.space
        index = self._rng.randrange(len(config))
        return space.exchange(config, index, self._rng.choice(space.grid(index))) or config

    def _next_unknown(self, record: Record) -> int:
        """The first position that is neither run nor started."""
        cases, history = self._ledger.cases, self._evaluator.history
        while record.asked < len(cases) and history.has_run(record.config, cases[record.asked]):
            record.asked += 1
        return record.asked
