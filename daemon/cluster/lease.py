"""One run on a cluster: finding it cores on one worker, and making it there."""

import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import anyio
from msgspec.structs import replace

from paretune.daemon.cluster.blame import Blame
from paretune.daemon.cluster.files import present
from paretune.daemon.cluster.pool import Crew, Post
from paretune.daemon.cluster.worker import Worker, WorkerLost
from paretune.daemon.runner.backend import Lease, Requirements, Result, RunLost, RunRequest
from paretune.daemon.runner.jobs import Job, Measurement
from paretune.daemon.runner.scheduler import Describe, Scheduler
from paretune.protocol.runs import RunStatus

Pins = Counter[tuple[str, int]]  # runs on each CPU of each host, which may have several workers


@dataclass
class Hall:
    """What the seats of one site share."""

    requirements: Requirements
    scheduler: Scheduler
    pins: Pins
    crew: Crew
    blame: Blame
    waiting: int = 0
    seated: int = 0
    peak: int = 0  # of both together, since it was last read
    loaded: set[str] = field(default_factory=set)  # not yet passed on with a run that counts


class ClusterLease(Lease):
    def __init__(
        self, hall: Hall, run: Hashable, describe: Describe | None, turns: anyio.Semaphore | None
    ) -> None:
        self._hall, self._run, self._cores = hall, run, hall.requirements.cores
        slot = hall.scheduler.slot(hall.requirements.session, self._cores, describe, self._place)
        super().__init__(slot, turns)
        self._post: Post | None = None
        self._reserved: Worker | None = None
        self._cpus: list[int] = []

    async def _take_cores(self) -> None:
        hall = self._hall
        hall.waiting += 1
        hall.peak = max(hall.peak, hall.waiting + hall.seated)
        try:
            await super()._take_cores()
        except BaseException:
            self._leave()
            hall.scheduler.dispatch()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._leave()
        await super().__aexit__()

    def _place(self) -> bool:
        """On the fullest worker that has room, so that others can fall idle and be retired."""
        hall, posts = self._hall, self._hall.blame.candidates(self._run)
        open_to_us = [post for post in posts if post.worker.reserved_for in (None, self)]
        roomy = [post for post in open_to_us if post.worker.free >= self._cores]
        if not roomy:
            for post in posts:
                post.worker.want()
            if self._cores > 1:  # or narrower runs would take each core as it comes free
                self._reserve([p.worker for p in open_to_us if p.worker.held >= self._cores])
            return False
        self._reserve([])
        self._post = min(roomy, key=lambda post: post.worker.free)
        worker = self._post.worker
        worker.busy += self._cores
        hall.waiting, hall.seated = hall.waiting - 1, hall.seated + 1
        if hall.requirements.pin:
            by_use = sorted(worker.cpus, key=lambda cpu: hall.pins[worker.host, cpu])
            self._cpus = by_use[: self._cores]
            hall.pins.update((worker.host, cpu) for cpu in self._cpus)
        return True

    def _reserve(self, workers: list[Worker]) -> None:
        if self._reserved:
            self._reserved.reserved_for = None
        self._reserved = max(workers, key=lambda worker: worker.free, default=None)
        if self._reserved:
            self._reserved.reserved_for = self

    def _leave(self) -> None:
        self._reserve([])
        if self._post is None:
            self._hall.waiting -= 1
            return
        worker = self._post.worker
        worker.busy -= self._cores
        worker.want()
        self._hall.seated -= 1
        self._hall.pins.subtract((worker.host, cpu) for cpu in self._cpus)

    async def perform(self, run_request: RunRequest[Result]) -> Result:
        hall, post = self._hall, self._post
        assert post
        files, runs = await anyio.to_thread.run_sync(lambda: present(run_request.files())), []

        async def execute(job: Job) -> Measurement:
            runs.append(await self._execute(post, job, files))
            return runs[-1]

        try:
            started = time.monotonic()
            result = await run_request.perform(execute)
            status, last = run_request.status(result), runs[-1]
            if status is RunStatus.SUCCESS:
                hall.blame.note_success(post, run_request, time.monotonic() - started)
            elif status.is_failure:
                await hall.blame.examine(self._run, status, last, post, execute)
        except WorkerLost:
            hall.blame.note_loss(self._run)
            raise RunLost from None
        hall.blame.close(self._run)
        hall.loaded.difference_update(last.loaded)
        return result

    async def _execute(self, post: Post, job: Job, files: list[str]) -> Measurement:
        hall = self._hall
        if not (answer := await post.worker.call("run", post.guest, job, self._cpus, files)):
            raise RunLost
        run: Measurement = answer[0]
        await hall.crew.inspect(post, answer[1])
        hall.loaded.update(run.loaded)
        return replace(run, loaded=tuple(hall.loaded))
