"""The daemon's cluster: shares its workers among backends, and says how things stand."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib import import_module

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from paretune.daemon.cache.dependencies import find_dependencies
from paretune.daemon.cluster.backend import ClusterBackend, WaitReporter
from paretune.daemon.cluster.files import DigestFiles, ReferenceFiles, existing
from paretune.daemon.cluster.lease import PinCounts
from paretune.daemon.cluster.state import ClusterState
from paretune.daemon.cluster.worker import Worker
from paretune.daemon.runner.backend import Requirements
from paretune.daemon.runner.scheduler import Scheduler
from paretune.protocol.cluster import NEEDS_EXTRA, ClusterInfo, ClusterSettings, WorkerInfo
from paretune.protocol.methods import MOST_CORES

_UPDATE_SECONDS = 0.25


class Cluster:
    """Its work goes on in `tasks`. Dask is imported by `start`."""

    def __init__(
        self,
        settings: ClusterSettings,
        remember: Callable[[ClusterSettings], None],
        tasks: TaskGroup,
    ) -> None:
        self._remember, self._tasks = remember, tasks
        self._state = ClusterState(settings, self._refresh)
        self.scheduler = Scheduler(settings.cores or MOST_CORES)
        self._backends: list[ClusterBackend] = []
        self._pins: PinCounts = Counter()
        self._started = False

    @property
    def cores(self) -> int:
        """Those that it could use now."""
        threads = sum(worker.threads for worker in self._state.workers.values() if worker.ready)
        return min(threads, self.scheduler.cores)

    def limit(self, cores: int) -> None:
        self._state.settings = replace(self._state.settings, cores=cores)
        self._remember(self._state.settings)
        self.scheduler.cores = cores

    def start(self) -> None:
        if not self._started:
            self._started = True
            self._tasks.start_soon(self._follow)

    @asynccontextmanager
    async def backend(
        self, requirements: Requirements, digest_files: DigestFiles, reporter: WaitReporter
    ) -> AsyncIterator[ClusterBackend]:
        """Entering waits until some worker suits it."""
        self.start()
        paths = await anyio.to_thread.run_sync(_paths, requirements, abandon_on_cancel=True)
        reference = ReferenceFiles(digest_files)
        await reference.load(paths)
        state, scheduler = self._state, self.scheduler
        backend = ClusterBackend(
            requirements, paths, reference, state, scheduler, self._pins, reporter
        )
        self._backends.append(backend)
        self._tasks.start_soon(self._keep_updating, backend)
        try:
            self._refresh()
            await backend.wait_for_workers()
            yield backend
        finally:
            self._backends.remove(backend)
            backend.pool.close()
            backend.announce("")
            self._request_cores()

    def info(self) -> ClusterInfo:
        state = self._state
        return ClusterInfo(
            settings=state.settings,
            connected=state.connected,
            trouble=state.trouble,
            workers=[self._describe(worker) for _, worker in sorted(state.workers.items())],
            asking=state.asking,
        )

    def _describe(self, worker: Worker) -> WorkerInfo:
        troubles = [worker.trouble] if worker.trouble else []
        for backend in self._backends:
            member = backend.pool.members.get(worker)
            if member and (
                trouble := member.trouble or (not member.platform and member.former_trouble)
            ):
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
            self._state.disconnect(f"{NEEDS_EXTRA} ({error})")
        else:
            await module.follow_cluster(self._state)

    async def _keep_updating(self, backend: ClusterBackend) -> None:
        while backend in self._backends:
            backend.pool.refresh(self._state, self._tasks)
            self.scheduler.dispatch()  # waiting runs renew their request for threads
            backend.update_demand()
            self._request_cores()
            await anyio.sleep(_UPDATE_SECONDS)

    def _refresh(self) -> None:
        for backend in self._backends:
            backend.pool.refresh(self._state, self._tasks)
        self.scheduler.dispatch()

    def _request_cores(self) -> None:
        wanted = min(sum(backend.wanted for backend in self._backends), self.scheduler.cores)
        held = sum(worker.held for worker in self._state.workers.values())
        self._state.asking = max(wanted - held, 0)


def _paths(requirements: Requirements) -> list[str]:
    """Data outside the target's folder may be a log on each machine's own disk."""
    folder = requirements.context.folder
    needed, data = find_dependencies(
        requirements.context, requirements.words, requirements.declared
    )
    files = [path for path in needed if path not in data or path.startswith(folder + "/")]
    return [*existing([folder, *requirements.sample]), *files]
