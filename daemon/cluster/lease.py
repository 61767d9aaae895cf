"""One run on a cluster: finding it cores on one worker, and making it there."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import anyio
from msgspec.structs import replace

from paretune.daemon.cluster.files import existing
from paretune.daemon.cluster.pool import Member, WorkerPool
from paretune.daemon.cluster.worker import Worker, WorkerLost
from paretune.daemon.runner.backend import (
    Lease,
    Requirements,
    Result,
    RunKeepsFailing,
    RunLost,
    RunRequest,
)
from paretune.daemon.runner.jobs import Job, Measurement
from paretune.daemon.runner.scheduler import Describe, Scheduler

_MOST_LOSSES = 8

# Runs on each CPU of each host, which may have several workers.
PinCounts = Counter[tuple[str, int]]


@dataclass
class LeaseContext:
    """What the leases of one backend share, and how many of them wait or run."""

    requirements: Requirements
    scheduler: Scheduler
    pins: PinCounts
    pool: WorkerPool
    waiting: int = 0
    running: int = 0
    peak: int = 0  # of both together, since it was last read
    loaded: set[str] = field(default_factory=set)  # not yet passed on with a run that counts
    losses: Counter[Hashable] = field(default_factory=Counter)  # of workers, by unfinished run


class ClusterLease(Lease):
    def __init__(
        self,
        shared: LeaseContext,
        run: Hashable,
        describe: Describe | None,
        turns: anyio.Semaphore | None,
        cores: int = 0,
    ) -> None:
        self._shared, self._run, cores = shared, run, cores or shared.requirements.cores
        slot = shared.scheduler.slot(shared.requirements.session, cores, describe, self._place)
        super().__init__(slot, turns)
        self._member: Member | None = None
        self._reserved: Worker | None = None
        self._cpus: list[int] = []

    async def _take_cores(self) -> None:
        shared = self._shared
        shared.waiting += 1
        shared.peak = max(shared.peak, shared.waiting + shared.running)
        try:
            await super()._take_cores()
        except BaseException:
            self._leave()
            shared.scheduler.dispatch()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._leave()
        await super().__aexit__()

    def _place(self) -> bool:
        """On the fullest worker that has room, so that others can fall idle and be retired."""
        shared, members = self._shared, self._shared.pool.usable
        unreserved = [member for member in members if member.worker.reserved_for in (None, self)]
        with_room = [member for member in unreserved if member.worker.free >= self.cores]
        if not with_room:
            for member in members:
                member.worker.want()
            if self.cores > 1:  # or narrower runs would take each core as it comes free
                self._reserve([m.worker for m in unreserved if m.worker.held >= self.cores])
            return False
        self._reserve([])
        self._member = min(with_room, key=lambda each: (each.has_failed, each.worker.free))
        worker = self._member.worker
        worker.busy += self.cores
        shared.waiting, shared.running = shared.waiting - 1, shared.running + 1
        if shared.requirements.pin:
            by_use = sorted(worker.cpus, key=lambda cpu: shared.pins[worker.host, cpu])
            self._cpus = by_use[: self.cores]
            shared.pins.update((worker.host, cpu) for cpu in self._cpus)
        return True

    def _reserve(self, workers: list[Worker]) -> None:
        if self._reserved:
            self._reserved.reserved_for = None
        self._reserved = max(workers, key=lambda worker: worker.free, default=None)
        if self._reserved:
            self._reserved.reserved_for = self

    def _leave(self) -> None:
        self._reserve([])
        if self._member is None:
            self._shared.waiting -= 1
            return
        worker = self._member.worker
        worker.busy -= self.cores
        worker.want()
        self._shared.running -= 1
        self._shared.pins.subtract((worker.host, cpu) for cpu in self._cpus)

    @property
    def machine(self) -> Hashable:
        return self._member

    def give_up_machine(self, trouble: str) -> None:
        assert self._member
        self._shared.pool.exclude(self._member, trouble)
        raise RunLost

    async def perform(self, run_request: RunRequest[Result]) -> Result:
        shared, member = self._shared, self._member
        assert member
        files, runs = await anyio.to_thread.run_sync(lambda: existing(run_request.files())), []

        async def execute(job: Job) -> Measurement:
            runs.append(await self._execute(member, job, files))
            return runs[-1]

        try:
            result = await run_request.perform(execute)
            member.has_failed = run_request.status(result).is_failure
            if member.has_failed:
                await shared.pool.verify_files(member)
        except WorkerLost:
            shared.losses[self._run] += 1
            if (losses := shared.losses[self._run]) >= _MOST_LOSSES:
                raise RunKeepsFailing(
                    f"One run has lost its worker {losses} times, and was not counted. If it "
                    "outgrows the workers' memory, set memory_limit; if it outlasts their time "
                    "limit, give them longer. Then resume."
                ) from None
            raise RunLost from None
        del shared.losses[self._run]
        shared.loaded.difference_update(runs[-1].loaded)
        return result

    async def _execute(self, member: Member, job: Job, files: list[str]) -> Measurement:
        shared = self._shared
        if not (
            answer := await member.worker.call("run", member.executor_id, job, self._cpus, files)
        ):
            raise RunLost
        run: Measurement = answer[0]
        await shared.pool.verify_files(member, answer[1])
        shared.loaded.update(run.loaded)
        return replace(run, loaded=tuple(shared.loaded))
