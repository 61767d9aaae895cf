"""Budgets: their arithmetic, and how much of one is used."""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec

from paretune.protocol.sessions import Budget, Session, Spent

_ENDLESS = 10**15  # arithmetic on more could overflow
_RECENT_RUNS = 10  # whose mean time is expected of those in flight


@dataclass
class Account:
    """A budget and what was paid from it. A session's view is one too."""

    budget: Budget
    spent: Spent = field(default_factory=Spent)


class BudgetMeter:
    """Follows an account, whose budget may be extended at any time.

    `clock` gives wall time, and `slots` how many CPU seconds fit in one of it. All other seconds
    are CPU seconds, whichever clock limits the runs.
    """

    def __init__(
        self,
        account: Account | Session,
        clock: Callable[[], float] = lambda: 0.0,
        slots: Callable[[], int] = lambda: 1,
    ) -> None:
        self._account, self._clock, self._slots = account, clock, slots
        tested = account.test_spent.wall_time if isinstance(account, Session) else 0.0
        self._origin = clock() - account.spent.wall_time - tested
        self._stop_at, self._wall_share = 1.0, 1.0
        self._running, self._running_limits = 0, 0.0
        self._ended, self._recent_seconds, self._a_run_ended = 0, 0.0, asyncio.Event()

    @property
    def limits(self) -> Budget:
        return self._account.budget

    @property
    def progress(self) -> float:
        """The share that is used, by the nearest limit. Runs in flight count as runs."""
        spent = self._account.spent
        runs = spent.runs + self._running
        return share(
            self._account.budget, spent.target_time, runs, self.wall_time / self._wall_share
        )

    @property
    def stop_at(self) -> float:
        """The progress after which no training run starts."""
        return self._stop_at

    @property
    def left(self) -> float:
        """The share that may still be used."""
        return self._stop_at - self.progress

    @property
    def running(self) -> int:
        return self._running

    @property
    def wall_time(self) -> float:
        return self._clock() - self._origin

    @property
    def wall_time_left(self) -> float:
        return (self._account.budget.wall_time or math.inf) - self.wall_time

    @property
    def is_timed_by_the_wall(self) -> bool:
        """Whether wall time is the nearest limit, so that an idle core is a loss."""
        spent = self._account.spent
        return self.progress > share(
            self._account.budget, spent.target_time, spent.runs + self._running, 0
        )

    def wall_share_of(self, seconds: float, runs: int) -> float:
        """The share of the wall time that such runs would take, at the pace so far."""
        spent, slots = self._account.spent, self._slots()
        between = max(self.wall_time - spent.target_time / slots, 0) / max(spent.runs, 1)
        return (seconds / slots + runs * between) / (self._account.budget.wall_time or math.inf)

    def share_of(self, seconds: float, runs: int) -> float:
        """How much this much target time and this many runs would add to `progress`."""
        used = self._account.spent.target_time
        pace = self.wall_time / used if used else 1 / self._slots()
        return share(self._account.budget, seconds, runs, seconds * pace / self._wall_share)

    @property
    def is_committed(self) -> bool:
        """Whether the runs in flight will probably use up the target time that is left."""
        if not (self._running and (allowed := self._account.budget.target_time)):
            return False
        # The first runs to end are the quick ones, so at first each may take its whole limit.
        usual = self._running * self._recent_seconds + self._running_limits / (self._ended + 1)
        expected = self._account.spent.target_time + min(usual, self._running_limits)
        return expected >= self._stop_at * allowed

    async def uncommitted(self) -> None:
        while self.is_committed:
            self._a_run_ended.clear()
            await self._a_run_ended.wait()

    def start_run(self, limit: float) -> None:
        self._running += 1
        self._running_limits += limit

    def end_run(self, limit: float, seconds: float) -> None:
        self._running -= 1
        self._running_limits -= limit
        self._ended += 1
        self._recent_seconds += (seconds - self._recent_seconds) / min(self._ended, _RECENT_RUNS)
        self._a_run_ended.set()

    @contextmanager
    def stopping_at(self, progress: float) -> Iterator[None]:
        """Keeps the rest of the budget from the runs that are asked for within the block."""
        before, self._stop_at = self._stop_at, progress
        try:
            yield
        finally:
            self._stop_at = before

    @contextmanager
    def keeping_wall_time(self, kept: float) -> Iterator[None]:
        """Within the block, `progress` reaches 1 when this share of the wall time is left."""
        before, self._wall_share = self._wall_share, 1 - kept
        try:
            yield
        finally:
            self._wall_share = before


def limits(budget: Budget) -> dict[str, float]:
    given = msgspec.structs.asdict(budget)
    return {name: min(limit, _ENDLESS) for name, limit in given.items() if limit}


def share(budget: Budget, target_time: float, runs: int, wall_time: float) -> float:
    return max(
        target_time / (budget.target_time or math.inf),
        runs / (budget.runs or math.inf),
        wall_time / (budget.wall_time or math.inf),
    )


def override(budget: Budget, given: Budget | None) -> Budget:
    return msgspec.structs.replace(budget, **limits(given or Budget()))


def part_of(budget: Budget, fraction: float) -> Budget:
    return _with_whole_runs({name: limit * fraction for name, limit in limits(budget).items()})


def extend(budget: Budget, spent: Spent, more: Budget) -> Budget:
    """Add `more`. The other limits grow in proportion, or one of them would end it at once."""
    old, new, growth = limits(budget), {}, 1.0
    for name, amount in limits(more).items():
        base = old.get(name, getattr(spent, name))
        new[name] = max(base, getattr(spent, name)) + amount
        growth = max(growth, new[name] / base if base else 1.0)
    grown = {name: min(limit * growth, _ENDLESS) for name, limit in old.items()}
    return _with_whole_runs(grown | new)


def _with_whole_runs(new: dict[str, float]) -> Budget:
    runs = math.ceil(new["runs"]) if "runs" in new else None
    return Budget(new.get("target_time"), new.get("wall_time"), runs)
