"""Who gets the next free cores. Pure bookkeeping: the caller supplies the time."""

import heapq
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

# A held core counts as this many seconds more than it has used, so that cores which come free
# together are spread among the owners.
_HELD_CORE_SECONDS = 1.0
# A reservation lasts this share of the run that it holds up, within these bounds in seconds.
_RESERVATION_SHARE, _SHORTEST_RESERVATION, _LONGEST_RESERVATION = 0.2, 0.02, 1.0

Placement = Callable[[], bool]  # takes the cores on some machine, or says that none has them free


@dataclass(eq=False, slots=True)
class CoreRequest:
    owner: int
    cores: int
    number: int
    place: Placement | None = None
    granted_cores: tuple[int, ...] = ()  # which of the cores, counted from 0
    granted_at: float = 0.0


@dataclass(eq=False, slots=True)
class _Account:
    used: float = 0.0  # core seconds, with runs in flight and reservations
    forgone: float = inf  # core seconds of its share that it did not ask for, since it last asked
    held: int = 0  # reserved cores too
    last_run: float = 0.0  # seconds
    waiting: OrderedDict[CoreRequest, None] = field(default_factory=OrderedDict)
    reservations: deque[tuple[float, int]] = field(default_factory=deque)  # end and cores


class FairShare:
    """The waiting owner that has had the least core time is next, with its oldest request.

    Nobody overtakes that request while it waits for enough cores, so a wide one cannot starve.
    One that is wider than the machine gets the whole machine. An owner whose request finds no
    `place` is passed over, and keeps its turn.

    A search asks for its next run only when it has seen the last, so it is never waiting when its
    own core comes free. If it would be next, that core is therefore reserved for a moment, at its
    expense. Otherwise owners would take turns run by run, and long runs would get all the time.
    """

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.busy = 0
        self._reserved = 0
        self._accounts: dict[int, _Account] = {}
        self._returned: list[int] = []  # a heap; with the busy cores, these are 0, 1, 2, ...
        self._requests = 0
        self._time = 0.0

    @property
    def next_expiry(self) -> float | None:
        """When a reservation ends, and `grant` should be called again."""
        if not self._reserved:
            return None
        return min(a.reservations[0][0] for a in self._accounts.values() if a.reservations)

    def ask(
        self, owner: int, cores: int, now: float, place: Placement | None = None
    ) -> CoreRequest:
        self._advance(now)
        account = self._accounts.setdefault(owner, _Account())
        if account.reservations:
            self._end_reservation(account)
        if not account.waiting and len(self._accounts) > 1:
            self._level(account)
        account.forgone = 0.0
        self._requests += 1
        request = CoreRequest(owner, cores, self._requests, place)
        account.waiting[request] = None
        return request

    def finish(self, request: CoreRequest, now: float) -> None:
        """Gives back its cores, or withdraws it if it is still waiting."""
        self._advance(now)
        account, cores = self._accounts[request.owner], len(request.granted_cores)
        account.waiting.pop(request, None)
        account.held -= cores
        self.busy -= cores
        for core in request.granted_cores:
            heapq.heappush(self._returned, core)
        if cores:
            account.last_run = now - request.granted_at
            if not account.waiting:
                self._reserve(account, cores)

    def grant(self, now: float) -> list[CoreRequest]:
        """The requests that may start now."""
        self._advance(now)
        granted: list[CoreRequest] = []
        passed_over: list[_Account] = []
        while (free := self.cores - self.busy - self._reserved) > 0:
            waiting = [account for account in self._waiting() if account not in passed_over]
            account = min(waiting, key=_turn, default=None)
            if account is None:
                break
            request = next(iter(account.waiting))
            cores = min(request.cores, self.cores)
            if cores > free:
                break
            if request.place and not request.place():
                passed_over.append(account)
                continue
            del account.waiting[request]
            account.held += cores
            request.granted_cores = tuple(self._take_core() for _ in range(cores))
            request.granted_at = now
            granted.append(request)
        return granted

    def _take_core(self) -> int:
        self.busy += 1
        return heapq.heappop(self._returned) if self._returned else self.busy - 1

    def _waiting(self) -> list[_Account]:
        return [account for account in self._accounts.values() if account.waiting]

    def _reserve(self, account: _Account, cores: int) -> None:
        rival = min(self._waiting(), key=_turn, default=None)
        if rival and _usage(account) < _usage(rival):
            seconds = max(_RESERVATION_SHARE * rival.last_run, _SHORTEST_RESERVATION)
            account.reservations.append((self._time + min(seconds, _LONGEST_RESERVATION), cores))
            account.held += cores
            self._reserved += cores

    def _end_reservation(self, account: _Account) -> None:
        _, cores = account.reservations.popleft()
        account.held -= cores
        self._reserved -= cores

    def _level(self, joining: _Account) -> None:
        """An owner gains no credit by not asking, yet keeps what it gained by waiting."""
        most = max(account.used for account in self._accounts.values())
        level = min((account.used for account in self._waiting()), default=most)
        joining.used = max(joining.used, min(level, joining.used + joining.forgone))
        self._accounts = {
            owner: account
            for owner, account in self._accounts.items()
            if account is joining
            or account.held
            or account.waiting
            or not account.used <= level <= account.used + account.forgone  # as a newcomer would be
        }

    def _advance(self, now: float) -> None:
        accounts, elapsed = self._accounts.values(), now - self._time
        self._time = now
        if len(accounts) == 1 and not self._reserved:
            return  # there is nobody to compare it with
        share = self.cores / max(sum(bool(each.held or each.waiting) for each in accounts), 1)
        for account in accounts:
            account.used += account.held * elapsed
            if not account.waiting:
                account.forgone += max(share - account.held, 0) * elapsed
            while account.reservations and account.reservations[0][0] <= now:
                self._end_reservation(account)


def _usage(account: _Account) -> float:
    return account.used + account.held * _HELD_CORE_SECONDS


def _turn(account: _Account) -> tuple[float, int]:
    return _usage(account), next(iter(account.waiting)).number
