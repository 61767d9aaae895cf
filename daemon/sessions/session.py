"""The life of one session: starting a stretch of work, interrupting it, and what it ends as."""

import anyio
import structlog
from anyio.abc import TaskGroup

from paretune.daemon.errors import first_error
from paretune.daemon.evaluation.bound_scenario import Setup
from paretune.daemon.evaluation.evaluator import SessionEvaluator
from paretune.daemon.evaluation.watchdog import SessionFailed
from paretune.daemon.inputs import InputError
from paretune.daemon.runner.backend import CrashesInDoubt
from paretune.daemon.runner.compute_pool import workers_kept
from paretune.daemon.sessions.backends import listener_for, target_site
from paretune.daemon.sessions.input_watch import Outdated, watched_ledger
from paretune.daemon.sessions.kinds import KINDS
from paretune.daemon.sessions.record import Record
from paretune.daemon.sessions.services import Shared
from paretune.daemon.sessions.transitions import require_change
from paretune.daemon.store.database import StoreError
from paretune.protocol.sessions import Session, State

log = structlog.get_logger()
Ending = tuple[State, str]


class Stretch:
    """A session at work. A pause, a stop and a crash all end it; the next one starts afresh."""

    def __init__(self, shared: Shared, record: Record) -> None:
        self._shared, self._record = shared, record
        self._scope = anyio.CancelScope()
        self._evaluator: SessionEvaluator | None = None
        self._ending: Ending = (State.QUEUED, "")  # if the daemon stops
        self.is_ending = self.wants_another = False
        self.ended = anyio.Event()

    async def run(self) -> None:
        try:
            with self._scope:
                self._ending = (State.FINISHED, await self._work())
        except* (SessionFailed, InputError, OSError) as errors:
            self._ending = (State.FAILED, str(first_error(errors)))
        except* CrashesInDoubt:  # the search has taken them in, so it must be built anew
            self.wants_another = not self.is_ending
        except* (StoreError, Outdated) as errors:
            stopped = self._ending[0] is State.STOPPED
            self._ending = (State.STOPPED if stopped else State.PAUSED, str(first_error(errors)))
        except* Exception as errors:
            log.exception("session failed", session=self._record.view.session)
            reason = f"internal error: {first_error(errors)!r}; see daemon.log"
            self._ending = (State.FAILED, reason)
        finally:
            self._record.change(*self._ending)
            self.ended.set()

    def kill(self, state: State, reason: str) -> None:
        self._ending, self.is_ending = (state, reason), True
        self._scope.cancel()

    def wind_down(self, state: State, reason: str, tasks: TaskGroup) -> None:
        """End once the runs in flight have."""

        async def drain() -> None:
            if self._evaluator:
                await self._evaluator.drain()
            self._scope.cancel()

        self._ending, self.is_ending = (state, reason), True
        tasks.start_soon(drain)

    async def _work(self) -> str:
        shared, record, view = self._shared, self._record, self._record.view
        setup = Setup(await shared.sessions.plan(view.session))
        async with (
            workers_kept(),
            target_site(shared, view, setup, listener_for(record)) as site,
            watched_ledger(shared, record, setup, site.cpu) as ledger,
        ):
            checkpoint = await shared.sessions.checkpoint(view.session)
            try:
                async with anyio.create_task_group() as runs:
                    self._evaluator = SessionEvaluator(view, setup, ledger, site, runs)
                    work = record.work(shared, record, setup, ledger, self._evaluator)
                    reason = await work.run(checkpoint)
            except* SessionFailed:
                if not ledger.evidence.has_success:
                    ledger.forget_failures()
                raise
            finally:
                if self._evaluator and not ledger.evidence.has_success:
                    self._evaluator.streak.annul()  # the next stretch may have a sound machine
        return reason


class LiveSession:
    def __init__(self, shared: Shared, view: Session, tasks: TaskGroup) -> None:
        self._shared, self._tasks = shared, tasks
        self.record, self.view = Record(shared, view, KINDS[view.kind]), view
        self._stretch: Stretch | None = None
        self._again = False  # whether another stretch follows the present one

    def start(self) -> None:
        """Set a queued session going."""
        if self.view.state is State.QUEUED:
            self._stretch = Stretch(self._shared, self.record)
            self._tasks.start_soon(self._run_stretch, self._stretch)
            self.record.change(State.RUNNING)

    def carry_on(self, *, extended: bool = False) -> None:
        """Also if it is just pausing, or has more budget after its search has ended."""
        if self._stretch is None:
            if self.view.state is not State.QUEUED:
                self.record.change(State.QUEUED)
            self.start()
        elif self._stretch.is_ending or (extended and self.record.work.must_replan(self.view)):
            self._again = True
            self._stretch.wind_down(State.QUEUED, "", self._tasks)

    async def _run_stretch(self, stretch: Stretch) -> None:
        try:
            await stretch.run()
        finally:
            self._stretch = None  # with all its evidence
        again = self._again or stretch.wants_another
        if again and self.view.state in (State.QUEUED, State.FINISHED):
            self.carry_on()
        self._again = False

    def interrupt(self, state: State, reason: str, *, now: bool) -> None:
        if self.view.state is state:
            return
        require_change(self.view, state)
        self._again = False
        if self._stretch is None:
            self.record.change(state, reason)
        elif now:
            self._stretch.kill(state, reason)
        else:
            self._stretch.wind_down(state, reason, self._tasks)

    async def settled(self) -> None:
        """Wait until no work is going on."""
        while self._stretch:
            await self._stretch.ended.wait()

    async def wound_down(self) -> None:
        """Wait for the end of the present stretch, whether or not another follows."""
        if self._stretch:
            await self._stretch.ended.wait()
