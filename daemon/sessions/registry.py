"""All sessions of a daemon, and the requests that manage them."""

import time
from collections.abc import Iterable
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search import budget
from paretune.daemon.sessions.ask_tell.exchange import Exchange
from paretune.daemon.sessions.backends import require_cores
from paretune.daemon.sessions.input_watch import Outdated, changed_input, still_holds
from paretune.daemon.sessions.kinds.timing import TimeDefault
from paretune.daemon.sessions.parameter_file import require_writable, write_parameter_file
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.session import KINDS, LiveSession
from paretune.daemon.sessions.transitions import wrong_state
from paretune.daemon.store.database import StoreError
from paretune.daemon.store.imports import save_session_table
from paretune.daemon.store.runs import list_runs
from paretune.daemon.store.sessions import SessionSpec
from paretune.protocol import methods
from paretune.protocol.runs import RunList
from paretune.protocol.sessions import Session, SessionList, State
from paretune.protocol.trials import Offer, Receipt
from paretune.protocol.wire import ErrorCode, RequestError


class Registry:
    def __init__(self, services: Services, tasks: TaskGroup, stored: list[Session]) -> None:
        self._services, self._tasks = services, tasks
        for view in stored:
            if view.state is State.RUNNING:  # when the last daemon died
                view.state, view.running = State.QUEUED, 0
        self._sessions = {view.session: LiveSession(services, view, tasks) for view in stored}
        self._creating = anyio.Lock()
        self._listed: dict[
            int, BoundScenario
        ] = {}  # the last one, as a dashboard asks again and again

    def count(self, *states: State) -> int:
        return sum(session.view.state in states for session in self._sessions.values())

    def start_queued(self) -> None:
        for session in self._sessions.values():
            session.start()

    def pause_all(self, error: StoreError) -> None:
        for session in self._sessions.values():
            if session.view.state is State.RUNNING:
                session.interrupt(State.PAUSED, str(error), now=True)

    def pause_abandoned(self, numbers: Iterable[int]) -> None:
        for session in filter(None, map(self._sessions.get, numbers)):
            if session.view.state.is_active:
                session.interrupt(State.PAUSED, "the program that started it has left", now=True)

    def find(self, session: int) -> LiveSession:
        if session not in self._sessions:
            raise RequestError(ErrorCode.NO_SUCH_SESSION, f"there is no session {session}")
        return self._sessions[session]

    async def create(
        self, request: methods.CreateSession, spec: SessionSpec, imported: bytes
    ) -> Session:
        scenario = spec.scenario
        limits = budget.override(scenario.budget, request.budget)
        view = Session(
            session=0,  # until it is stored
            kind=request.kind,
            name=scenario.name,
            state=State.QUEUED,
            strategy="",
            created=time.time(),
            budget=limits,
            scenario=scenario.source,
            solver=scenario.solver,
            ask_and_tell=request.ask_and_tell,
            seed=request.seed,
            cores=request.cores,
            objectives=scenario.objective_infos(),
            notices=list(scenario.notes),
        )
        _require_runs(request, scenario)
        require_cores(self._services, view, scenario.target)
        kind = TimeDefault if scenario.timing else KINDS[request.kind]
        spec = replace(spec, scenario=kind.admit(view, request, scenario))
        makes_runs = request.ask_and_tell or not scenario.target.is_external
        if makes_runs and not budget.limits(view.budget):
            raise InputError("no budget; set one in the scenario or pass --budget", scenario.source)
        async with self._creating:
            known = request.key and await self._services.sessions.find(request.key)
            if known in self._sessions and await still_holds(self._services, int(known), spec):
                session = self.find(int(known))
                if session.view.state is not State.FINISHED:
                    session.carry_on()
                else:
                    await write_parameter_file(self._services, session.record)
                return session.view
            require_writable(spec)
            with anyio.CancelScope(shield=True):
                number = await self._services.sessions.create(spec, request.key)
            view.session = number
            if imported:
                save_session_table(self._services.sessions, number, imported)
            self._sessions[number] = session = LiveSession(self._services, view, self._tasks)
            session.start()
        return view

    async def summaries(self, request: methods.ListSessions) -> SessionList:
        return SessionList([session.record.summary() for session in self._sessions.values()])

    async def get(self, request: methods.GetSession) -> Session:
        return self.find(request.session).view

    async def wait(self, request: methods.WaitSession) -> Session:
        session = self.find(request.session)
        session.start()
        await session.settled()
        return session.view

    async def pause(self, request: methods.PauseSession) -> Session:
        return await self._interrupt(request.session, State.PAUSED, now=request.now)

    async def stop(self, request: methods.StopSession) -> Session:
        session = self.find(request.session)
        view = await self._interrupt(request.session, State.STOPPED, now=True)
        await write_parameter_file(self._services, session.record)
        return view

    async def _interrupt(self, number: int, state: State, *, now: bool) -> Session:
        session = self.find(number)
        session.interrupt(state, f"{state} on request", now=now)
        await session.wound_down()
        return session.view

    async def resume(self, request: methods.ResumeSession) -> Session:
        await self._protect_results(self.find(request.session))
        session = self.find(request.session)  # it may have been removed meanwhile
        more = request.budget if request.budget and budget.limits(request.budget) else None
        if not more and session.view.state is State.FINISHED:
            raise wrong_state(session.view, "give it more budget to extend it")
        session.carry_on(more)
        return session.view

    async def _protect_results(self, session: LiveSession) -> None:
        """Refuses if the session has ever ended with results, and an input has changed since."""
        services, record, number = self._services, session.record, session.view.session
        spec, kept = await services.sessions.spec(number), await services.sessions.kept(number)
        if session.view.state.is_active or not (kept or record.has_final_results):
            return
        if what := await changed_input(services, number, spec):
            reason = Outdated(what).with_results_kept
            view = self.find(number).view
            if kept and not (record.has_final_results or view.state.is_active):
                record.restore_results(kept, reason)
            raise RequestError(ErrorCode.WRONG_STATE, reason)

    async def remove(self, request: methods.RemoveSession) -> methods.Removal:
        view = self.find(request.session).view
        if view.state is State.RUNNING:
            raise wrong_state(view, "stop it first")
        del self._sessions[view.session]
        self._listed.pop(view.session, None)
        self._services.sessions.remove(view.session)
        self._services.events.forget(view.session)
        self._services.events.publish(view.session, "removed")
        with suppress(StoreError):  # older pages in the WAL still hold the session's environment
            await self._services.database.maintain("PRAGMA wal_checkpoint(TRUNCATE)")
        return methods.Removal(view.session)

    async def ask(self, request: methods.Ask) -> Offer:
        return await (await self._exchange(request.session)).ask()

    async def tell(self, request: methods.Tell) -> Receipt:
        return await (await self._exchange(request.session)).tell(request)

    async def _exchange(self, number: int) -> Exchange:
        if not (session := self.find(number)).view.ask_and_tell:
            cause = f"session {number} makes its own runs, as it was created without ask_and_tell"
            raise RequestError(ErrorCode.WRONG_STATE, cause)
        exchange = await session.record.exchange()
        self.find(number).start()  # unless it was removed meanwhile
        return exchange

    async def runs(self, request: methods.ListRuns) -> RunList:
        number = self.find(request.session).view.session
        bound = self._listed.get(number) or BoundScenario(
            await self._services.sessions.spec(number)
        )
        self._listed = {} if bound.scenario.timing else {number: bound}
        overruled = await self._services.sessions.overruled(number)
        listed, total = await list_runs(
            self._services.database,
            number,
            request.statuses,
            request.before,
            request.limit,
            overruled,
        )
        return RunList([bound.report(run) for run in listed], total)


def _require_runs(request: methods.CreateSession, scenario: Scenario) -> None:
    """Either the daemon makes them or the caller does."""
    if not request.ask_and_tell:
        cause = "nothing to run: [target] needs either 'command' or 'function', or a 'solver'"
        if scenario.target.is_external and request.kind != "learn":  # it can do with imports
            raise InputError(cause, scenario.source)
    elif request.kind != "tune" or not scenario.target.is_external:
        raise InputError("ask and tell tunes a scenario that has no target", scenario.source)
    elif name := next((goal.name for goal in scenario.objectives if goal.curve), ""):
        raise InputError(f"a trial has no curve to read {name} from", scenario.source)
