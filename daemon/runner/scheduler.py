"""FairShare the daemon's cores fairly among sessions."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from paretune.daemon.runner.fair_share import CoreRequest, FairShare, Placement
from paretune.daemon.runner.jobs import StampedValues
from paretune.daemon.runner.machine import available_cores, usable_cpus
from paretune.protocol.activity import ActiveRun, BusySlot

__all__ = ["Scheduler", "Slot", "available_cores"]

Describe = Callable[[], ActiveRun]

_LENDING_SECONDS = 0.5  # a shorter wait is not worth losing one's turn


class Scheduler:
    def __init__(self, cores: int) -> None:
        self._fair_share = FairShare(_positive(cores))
        self._cpus = usable_cpus()
        self._waiters: dict[CoreRequest, asyncio.Future[None]] = {}
        self._held: set[Slot] = set()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def cores(self) -> int:
        """May be set at any time. Runs in flight finish, also if they are then too many."""
        return self._fair_share.cores

    @cores.setter
    def cores(self, cores: int) -> None:
        self._fair_share.cores = _positive(cores)
        self.dispatch()

    @property
    def busy(self) -> int:
        """The number of cores that are taken."""
        return self._fair_share.busy

    def activity(self) -> list[BusySlot]:
        return sorted((slot.report() for slot in self._held), key=lambda busy: busy.cores)

    def slot(
        self,
        owner: int,
        cores: int = 1,
        describe: Describe | None = None,
        place: Placement | None = None,
    ) -> "Slot":
        """For `async with`, which waits for the owner's turn and holds the cores."""
        return Slot(self, owner, _positive(cores), describe, place)

    async def _acquire(self, owner: int, cores: int, place: Placement | None) -> CoreRequest:
        request = self._fair_share.ask(owner, cores, time.monotonic(), place)
        self.dispatch()
        if not request.granted_cores:
            waiter = self._waiters[request] = asyncio.get_running_loop().create_future()
            try:
                await waiter
            except BaseException:
                self._release(request)
                raise
        return request

    def _release(self, request: CoreRequest) -> None:
        self._waiters.pop(request, None)
        self._fair_share.finish(request, time.monotonic())
        self.dispatch()

    def dispatch(self) -> None:
        """Starts what can start. Call it when a request may have gained a `place`."""
        for request in self._fair_share.grant(time.monotonic()):
            waiter = self._waiters.pop(request, None)
            if waiter and not waiter.done():
                waiter.set_result(None)
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if (expiry := self._fair_share.next_expiry) is not None:
            delay = expiry - time.monotonic()
            self._timer = asyncio.get_running_loop().call_later(delay, self.dispatch)


class Slot:
    def __init__(
        self,
        scheduler: Scheduler,
        owner: int,
        cores: int,
        describe: Describe | None,
        place: Placement | None,
    ) -> None:
        self._scheduler, self._owner, self.cores = scheduler, owner, cores
        self._describe, self._place = describe, place
        self._curve: tuple[StampedValues, ...] = ()

    def note_curve(self, curve: tuple[StampedValues, ...]) -> None:
        self._curve = curve

    def report(self) -> BusySlot:
        if run := self._describe() if self._describe else None:
            run.curve = [values.point() for values in self._curve]
        return BusySlot(
            cores=sorted(self._request.granted_cores),
            session=self._owner,
            seconds=time.monotonic() - self._taken,
            run=run,
        )

    @property
    def cpus(self) -> tuple[int, ...]:
        """The CPUs to pin to. Slots share one only if the daemon has more cores than CPUs."""
        cpus = self._scheduler._cpus
        return tuple(sorted({cpus[place % len(cpus)] for place in self._request.granted_cores}))

    async def __aenter__(self) -> "Slot":
        self._request = await self._scheduler._acquire(self._owner, self.cores, self._place)
        self._taken = time.monotonic()
        self._scheduler._held.add(self)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._give_back()

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        """If the block takes long, others get the cores, and its end waits for another turn."""
        timer = asyncio.get_running_loop().call_later(_LENDING_SECONDS, self._give_back)
        try:
            yield
        finally:
            timer.cancel()
        if self not in self._scheduler._held:
            await self.__aenter__()

    def _give_back(self) -> None:
        if self in self._scheduler._held:
            self._scheduler._held.remove(self)
            self._scheduler._release(self._request)


def _positive(cores: int) -> int:
    if cores < 1:
        raise ValueError(f"the number of cores must be at least 1, not {cores}")
    return cores
