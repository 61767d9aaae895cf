"""Budgets: their arithmetic, and how much of one is used."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec

from paretune.protocol.sessions import Budget, Session, Spent

_ENDLESS = 10**15  # arithmetic on more could overflow


@dataclass
class Account:
    """A budget and what was paid from it. A session's view is one too."""

    budget: Budget
    spent: Spent = field(default_factory=Spent)


class BudgetMeter:
    """Follows an account, whose budget may be extended at any time.

    `clock` gives wall time, and `slots` how many runs share it.
    """

    def __init__(
        self,
        account: Account | Session,
        clock: Callable[[], float] = lambda: 0.0,
        slots: Callable[[], int] = lambda: 1,
    ) -> None:
        self._account, self._clock, self._slots = account, clock, slots
        self._origin = clock() - account.spent.wall_time
        self._stopped_at: float | None = None
        self._stop_at, self._running = 1.0, 0

    @property
    def progress(self) -> float:
        """The share that is used, by the nearest limit. Runs in flight count as runs."""
        spent = self._account.spent
        runs = spent.runs + self._running
        return share(self._account.budget, spent.target_time, runs, self.wall_time)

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
        return (self._stopped_at or self._clock()) - self._origin

    def share_of(self, seconds: float, runs: int) -> float:
        """How much this much target time and this many runs would add to `progress`."""
        used = self._account.spent.target_time
        pace = self.wall_time / used if used else 1 / self._slots()
        return share(self._account.budget, seconds, runs, seconds * pace)

    def start_run(self) -> None:
        self._running += 1

    def end_run(self) -> None:
        self._running -= 1

    @contextmanager
    def stopping_at(self, progress: float) -> Iterator[None]:
        """Keeps the rest of the budget from the runs that are asked for within the block."""
        before, self._stop_at = self._stop_at, progress
        try:
            yield
        finally:
            self._stop_at = before

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """For work that a budget of wall time does not pay for."""
        self._stopped_at = start = self._clock()
        try:
            yield
        finally:
            self._origin += self._clock() - start
            self._stopped_at = None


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
