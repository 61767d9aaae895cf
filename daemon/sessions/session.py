"""The life of one session: starting an attempt, interrupting it, and what it ends as."""

from contextlib import suppress

import anyio
import structlog
from anyio.abc import TaskGroup
from msgspec.structs import replace

from paretune.daemon.cache.run_cache import TargetCache
from paretune.daemon.errors import first_error
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.evaluator import SessionEvaluator
from paretune.daemon.evaluation.giving_up import SessionFailed
from paretune.daemon.evaluation.health import StoredRunsDiffer, TargetUnwell
from paretune.daemon.inputs import InputError
from paretune.daemon.runner.compute_pool import workers_kept
from paretune.daemon.sessions.ask_tell.backend import TrialBackend
from paretune.daemon.sessions.backends import session_backend
from paretune.daemon.sessions.input_watch import Outdated, watched_runs
from paretune.daemon.sessions.kinds.base import SessionKind
from paretune.daemon.sessions.kinds.compare import Compare
from paretune.daemon.sessions.kinds.determinism import TargetIsRandom
from paretune.daemon.sessions.kinds.evaluate import Evaluate
from paretune.daemon.sessions.kinds.learn import Learn
from paretune.daemon.sessions.kinds.timing import TimeDefault
from paretune.daemon.sessions.kinds.tune import Tune
from paretune.daemon.sessions.parameter_file import use_solvers_arguments, write_parameter_file
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.transitions import require_change
from paretune.daemon.store.database import StoreError
from paretune.protocol.sessions import Budget, Kind, Session, State

log = structlog.get_logger()
KINDS: dict[Kind, type[SessionKind]] = {
    "tune": Tune,
    "learn": Learn,
    "compare": Compare,
    "evaluate": Evaluate,
}
FinalState = tuple[State, str]


class Attempt:
    """A session at work. A pause, a stop and a crash all end it; the next one starts afresh."""

    def __init__(self, services: Services, record: SessionRecord) -> None:
        self._services, self._record = services, record
        self._scope = anyio.CancelScope()
        self._evaluator: SessionEvaluator | None = None
        self._ending: FinalState = (State.QUEUED, "")  # if the daemon stops
        self.is_ending = self.wants_another = False
        self.ended = anyio.Event()

    async def run(self) -> None:
        outdated = None
        try:
            with self._scope:
                self._ending = (State.FINISHED, await self._work())
        except* (SessionFailed, InputError, OSError) as errors:
            self._ending = (State.FAILED, str(first_error(errors)))
        except* StoredRunsDiffer:
            self.wants_another = not self.is_ending
        except* (StoreError, Outdated, TargetUnwell) as errors:
            outdated = first_error(errors)
            stopped = self._ending[0] is State.STOPPED
            self._ending = (State.STOPPED if stopped else State.PAUSED, str(first_error(errors)))
        except* Exception as errors:
            log.exception("session failed", session=self._record.view.session)
            reason = f"internal error: {first_error(errors)!r}; see daemon.log"
            self._ending = (State.FAILED, reason)
        finally:
            if not (isinstance(outdated, Outdated) and await self._restore_results(outdated)):
                self._record.change(*self._ending)
            self.ended.set()

    async def _restore_results(self, outdated: Outdated) -> bool:
        """False if there are none, or they cannot be read now; `resume` then restores them."""
        with anyio.CancelScope(shield=True), suppress(StoreError):
            if kept := await self._services.sessions.kept(self._record.view.session):
                self._record.restore_results(kept, outdated.with_results_kept)
                return True
        return False

    def kill(self, state: State, reason: str) -> None:
        self._ending, self.is_ending = (state, reason), True
        self._scope.cancel()

    def wind_down(self, state: State, reason: str, tasks: TaskGroup) -> None:
        """End once the runs in flight have. Open trials outlast an attempt, so they need not."""

        async def drain() -> None:
            if self._evaluator and not self._record.view.ask_and_tell:
                await self._evaluator.drain()
            self._scope.cancel()

        self._ending, self.is_ending = (state, reason), True
        tasks.start_soon(drain)

    async def _work(self) -> str:
        services, view = self._services, self._record.view
        if is_untimed := bool((await services.sessions.spec(view.session)).scenario.timing):
            await self._work_as(TimeDefault, checks_runs=True)
        try:
            reason = await self._work_as(KINDS[view.kind], checks_runs=not is_untimed)
        except* TargetIsRandom:
            reason = await self._work_as(KINDS[view.kind], checks_runs=False)
        await use_solvers_arguments(services, view)
        await write_parameter_file(services, self._record)
        return reason

    async def _work_as(self, kind: type[SessionKind], *, checks_runs: bool) -> str:
        services, record, view = self._services, self._record, self._record.view
        spec = await services.sessions.spec(view.session)
        bound = BoundScenario(
            replace(spec, scenario=await kind.prepare(services, record, spec.scenario))
        )
        earlier = await services.sessions.fingerprint(view.session)
        try:
            async with (
                workers_kept(),
                session_backend(services, record, bound) as backend,
                watched_runs(services, record, bound, backend.cpu) as (runs, require_inputs),
                anyio.create_task_group() as tasks,
            ):
                evaluator = SessionEvaluator(
                    bound, runs, backend, tasks, require_inputs, record.notice
                )
                if checks_runs and kind.reuses_runs and not view.ask_and_tell:
                    await evaluator.health.check_stored_runs(backend)
                else:
                    await evaluator.health.recall_controls()
                await runs.recall_held_out()
                checkpoint = await services.sessions.checkpoint(view.session)
                self._evaluator = evaluator
                if isinstance(backend, TrialBackend):
                    backend.serve(evaluator)
                reason = await kind(services, record, bound, runs, evaluator).run(checkpoint)
        except* StoredRunsDiffer as errors:
            await self._go_on_without_runs(
                runs.cache, str(first_error(errors)), bool(earlier and earlier.warned)
            )
            raise
        return reason

    async def _go_on_without_runs(self, cache: TargetCache, change: str, warned: bool) -> None:
        """Raises Outdated if the session has runs of its own, until its user has been told."""
        sessions, view = self._services.sessions, self._record.view
        if view.spent.runs > view.spent.control:
            if not warned or await sessions.kept(view.session):
                if fingerprint := await sessions.fingerprint(view.session):
                    sessions.save_fingerprint(view.session, replace(fingerprint, warned=True))
                raise Outdated(f"The target, of which a repeated run {change},")
            self._record.start_over()
        cache.retire()
        sessions.forget_fingerprint(view.session)
        self._record.notice(f"Earlier runs are not reused: a repeated one {change}.")


