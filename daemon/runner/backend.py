"""A backend makes runs: this machine, or those workers of a cluster that suit them."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Generic, Self, TypeVar

import anyio

from paretune.daemon.runner.jobs import Execute, Job, Measurement, RunContext
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.machine import cpu_model
from paretune.daemon.runner.scheduler import Describe, Scheduler, Slot
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus

Result = TypeVar("Result")


_SLOTS_GAP = 0.2  # seconds between looks at how many slots there are


class RunLost(Exception):
    """The run says nothing about its configuration. Take a new lease and make it again."""


class RunKeepsFailing(OSError):
    """Making it again does not help."""


@dataclass(frozen=True, kw_only=True)
class Requirements:
    """What all runs of one kind ask of a backend."""

    session: int
    context: RunContext
    words: Sequence[str] = ()  # of the command; with `declared`, they lead to the files it uses
    declared: Sequence[str] = ()
    sample: Sequence[str] = ()  # the files of one instance
    cores: int = 1  # of the widest run
    least_cores: int | None = None  # of the narrowest, if they differ
    pin: bool = False
    most_runs: int | None = None  # at once
    cpu: str | None = None  # that of earlier runs, if there were any
    any_libraries: bool = False  # keep to their CPU model only, not to their system libraries

    def runs_on(self, cores: int) -> int:
        """How many runs it takes to be sure to fill them."""
        return cores // (self.least_cores or self.cores)


@dataclass(frozen=True, slots=True)
class RunRequest(Generic[Result]):
    """One run, which may take several jobs."""

    perform: Callable[[Execute], Awaitable[Result]]
    status: Callable[[Result], RunStatus]
    files: Callable[[], Sequence[str]]  # of its instance; this blocks
    subject: tuple[Config, tuple[int, int], float] | None = None  # its config, case and limit


class Lease(ABC):
    """`async with` waits for the session's turn, and holds the cores of one run."""

    def __init__(self, slot: Slot, turns: anyio.Semaphore | None) -> None:
        """`turns` keep the session to its own limit on runs in flight."""
        self._slot, self._turns = slot, turns

    async def __aenter__(self) -> Self:
        if self._turns:
            await self._turns.acquire()
        try:
            await self._take_cores()
        except BaseException:
            if self._turns:
                self._turns.release()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._slot.__aexit__()
        if self._turns:
            self._turns.release()

    @property
    def cores(self) -> int:
        return self._slot.cores

    @property
    def machine(self) -> Hashable:
        """Equal for leases that share a fate."""
        return None

    def give_up_machine(self, trouble: str) -> None:  # noqa: B027 (this machine is all there is)
        """Raises RunLost if runs can go to another."""

    async def _take_cores(self) -> None:
        await self._slot.__aenter__()

    @abstractmethod
    async def perform(self, run_request: RunRequest[Result]) -> Result:
        """May raise RunLost. If cancelled, it returns only when the run is dead."""


class Backend(ABC):
    cpu: str  # what its times are comparable on: part of the cache key
    stalled = 0.0  # seconds in which runs waited and there was no machine for them

    def __init__(self, requirements: Requirements) -> None:
        self.requirements, most = requirements, requirements.most_runs
        self._turns = anyio.Semaphore(most, fast_acquire=True) if most else None

    def clock(self) -> float:
        """Wall time, which stands still while there is no machine to run on."""
        return time.monotonic() - self.stalled

    @contextmanager
    def watching_slots(self, gained: Callable[[], None]) -> Iterator[None]:
        """Within the block, `gained` is called soon after `slots` has risen."""
        timer: asyncio.TimerHandle

        def look(before: int) -> None:
            nonlocal timer
            timer = loop.call_later(_SLOTS_GAP, look, self.slots)
            if self.slots > before:
                gained()

        loop = asyncio.get_running_loop()
        timer = loop.call_later(_SLOTS_GAP, look, self.slots)
        try:
            yield
        finally:
            timer.cancel()

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many runs it can take at once, and at least 1."""

    @abstractmethod
    def lease(self, run: Hashable, describe: Describe | None = None, cores: int = 0) -> Lease:
        """`run` is the same when a lost run is made again. Without `cores`, it suits any run."""


class LocalBackend(Backend):
    def __init__(
        self, requirements: Requirements, scheduler: Scheduler, executor: LocalExecutor
    ) -> None:
        super().__init__(requirements)
        self._scheduler, self._executor = scheduler, executor
        self.cpu = cpu_model()

    @property
    def slots(self) -> int:
        slots = max(self.requirements.runs_on(self._scheduler.cores), 1)
        return min(slots, self.requirements.most_runs or slots)

    def lease(self, run: Hashable, describe: Describe | None = None, cores: int = 0) -> Lease:
        requirements = self.requirements
        slot = self._scheduler.slot(requirements.session, cores or requirements.cores, describe)
        return _LocalLease(slot, self._turns, self._executor, requirements.pin)


class _LocalLease(Lease):
    def __init__(
        self, slot: Slot, turns: anyio.Semaphore | None, executor: LocalExecutor, pin: bool
    ) -> None:
        super().__init__(slot, turns)
        self._executor, self._pin = executor, pin

    async def perform(self, run_request: RunRequest[Result]) -> Result:
        execute = partial(execute_in, self._slot, self._executor, pin=self._pin)
        return await run_request.perform(execute)


async def execute_in(
    slot: Slot, executor: LocalExecutor, job: Job, pin: bool = False
) -> Measurement:
    """Others have the cores during a slow import."""
    return await executor.prepare(slot.lent) or await executor.execute(
        job, slot.cpus if pin else None, slot.note_curve
    )
