"""Whether a failed run is its configuration's doing, or its worker's."""

import math
import signal
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import anyio

from paretune.daemon.cluster.pool import Member, WorkerPool
from paretune.daemon.cluster.worker import Worker
from paretune.daemon.runner.backend import CrashesInDoubt, RunKeepsFailing, RunLost, RunRequest
from paretune.daemon.runner.jobs import Execute, Measurement, Termination
from paretune.protocol.runs import RunStatus

_CRASHES = (RunStatus.CRASHED, RunStatus.WRONG)
_FROM_OUTSIDE = (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGHUP)
_SHUTDOWN_LAG_SECONDS = 0.2  # a batch system may end a worker's runs just before the worker
_CONTROL_COST_SHARE = 0.05  # of one core's time on each worker, at most
_CONTROL_TRIES = 2  # a target may also crash at random
_MOST_LOSSES = 8
_SHELL_SIGNAL_OFFSET = 128  # a shell exits with this plus the signal that ended its child


@dataclass
class _Retry:
    """Of a run that is being made again."""

    losses: int = 0
    was_signalled: bool = False
    crashed_on: set[Member] = field(default_factory=set)


class FailureAttribution:
    def __init__(self, pool: WorkerPool) -> None:
        self._pool = pool
        self._retries: dict[Hashable, _Retry] = {}
        self._control: RunRequest[Any] | None = None  # the quickest run that has succeeded
        self._control_seconds = math.inf
        # Each was the only worker to see a crash that counted before any run had succeeded.
        self._unconfirmed: set[Worker] = set()

    def candidates(self, run: Hashable) -> list[Member]:
        """Where a run may go: not back to where it has crashed, if there is anywhere else."""
        usable = self._pool.usable
        if not (retry := self._retries.get(run)) or not retry.crashed_on:
            return usable
        others = [member for member in usable if member not in retry.crashed_on]
        return [member for member in others if not member.has_crashed] or others or usable

    def note_success(self, member: Member, run_request: RunRequest[Any], seconds: float) -> None:
        member.last_success = time.monotonic()
        if not self._control and self._unconfirmed - {member.worker}:
            raise CrashesInDoubt
        if seconds < self._control_seconds:
            self._control, self._control_seconds = run_request, seconds

    def note_loss(self, run: Hashable) -> None:
        retry = self._retries.setdefault(run, _Retry())
        retry.losses += 1
        if retry.losses >= _MOST_LOSSES:
            raise RunKeepsFailing(
                f"One run has lost its worker {retry.losses} times, and was not counted. If it "
                "outgrows the workers' memory, set memory_limit; if it outlasts their time limit, "
                "give them longer. Then resume."
            )

    def close(self, run: Hashable) -> None:
        self._retries.pop(run, None)

    async def examine(
        self, run: Hashable, status: RunStatus, last: Measurement, member: Member, execute: Execute
    ) -> None:
        """Raises RunLost or WorkerLost, unless this failure is to count."""
        if status in _CRASHES:
            await anyio.sleep(_SHUTDOWN_LAG_SECONDS)
        await self._pool.verify_files(member)
        if status not in _CRASHES:
            return
        retry = self._retries.setdefault(run, _Retry())
        if _was_signalled(last) and not retry.was_signalled:
            retry.was_signalled = True
            raise RunLost
        if self._control:
            await self._run_control(self._control, member, execute)
            return
        member.has_crashed = True
        retry.crashed_on.add(member)
        others = [each for each in self._pool.usable if each not in retry.crashed_on]
        if any(len(retry.crashed_on) == 1 or not each.has_crashed for each in others):
            raise RunLost
        if len(retry.crashed_on) == 1:
            self._unconfirmed.add(member.worker)

    async def _run_control(
        self, control: RunRequest[Any], member: Member, execute: Execute
    ) -> None:
        """What no list of files shows, such as a missing licence, shows in a run that must work."""
        if time.monotonic() - member.last_success < self._control_seconds / _CONTROL_COST_SHARE:
            return
        for _ in range(_CONTROL_TRIES):
            if control.status(await control.perform(execute)) not in _CRASHES:
                member.last_success = time.monotonic()
                return
        self._pool.exclude(member, "fails a run that has succeeded before")
        raise RunLost


def _was_signalled(run: Measurement) -> bool:
    number = run.code - _SHELL_SIGNAL_OFFSET if run.ending is Termination.EXITED else run.code
    return run.ending in (Termination.EXITED, Termination.SIGNALLED) and number in _FROM_OUTSIDE
