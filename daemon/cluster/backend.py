"""A cluster as one session sees it: how many runs it can take, or why it can take none."""

import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import anyio

from paretune.daemon.cluster.blame import Blame
from paretune.daemon.cluster.files import Originals
from paretune.daemon.cluster.lease import ClusterLease, Hall, Pins
from paretune.daemon.cluster.pool import Crew
from paretune.daemon.cluster.state import Roster
from paretune.daemon.cluster.worker import Worker
from paretune.daemon.runner.backend import Backend, Lease, Requirements
from paretune.daemon.runner.scheduler import Describe, Scheduler

_STRAGGLERS = 10.0  # seconds that the first fit worker waits for the checks of the others
_QUIET_WAIT = 1.0  # a shorter wait is not worth a word
_DEMAND_MEMORY = 30.0  # seconds; a lull must not make an adaptive cluster give up its queued jobs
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
        originals: Originals,
        roster: Roster,
        scheduler: Scheduler,
        pins: Pins,
        listener: WaitReporter,
    ) -> None:
        super().__init__(requirements)
        self._roster, self._listener = roster, listener
        self.crew = Crew(requirements, paths, originals, self._recount, self._refused)
        self._hall = Hall(requirements, scheduler, pins, self.crew, Blame(self.crew))
        self.cpu, self._capacity = "", 0
        self._troubles: set[str] = set()
        self._peaks: deque[tuple[float, int]] = deque()
        self._reviewed = self._last_served = time.monotonic()
        self._reason = ""

    @property
    def slots(self) -> int:
        allowed = self._hall.scheduler.cores // self.requirements.cores
        return max(1, min(self._capacity, allowed, self.requirements.most_runs or allowed))

    @property
    def wanted(self) -> int:
        """Cores. A strategy fills only the slots that it has, so it asks for room to double."""
        runs = 2 * max((peak for _, peak in self._peaks), default=0)
        return min(runs, self.requirements.most_runs or runs) * self.requirements.cores

    def lease(self, run: Hashable, describe: Describe | None = None) -> Lease:
        return ClusterLease(self._hall, run, describe, self._turns)

    async def assemble(self) -> None:
        """Waits for workers that suit it, and chooses among their platforms."""
        while not (self.cpu and self.crew.fit):
            while not self.crew.fit:
                await anyio.sleep(0.05)
            with anyio.move_on_after(_STRAGGLERS):
                while self.crew.is_checking or self._roster.is_greeting:
                    await anyio.sleep(0.02)
            if self.crew.fit:
                self.cpu = self.crew.settle()
        if not self.requirements.any_libraries:
            self._listener.notice(f"Runs are made on the cluster's workers with {self.cpu}.")

    def review(self) -> None:
        """Called a few times a second."""
        hall, now = self._hall, time.monotonic()
        asking = hall.waiting if self.cpu else 1
        self._peaks.append((now, max(hall.peak, asking + hall.seated)))
        hall.peak = 0
        while self._peaks[0][0] < now - _DEMAND_MEMORY:
            self._peaks.popleft()
        if not asking or any(post.worker.held >= self.requirements.cores for post in self.crew.fit):
            self._last_served = now
        waits = now - self._last_served >= _QUIET_WAIT
        if waits and self.cpu:
            self.stalled += now - self._reviewed
        self._reviewed = now
        self.announce(f"Waiting: {self._obstacle()}." if waits else "")

    def announce(self, reason: str) -> None:
        if reason != self._reason:
            self._reason = reason
            self._listener.waits(reason)

    def _obstacle(self) -> str:
        roster = self._roster
        if not roster.connected:
            return (
                f"cannot use the Dask scheduler at {roster.settings.scheduler}"
                + f" ({roster.trouble or 'no answer yet'})"
                + ". To run on this machine: paretune daemon stop; paretune daemon start --local"
            )
        if not roster.workers:
            return "the cluster has no workers"
        if self.crew.fit and self.cpu:
            return "no worker that suits it has a free thread yet; other Dask tasks may hold them"
        troubles = [(worker, worker.trouble) for worker in roster.workers.values()]
        troubles += [(w, p.trouble or p.former_trouble) for w, p in self.crew.posts.items()]
        for worker, trouble in troubles:
            if trouble:
                return f"no worker suits it; {_named(worker)} {trouble}"
        return "the workers are checking the target's files"

    def _recount(self) -> None:
        self._capacity = sum(
            post.worker.threads // self.requirements.cores for post in self.crew.fit
        )
        self._hall.scheduler.dispatch()

    def _refused(self, worker: Worker, trouble: str) -> None:
        if trouble not in self._troubles and len(self._troubles) < _MOST_NOTICES:
            self._troubles.add(trouble)
            self._listener.notice(f"Left out: {_named(worker)} {trouble}.")


def _named(worker: Worker) -> str:
    return f"a worker on {worker.host}" if worker.host else f"the worker at {worker.address}"
