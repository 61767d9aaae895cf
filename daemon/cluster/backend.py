"""A cluster as one session sees it: how many runs it can take, or why it can take none."""

import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import anyio

from paretune.daemon.cluster.files import ReferenceFiles
from paretune.daemon.cluster.lease import ClusterLease, LeaseContext, PinCounts
from paretune.daemon.cluster.pool import WorkerPool
from paretune.daemon.cluster.state import ClusterState
from paretune.daemon.cluster.worker import Worker
from paretune.daemon.runner.backend import Backend, Lease, Requirements
from paretune.daemon.runner.scheduler import Describe, Scheduler

_OTHER_WORKERS_WAIT_SECONDS = 10.0  # for their checks, once the first worker is usable
_SILENT_WAIT_SECONDS = 1.0  # a shorter wait is not worth a word
_DEMAND_WINDOW_SECONDS = 30.0  # a lull must not make an adaptive cluster give up its queued jobs
_DEMAND_HEADROOM = 2  # a strategy fills only the slots that it has, so ask for room to grow
_POLL_SECONDS = 0.02
_MOST_NOTICES = 8


@dataclass(frozen=True)
class WaitReporter:
    waits: Callable[[str], None]  # told why, and with "" when that is over
    notice: Callable[[str], None]


class ClusterBackend(Backend):
    def __init__(
        self,
        requirements: Requirements,
        paths: list[str],
        reference: ReferenceFiles,
        state: ClusterState,
        scheduler: Scheduler,
        pins: PinCounts,
        reporter: WaitReporter,
    ) -> None:
        super().__init__(requirements)
        self._state, self._reporter = state, reporter
        self.pool = WorkerPool(requirements, paths, reference, self._recount, self._on_excluded)
        self._leases = LeaseContext(requirements, scheduler, pins, self.pool)
        self.cpu, self._capacity = "", 0
        self._troubles: set[str] = set()
        self._peaks: deque[tuple[float, int]] = deque()
        self._last_update = self._last_served = time.monotonic()
        self._reason = ""

    @property
    def slots(self) -> int:
        allowed = self.requirements.runs_on(self._leases.scheduler.cores)
        return max(1, min(self._capacity, allowed, self.requirements.most_runs or allowed))

    @property
    def wanted(self) -> int:
        """The cores to ask the cluster for."""
        runs = _DEMAND_HEADROOM * max((peak for _, peak in self._peaks), default=0)
        return min(runs, self.requirements.most_runs or runs) * self.requirements.cores

    def lease(self, run: Hashable, describe: Describe | None = None, cores: int = 0) -> Lease:
        return ClusterLease(self._leases, run, describe, self._turns, cores)

    async def wait_for_workers(self) -> None:
        """Waits for workers that suit it, and chooses among their platforms."""
        while not (self.cpu and self.pool.usable):
            while not self.pool.usable:
                await anyio.sleep(_POLL_SECONDS)
            with anyio.move_on_after(_OTHER_WORKERS_WAIT_SECONDS):
                while self.pool.is_checking or self._state.has_unanswered_workers:
                    await anyio.sleep(_POLL_SECONDS)
            if self.pool.usable:
                self.cpu = self.pool.choose_platform()
        if not self.requirements.any_libraries:
            self._reporter.notice(f"Runs are made on the cluster's workers with {self.cpu}.")

    def update_demand(self) -> None:
        """Notes how many runs want cores, and whether they are stalled. Call it often."""
        leases, now = self._leases, time.monotonic()
        asking = leases.waiting if self.cpu else 1
        self._peaks.append((now, max(leases.peak, asking + leases.running)))
        leases.peak = 0
        while self._peaks[0][0] < now - _DEMAND_WINDOW_SECONDS:
            self._peaks.popleft()
        if not asking or any(
            member.worker.held >= self.requirements.cores for member in self.pool.usable
        ):
            self._last_served = now
        waits = now - self._last_served >= _SILENT_WAIT_SECONDS
        if waits and self.cpu:
            self.stalled += now - self._last_update
        self._last_update = now
        self.announce(f"Waiting: {self._wait_reason()}." if waits else "")

    def announce(self, reason: str) -> None:
        if reason != self._reason:
            self._reason = reason
            self._reporter.waits(reason)

    def _wait_reason(self) -> str:
        state = self._state
        if not state.connected:
            return (
                f"cannot use the Dask scheduler at {state.settings.scheduler}"
                + f" ({state.trouble or 'no answer yet'})"
                + ". To run on this machine: paretune daemon stop; paretune daemon start --local"
            )
        if not state.workers:
            return "the cluster has no workers"
        if self.pool.usable and self.cpu:
            return "no worker that suits it has a free thread yet; other Dask tasks may hold them"
        troubles = [(worker, worker.trouble) for worker in state.workers.values()]
        troubles += [(w, m.trouble or m.former_trouble) for w, m in self.pool.members.items()]
        for worker, trouble in troubles:
            if trouble:
                return f"no worker suits it; {_named(worker)} {trouble}"
        return "the workers are checking the target's files"

    def _recount(self) -> None:
        self._capacity = sum(
            self.requirements.runs_on(member.worker.threads) for member in self.pool.usable
        )
        self._leases.scheduler.dispatch()

    def _on_excluded(self, worker: Worker, trouble: str) -> None:
        if trouble not in self._troubles and len(self._troubles) < _MOST_NOTICES:
            self._troubles.add(trouble)
            self._reporter.notice(f"Left out: {_named(worker)} {trouble}.")


def _named(worker: Worker) -> str:
    return f"a worker on {worker.host}" if worker.host else f"the worker at {worker.address}"
