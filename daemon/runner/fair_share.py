"""Who gets the next free cores. Pure bookkeeping: the caller supplies the time."""

import heapq
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

# A held core counts as this many seconds more than it has used, so that cores which come free
# together are spread among the owners.
_HELD_CORE_SECONDS = 1.0

Placement = Callable[[], bool]  # takes the cores on some machine, or says that none has them free


@dataclass(eq=False, slots=True)
class CoreRequest:
    owner: int
    cores: int
    number: int
    place: Placement | None = None
    granted_cores: tuple[int, ...] = ()  # once granted: which of the cores, counted from 0


@dataclass(eq=False, slots=True)
class _Account:
    used: float = 0.0  # core seconds, with runs in flight
    held: int = 0
    waiting: OrderedDict[CoreRequest, None] = field(default_factory=OrderedDict)


class FairShare:
    """The waiting owner that has had the least core time is next, with its oldest request.

    Nobody overtakes that request while it waits for enough cores, so a wide one cannot starve.
    One that is wider than the machine gets the whole machine. An owner whose request finds no
    `place` is passed over, and keeps its turn.
    """

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.busy = 0
        self._accounts: dict[int, _Account] = {}
        self._returned: list[int] = []  # a heap; with the busy cores, these are 0, 1, 2, ...
        self._requests = 0
        self._time = 0.0

    def ask(
        self, owner: int, cores: int, now: float, place: Placement | None = None
    ) -> CoreRequest:
        self._advance(now)
        account = self._accounts.setdefault(owner, _Account())
        if not account.waiting and len(self._accounts) > 1:
            self._level(account)
        self._requests += 1
        request = CoreRequest(owner, cores, self._requests, place)
        account.waiting[request] = None
        return request

    def finish(self, request: CoreRequest, now: float) -> None:
        """Gives back its cores, or withdraws it if it is still waiting."""
        self._advance(now)
        account = self._accounts[request.owner]
        account.waiting.pop(request, None)
        account.held -= len(request.granted_cores)
        self.busy -= len(request.granted_cores)
        for place in request.granted_cores:
            heapq.heappush(self._returned, place)

    def grant(self, now: float) -> list[CoreRequest]:
        """The requests that may start now."""
        self._advance(now)
        granted: list[CoreRequest] = []
        passed_over: list[_Account] = []
        while self.busy < self.cores:
            waiting = [account for account in self._waiting() if account not in passed_over]
            account = min(waiting, key=_turn, default=None)
            if account is None:
                break
            request = next(iter(account.waiting))
            cores = min(request.cores, self.cores)
            if self.busy + cores > self.cores:
                break
            if request.place and not request.place():
                passed_over.append(account)
                continue
            del account.waiting[request]
            account.held += cores
            request.granted_cores = tuple(self._take_core() for _ in range(cores))
            granted.append(request)
        return granted

    def _take_core(self) -> int:
        self.busy += 1
        return heapq.heappop(self._returned) if self._returned else self.busy - 1

    def _waiting(self) -> list[_Account]:
        return [account for account in self._accounts.values() if account.waiting]

    def _level(self, joining: _Account) -> None:
        """Time in which an owner asked for nothing earns it no claim on the others."""
        most = max(account.used for account in self._accounts.values())
        level = min((account.used for account in self._waiting()), default=most)
        joining.used = max(joining.used, level)
        self._accounts = {
            owner: account
            for owner, account in self._accounts.items()
            if account is joining or account.held or account.waiting or account.used > level
        }

    def _advance(self, now: float) -> None:
        for account in self._accounts.values():
            account.used += account.held * (now - self._time)
        self._time = now


def _turn(account: _Account) -> tuple[float, int]:
    return account.used + account.held * _HELD_CORE_SECONDS, next(iter(account.waiting)).number
