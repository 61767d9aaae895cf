"""The workers that suit one kind of run: which they are, and why the others do not."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import anyio
from anyio.abc import TaskGroup

from paretune.daemon.cluster.files import Digests, Originals, is_system_library, model_of
from paretune.daemon.cluster.state import Roster
from paretune.daemon.cluster.worker import Worker, WorkerLost
from paretune.daemon.runner.backend import Requirements, RunLost

_FIRST_RETRY, _LAST_RETRY = 5.0, 300.0
_LOOK_SECONDS = 600.0
_guests = count()


@dataclass(eq=False)
class Post:
    """A worker's place in a crew. Once it has a `trouble`, only a new post can replace it."""

    worker: Worker
    guest: int
    call: int  # that keeps the worker's helpers for these runs
    delay: float  # before the next try, should this one fail
    former_trouble: str = ""
    platform: str = ""  # known once its files were found right
    trouble: str = ""
    retry_at: float = math.inf
    vouched: float = -math.inf  # when it was last shown to work
    has_crashed: bool = False  # before any run had succeeded anywhere


class Crew:
    """`changed` is called when `fit` has changed, and `refused` with a worker and its trouble."""

    def __init__(
        self,
        requirements: Requirements,
        paths: list[str],
        originals: Originals,
        changed: Callable[[], None],
        refused: Callable[[Worker, str], None],
    ) -> None:
        self._requirements, self._paths, self._originals = requirements, set(paths), originals
        self._changed, self._refused = changed, refused
        self.platform = requirements.cpu
        self.posts: dict[Worker, Post] = {}
        self.fit: list[Post] = []

    @property
    def is_checking(self) -> bool:
        return any(not (post.platform or post.trouble) for post in self.posts.values())

    def muster(self, roster: Roster, tasks: TaskGroup) -> None:
        """Drops workers that have left, and tries new ones and those whose time has come."""
        self.posts = {worker: post for worker, post in self.posts.items() if worker.ready}
        for worker in roster.workers.values():
            old = self.posts.get(worker)
            if worker.ready and (old is None or time.monotonic() >= old.retry_at):
                guest, paths = next(_guests), sorted(self._paths)
                call = worker.begin("host", guest, self._requirements.context, paths)
                post = self.posts[worker] = Post(worker, guest, call, _FIRST_RETRY)
                if old:
                    post.delay, post.former_trouble = min(2 * old.delay, _LAST_RETRY), old.trouble
                tasks.start_soon(self._admit, post)
        self._update()

    def settle(self) -> str:
        """Keeps to one platform from now on: that of earlier runs, or the one with most cores."""
        cores: dict[str, int] = {}
        for post in self.fit:
            cores[post.platform] = cores.get(post.platform, 0) + post.worker.threads
        self.platform = max(sorted(cores), key=cores.__getitem__)
        for post in self.fit:
            self._require_platform(post)
        return self.platform

    def disband(self) -> None:
        for post in self.posts.values():
            post.worker.cancel(post.call)
        self.posts, self.fit = {}, []

    async def inspect(self, post: Post, seen: Digests | None = None) -> None:
        """Raises RunLost unless its files, as `seen` or else as they are now, are still right."""
        if seen is None and not post.trouble:
            seen = await self._look(post)
        if seen is not None:
            await self._compare(post, seen)
        if post.trouble or seen is None:
            raise RunLost

    def bar(self, post: Post, trouble: str, *, for_good: bool = False) -> None:
        if not post.trouble:
            post.trouble = trouble
            post.retry_at = math.inf if for_good else time.monotonic() + post.delay
            post.worker.cancel(post.call)
            self._refused(post.worker, trouble)
            self._update()

    async def _admit(self, post: Post) -> None:
        worker, cores = post.worker, self._requirements.cores
        if worker.threads < cores:
            trouble = f"has fewer threads ({worker.threads}) than a run takes ({cores})"
            return self.bar(post, trouble, for_good=True)
        try:
            if (seen := await self._look(post)) is None:
                return None
        except WorkerLost:
            return None
        await self._compare(post, seen)
        post.platform = self._originals.platform(worker.cpu, seen)
        self._require_platform(post)
        return self._update()

    async def _look(self, post: Post) -> Digests | None:
        with anyio.move_on_after(_LOOK_SECONDS):
            seen: Digests | None = await post.worker.call("look", post.guest)
            return seen
        self.bar(post, f"takes over {_LOOK_SECONDS:g} s to read the target's files")
        return None

    async def _compare(self, post: Post, seen: Digests) -> None:
        if difference := await self._originals.difference(seen, at_work=bool(post.platform)):
            path, trouble = difference
            if not is_system_library(path):  # that would change what platforms are called
                self._paths.add(path)  # the next try looks at it before any run
            self.bar(post, trouble)

    def _require_platform(self, post: Post) -> None:
        theirs, ours = post.platform, self.platform or post.platform
        if self._requirements.any_libraries:
            theirs, ours = model_of(theirs), model_of(ours)
        if theirs != ours:
            trouble = f"has the CPU {theirs}, and this session keeps to {ours}"
            self.bar(post, trouble, for_good=True)

    def _update(self) -> None:
        fit = [post for post in self.posts.values() if post.platform and not post.trouble]
        if fit != self.fit:
            self.fit = fit
            self._changed()
