"""The workers that suit one kind of run: which they are, and why the others do not."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import anyio
from anyio.abc import TaskGroup

from paretune.daemon.cluster.files import Digests, ReferenceFiles, cpu_model_of, is_system_library
from paretune.daemon.cluster.state import ClusterState
from paretune.daemon.cluster.worker import Worker, WorkerLost
from paretune.daemon.runner.backend import Requirements, RunLost

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 5.0, 300.0
_RETRY_BACKOFF = 2.0
_DIGEST_SECONDS = 600.0
_executor_ids = count()


@dataclass(eq=False)
class Member:
    """A worker in a pool. Once it has a `trouble`, only a new member can replace it."""

    worker: Worker
    executor_id: int
    hosting_call: int  # keeps the worker's helpers for these runs
    retry_delay: float  # should this try fail
    former_trouble: str = ""
    platform: str = ""  # known once its files were found right
    trouble: str = ""
    retry_at: float = math.inf
    has_failed: bool = False  # its last run, so other workers come first


class WorkerPool:
    """Calls `changed` when `usable` has changed, and `on_excluded` with a worker's trouble."""

    def __init__(
        self,
        requirements: Requirements,
        paths: list[str],
        reference: ReferenceFiles,
        changed: Callable[[], None],
        on_excluded: Callable[[Worker, str], None],
    ) -> None:
        self._requirements, self._paths, self._reference = requirements, set(paths), reference
        self._changed, self._on_excluded = changed, on_excluded
        self.platform = requirements.cpu
        self.members: dict[Worker, Member] = {}
        self.usable: list[Member] = []

    @property
    def is_checking(self) -> bool:
        return any(not (member.platform or member.trouble) for member in self.members.values())

    def refresh(self, state: ClusterState, tasks: TaskGroup) -> None:
        """Drops workers that have left, and tries new ones and those whose time has come."""
        self.members = {worker: member for worker, member in self.members.items() if worker.ready}
        for worker in state.workers.values():
            old = self.members.get(worker)
            if worker.ready and (old is None or time.monotonic() >= old.retry_at):
                executor_id, paths = next(_executor_ids), sorted(self._paths)
                call = worker.begin("host_executor", executor_id, self._requirements.context, paths)
                member = self.members[worker] = Member(
                    worker, executor_id, call, _FIRST_RETRY_SECONDS
                )
                if old:
                    member.retry_delay = min(_RETRY_BACKOFF * old.retry_delay, _LAST_RETRY_SECONDS)
                    member.former_trouble = old.trouble
                tasks.start_soon(self._admit, member)
        self._update()

    def choose_platform(self) -> str:
        """Keeps to one platform from now on: that of earlier runs, or the one with most cores."""
        cores: dict[str, int] = {}
        for member in self.usable:
            cores[member.platform] = cores.get(member.platform, 0) + member.worker.threads
        self.platform = max(sorted(cores), key=cores.__getitem__)
        for member in self.usable:
            self._require_platform(member)
        return self.platform

    def close(self) -> None:
        for member in self.members.values():
            member.worker.cancel(member.hosting_call)
        self.members, self.usable = {}, []

    async def verify_files(self, member: Member, seen: Digests | None = None) -> None:
        """Raises RunLost unless its files, as `seen` or else as they are now, are still right."""
        if seen is None and not member.trouble:
            seen = await self._digest_all(member)
        if seen is not None:
            await self._compare(member, seen)
        if member.trouble or seen is None:
            raise RunLost

    def exclude(self, member: Member, trouble: str, *, permanently: bool = False) -> None:
        if not member.trouble:
            member.trouble = trouble
            member.retry_at = math.inf if permanently else time.monotonic() + member.retry_delay
            member.worker.cancel(member.hosting_call)
            self._on_excluded(member.worker, trouble)
            self._update()

    async def _admit(self, member: Member) -> None:
        worker, cores = member.worker, self._requirements.cores
        if worker.threads < cores:
            trouble = f"has fewer threads ({worker.threads}) than a run takes ({cores})"
            return self.exclude(member, trouble, permanently=True)
        try:
            if (seen := await self._digest_all(member)) is None:
                return None
        except WorkerLost:
            return None
        await self._compare(member, seen)
        member.platform = self._reference.platform(worker.cpu, seen)
        self._require_platform(member)
        return self._update()

    async def _digest_all(self, member: Member) -> Digests | None:
        with anyio.move_on_after(_DIGEST_SECONDS):
            seen: Digests | None = await member.worker.call("digest_all", member.executor_id)
            return seen
        self.exclude(member, f"takes over {_DIGEST_SECONDS:g} s to read the target's files")
        return None

    async def _compare(self, member: Member, seen: Digests) -> None:
        if difference := await self._reference.difference(seen, admitted=bool(member.platform)):
            path, trouble = difference
            if not is_system_library(path):  # that would change what platforms are called
                self._paths.add(path)  # the next try checks it before any run
            self.exclude(member, trouble)

    def _require_platform(self, member: Member) -> None:
        theirs, ours = member.platform, self.platform or member.platform
        if self._requirements.any_libraries:
            theirs, ours = cpu_model_of(theirs), cpu_model_of(ours)
        if theirs != ours:
            trouble = f"has the CPU {theirs}, and this session keeps to {ours}"
            self.exclude(member, trouble, permanently=True)

    def _update(self) -> None:
        usable = [
            member for member in self.members.values() if member.platform and not member.trouble
        ]
        if usable != self.usable:
            self.usable = usable
            self._changed()
