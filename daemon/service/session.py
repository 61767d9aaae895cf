"""The life of one session: starting a stretch of work, interrupting it, and what it ends as."""

import anyio
import structlog
from anyio.abc import TaskGroup

from paretune.daemon.inputs import InputError
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.service.evaluator import SessionEvaluator
from paretune.daemon.service.learning import Training
from paretune.daemon.service.ledger import Ledger
from paretune.daemon.service.record import Record
from paretune.daemon.service.setup import Setup
from paretune.daemon.service.shared import Shared
from paretune.daemon.service.states import require_change
from paretune.daemon.service.tuning import Tuning
from paretune.daemon.service.watchdog import SessionFailed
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
        self.ended = anyio.Event()

    async def run(self) -> None:
        try:
            with self._scope:
                self._ending = (State.FINISHED, await self._work())
        except* (SessionFailed, InputError, OSError) as errors:
            self._ending = (State.FAILED, str(_first(errors)))
        except* StoreError as errors:
            self._ending = (State.PAUSED, str(_first(errors)))
        except* Exception as errors:
            log.exception("session failed", session=self._record.view.session)
            self._ending = (State.FAILED, f"internal error: {_first(errors)!r}; see daemon.log")
        finally:
            self._record.change(*self._ending)
            self.ended.set()

    def kill(self, state: State, reason: str) -> None:
        self._ending = (state, reason)
        self._scope.cancel()

    async def wind_down(self, state: State, reason: str) -> None:
        """End once the runs in flight have."""
        self._ending = (state, reason)
        if self._evaluator:
            await self._evaluator.drain()
        self._scope.cancel()

    async def _work(self) -> str:
        shared, view = self._shared, self._record.view
        setup = Setup(await shared.sessions.plan(view.session))
        checkpoint = await shared.sessions.checkpoint(view.session)
        ledger = await Ledger.open(shared, view, setup)
        try:
            async with LocalExecutor(setup.context) as executor, anyio.create_task_group() as runs:
                self._evaluator = SessionEvaluator(
                    view, setup, ledger, shared.scheduler, executor, runs
                )
                kind = Training if view.kind == "learn" else Tuning
                work = kind(shared, self._record, setup, ledger, self._evaluator)
                reason = await work.run(checkpoint)
        except* SessionFailed:
            if not ledger.evidence.has_success:
                ledger.cache.retire()  # the cause may lie outside the key, as a lost licence does
            raise
        if changed := await ledger.changed_files():
            ledger.cache.retire()
            self._record.notice(
                f"{changed[0]} changed during the session, so its runs may not be comparable. "
                "Later sessions will not reuse them."
            )
        return reason


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class LiveSession:
    def __init__(self, shared: Shared, view: Session, tasks: TaskGroup) -> None:
        self._shared, self._tasks = shared, tasks
        self.record, self.view = Record(shared, view), view
        self._stretch: Stretch | None = None

    def start(self) -> None:
        """Set a queued session going."""
        if self.view.state is State.QUEUED:
            self._stretch = Stretch(self._shared, self.record)
            self._tasks.start_soon(self._run_stretch, self._stretch)
            self.record.change(State.RUNNING)

    async def _run_stretch(self, stretch: Stretch) -> None:
        try:
            await stretch.run()
        finally:
            self._stretch = None  # with all its evidence

    def interrupt(self, state: State, reason: str, *, now: bool) -> None:
        if self.view.state is state:
            return
        require_change(self.view, state)
        if self._stretch is None:
            self.record.change(state, reason)
        elif now:
            self._stretch.kill(state, reason)
        else:
            self._tasks.start_soon(self._stretch.wind_down, state, reason)

    async def settled(self) -> None:
        """Wait until no work is going on."""
        if self._stretch:
            await self._stretch.ended.wait()
