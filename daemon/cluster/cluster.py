"""The daemon's cluster: shares its workers among sites, and says how things stand."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib import import_module

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from paretune.daemon.cache.dependencies import find_dependencies
from paretune.daemon.cluster.backend import ClusterBackend, WaitReporter
from paretune.daemon.cluster.files import DigestFiles, Originals, present
from paretune.daemon.cluster.lease import Pins
from paretune.daemon.cluster.state import Roster
from paretune.daemon.cluster.worker import Worker
from paretune.daemon.runner.backend import Requirements
from paretune.daemon.runner.scheduler import Scheduler
from paretune.protocol.cluster import NEEDS_EXTRA, ClusterInfo, ClusterSettings, WorkerInfo

_MOST_CORES = 4096
_REVIEW = 0.25


class Cluster:
    """Its work goes on in `tasks`. Dask is imported when it is first woken."""

    def __init__(
        self,
        settings: ClusterSettings,
        remember: Callable[[ClusterSettings], None],
        tasks: TaskGroup,
    ) -> None:
        self._remember, self._tasks = remember, tasks
        self._roster = Roster(settings, self._muster)
        self.scheduler = Scheduler(settings.cores or _MOST_CORES)
        self._backends: list[ClusterBackend] = []
        self._pins: Pins = Counter()
        self._awake = False

    @property
    def cores(self) -> int:
        """Those that it could use now."""
        threads = sum(worker.threads for worker in self._roster.workers.values() if worker.ready)
        return min(threads, self.scheduler.cores)

    def limit(self, cores: int) -> None:
        self._roster.settings = replace(self._roster.settings, cores=cores)
        self._remember(self._roster.settings)
        self.scheduler.cores = cores

    def wake(self) -> None:
        if not self._awake:
            self._awake = True
            self._tasks.start_soon(self._follow)

    @asynccontextmanager
    async def backend(
        self, requirements: Requirements, digest_files: DigestFiles, listener: WaitReporter
    ) -> AsyncIterator[ClusterBackend]:
        """Entering waits until some worker suits it."""
        self.wake()
        paths = await anyio.to_thread.run_sync(_paths, requirements, abandon_on_cancel=True)
        originals = Originals(digest_files)
        await originals.learn(paths)
        roster, scheduler = self._roster, self.scheduler
        backend = ClusterBackend(
            requirements, paths, originals, roster, scheduler, self._pins, listener
        )
        self._backends.append(backend)
        self._tasks.start_soon(self._keep_reviewing, backend)
        try:
            self._muster()
            await backend.assemble()
            yield backend
        finally:
            self._backends.remove(backend)
            backend.crew.disband()
            backend.announce("")
            self._ask()

    def info(self) -> ClusterInfo:
        roster = self._roster
        return ClusterInfo(
            settings=roster.settings,
            connected=roster.connected,
            trouble=roster.trouble,
            workers=[self._describe(worker) for _, worker in sorted(roster.workers.items())],
            asking=roster.asking,
        )

    def _describe(self, worker: Worker) -> WorkerInfo:
        troubles = [worker.trouble] if worker.trouble else []
        for backend in self._backends:
            post = backend.crew.posts.get(worker)
            if post and (trouble := post.trouble or (not post.platform and post.former_trouble)):
                troubles.append(f"{trouble} (session {backend.requirements.session})")
        return WorkerInfo(
            address=worker.address,
            host=worker.host,
            cpu=worker.cpu,
            cores=worker.threads,
            held=worker.held,
            busy=worker.busy,
            troubles=troubles,
        )

    async def _follow(self) -> None:
        try:  # in a thread, as it takes a second
            module = await anyio.to_thread.run_sync(import_module, f"{__package__}.membership")
        except ImportError as error:
            self._roster.disconnect(f"{NEEDS_EXTRA} ({error})")
        else:
            await module.follow_cluster(self._roster)

    async def _keep_reviewing(self, backend: ClusterBackend) -> None:
        while backend in self._backends:
            backend.crew.muster(self._roster, self._tasks)
            self.scheduler.dispatch()  # waiting runs renew their wish for workers
            backend.review()
            self._ask()
            await anyio.sleep(_REVIEW)

    def _muster(self) -> None:
        for backend in self._backends:
            backend.crew.muster(self._roster, self._tasks)
        self.scheduler.dispatch()

    def _ask(self) -> None:
        wanted = min(sum(backend.wanted for backend in self._backends), self.scheduler.cores)
        held = sum(worker.held for worker in self._roster.workers.values())
        self._roster.asking = max(wanted - held, 0)


def _paths(requirements: Requirements) -> list[str]:
    files = find_dependencies(requirements.context, requirements.words, requirements.declared)
    return [*present([requirements.context.folder, *requirements.sample]), *files]