class LiveSession:
    def __init__(self, services: Services, view: Session, tasks: TaskGroup) -> None:
        self._services, self._tasks = services, tasks
        self.view, self.kind = view, KINDS[view.kind]
        self.record = SessionRecord(services, view, self.kind.progress)
        self._attempt: Attempt | None = None
        self._again = False  # whether another attempt follows the present one

    def start(self) -> None:
        """Set a queued session going."""
        if self.view.state is State.QUEUED:
            self._attempt = Attempt(self._services, self.record)
            self._tasks.start_soon(self._run_attempt, self._attempt)
            self.record.change(State.RUNNING)

    def carry_on(self, more: Budget | None = None) -> None:
        """Also if it is just pausing, or has more budget after its search has ended."""
        self.record.keep_results()
        if more:
            self.kind.extend(self.view, more)
            self.record.save_view()
        if self._attempt is None:
            if self.view.state is not State.QUEUED:
                self.record.change(State.QUEUED)
            self.start()
        elif self._attempt.is_ending or (more and self.kind.must_replan(self.view)):
            self._again = True
            self._attempt.wind_down(State.QUEUED, "", self._tasks)

    async def _run_attempt(self, attempt: Attempt) -> None:
        try:
            await attempt.run()
        finally:
            self._attempt = None  # with all its run history
        again = self._again or attempt.wants_another
        if again and self.view.state in (State.QUEUED, State.FINISHED):
            self.carry_on()
        self._again = False

    def interrupt(self, state: State, reason: str, *, now: bool) -> None:
        if self.view.state is state:
            return
        require_change(self.view, state)
        self._again = False
        if self._attempt is None:
            self.record.change(state, reason)
        elif now:
            self._attempt.kill(state, reason)
        else:
            self._attempt.wind_down(state, reason, self._tasks)

    async def settled(self) -> None:
        """Wait until no work is going on."""
        while self._attempt:
            await self._attempt.ended.wait()

    async def wound_down(self) -> None:
        """Wait for the end of the present attempt, whether or not another follows."""
        if self._attempt:
            await self._attempt.ended.wait()
