"""The daemon as requests see it: which handler each goes to, and when work wakes up."""

import os
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import anyio
from anyio.abc import TaskGroup

from paretune.daemon.cache.pruning import Pruner
from paretune.daemon.inputs import InputError
from paretune.daemon.server import sent_files
from paretune.daemon.server.garbage_collection import IdleCollector
from paretune.daemon.server.handlers.imports import Importer, table_for_session
from paretune.daemon.server.handlers.recommend import RecommendHandlers
from paretune.daemon.server.handlers.results import ResultHandlers
from paretune.daemon.server.handlers.scenarios import ScenarioHandlers
from paretune.daemon.sessions.registry import Registry
from paretune.daemon.sessions.services import Services
from paretune.protocol import methods
from paretune.protocol.activity import Activity
from paretune.protocol.cache import Pruning
from paretune.protocol.home import Home
from paretune.protocol.learning import Advice, ModelText
from paretune.protocol.methods import DaemonInfo, Request
from paretune.protocol.scenarios import CheckReport
from paretune.protocol.sessions import Session, State

_WAKING = (methods.Wake, methods.CreateSession, methods.ResumeSession, methods.WaitSession)
_LEAVE_GARBAGE = (*_WAKING, methods.Explain, methods.ExportSession, methods.ReportSession)


def is_attaching(request: Request[Any]) -> bool:
    return isinstance(request, methods.CreateSession | methods.ResumeSession) and request.attached


class Daemon:
    """A `private` daemon runs only the sessions that it is asked for by name."""

    def __init__(
        self,
        home: Home,
        services: Services,
        registry: Registry,
        tasks: TaskGroup,
        env: dict[str, str],
        *,
        private: bool,
    ) -> None:
        self._home, self.services, self.registry = home, services, registry
        self._scenarios, self._private = ScenarioHandlers(services.scheduler, env), private
        self._version = version("paretune")  # now: an upgrade may replace the files
        self._importer = Importer(services.database, self._scenarios)
        self._models = RecommendHandlers(services, tasks)
        self.is_awake = False  # until then it starts only attached sessions, and exits when unused
        self.has_served_a_script = False
        self.connections = 0
        self.stopping = anyio.Event()
        self.collector = IdleCollector(lambda: registry.count(State.RUNNING) > 0)
        decisions = ResultHandlers(services, registry, self._version)
        self._pruner = Pruner(services.database, services.sessions, services.cache)
        self._handlers: dict[type[Request[Any]], Callable[[Any], Awaitable[object]]] = {
            methods.GetInfo: self._info,
            methods.GetActivity: self._activity,
            methods.Wake: self._info,
            methods.StopDaemon: self._info,  # the server stops once it has replied
            methods.Release: self._release,
            methods.SetCores: self._set_cores,
            methods.ListScenarios: self._scenarios.bundled,
            methods.ListSolvers: self._scenarios.solvers,
            methods.CheckScenario: self._check,
            methods.InitScenario: self._scenarios.init,
            methods.ConvertScenario: self._scenarios.convert,
            methods.ImportRuns: self._importer.add,
            methods.CreateSession: self._create,
            methods.ListSessions: registry.summaries,
            methods.GetSession: registry.get,
            methods.WaitSession: registry.wait,
            methods.PauseSession: registry.pause,
            methods.ResumeSession: registry.resume,
            methods.StopSession: registry.stop,
            methods.RemoveSession: self._remove,
            methods.Ask: registry.ask,
            methods.Tell: registry.tell,
            methods.ListRuns: registry.runs,
            methods.Pick: decisions.pick,
            methods.Explain: decisions.explain,
            methods.ExportSession: decisions.export,
            methods.ReportSession: decisions.report,
            methods.Recommend: self._recommend,
            methods.ExportModel: self._export_model,
            methods.GetCacheSize: lambda _: self._pruner.size(),
            methods.PruneCache: self._prune,
        }

    @property
    def dormant(self) -> bool:
        return not (self.is_awake or self.registry.count(State.RUNNING))

    def wake(self) -> None:
        if not (self.is_awake or self._private):
            self.registry.start_queued()
            self.collector.note_work()
        self._start_cluster()
        self.is_awake = True

    def _start_cluster(self) -> None:
        if self.services.cluster:
            self.services.cluster.start()

    async def handle(self, request: Request[Any]) -> object:
        if is_attaching(request):
            self.has_served_a_script = True
            self._start_cluster()
        elif isinstance(request, _WAKING):
            self.wake()
        try:
            return await self._handlers[type(request)](request)
        finally:
            if isinstance(request, _LEAVE_GARBAGE):
                self.collector.note_work()

    async def _info(self, request: Request[DaemonInfo]) -> DaemonInfo:
        cluster = self.services.cluster
        return DaemonInfo(
            version=self._version,
            pid=os.getpid(),
            socket=str(self._home.socket),
            home=str(self._home.folder),
            cores=cluster.cores if cluster else self.services.scheduler.cores,
            busy=(cluster or self.services).scheduler.busy,
            active_sessions=self.registry.count(State.QUEUED, State.RUNNING),
            dormant=self.dormant,
            cluster=cluster.info() if cluster else None,
        )

    async def _release(self, request: methods.Release) -> methods.Released:
        if stops := self.dormant and self.connections == 1:
            self.stopping.set()
        return methods.Released(stops)

    async def _activity(self, request: methods.GetActivity) -> Activity:
        cluster = self.services.cluster
        scheduler = (cluster or self.services).scheduler
        cores = cluster.cores if cluster else scheduler.cores
        return Activity(cores=cores, dormant=self.dormant, slots=scheduler.activity())

    async def _set_cores(self, request: methods.SetCores) -> DaemonInfo:
        if self.services.cluster:
            self.services.cluster.limit(request.cores)
        else:
            self.services.scheduler.cores = request.cores
        return await self._info(request)

    async def _check(self, request: methods.CheckScenario) -> CheckReport:
        report = await self._scenarios.check(request)
        if report.trial and self.services.cluster:
            report.notes.append("The trial was made on the daemon's machine, not on its cluster.")
        return report

    async def _remove(self, request: methods.RemoveSession) -> methods.Removal:
        sessions = self.services.sessions
        own = await sent_files.used_by(request.session, self._home.sent, sessions)
        removal = await self.registry.remove(request)
        await sent_files.delete_unused(own, sessions)
        return removal

    async def _prune(self, request: methods.PruneCache) -> Pruning:
        if not request.dry_run:
            unclaimed = sent_files.unclaimed(self._home.sent)
            await sent_files.delete_unused(unclaimed, self.services.sessions)
        return await self._pruner.prune(request.older_than, dry_run=request.dry_run)

    async def _recommend(self, request: methods.Recommend) -> Advice:
        view = self.registry.find(request.session).view
        return await self._models.recommend(view, request)

    async def _export_model(self, request: methods.ExportModel) -> ModelText:
        return await self._models.export(self.registry.find(request.session).view)

    async def _create(self, request: methods.CreateSession) -> Session:
        if (request.kind == "evaluate") != bool(asked := request.evaluation):
            raise InputError("an evaluation goes with the kind evaluate, which needs one")
        origin = None
        if asked and asked.session is not None:
            origin = self.registry.find(asked.session).view
            spec = await self.services.sessions.spec(asked.session)
        else:
            spec = await self._scenarios.spec(request)
        if asked:
            spec = await self._scenarios.to_evaluate(spec, request, origin)
        imported = await table_for_session(request, spec.scenario)
        return await self.registry.create(request, spec, imported)
