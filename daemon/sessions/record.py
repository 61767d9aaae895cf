"""What is known of a session. Each change is stored and announced."""

from collections.abc import Callable
from functools import partial

import structlog

from paretune.daemon.analysis.pick import recommended
from paretune.daemon.analysis.results import Results
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.session_runs import Payer
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.ask_tell.exchange import Exchange
from paretune.daemon.sessions.ask_tell.trial_store import TrialStore
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.transitions import require_change
from paretune.daemon.store.runs import Purpose
from paretune.daemon.store.sessions import KeptResults
from paretune.protocol.comparison import Effort
from paretune.protocol.runs import same_config
from paretune.protocol.sessions import Phase, Session, SessionSummary, Spent, State

log = structlog.get_logger()


class SessionRecord:
    def __init__(
        self, services: Services, view: Session, progress: Callable[[Session], float]
    ) -> None:
        self._services, self.view, self._progress = services, view, progress
        self._exchange: Exchange | None = None
        self._refresh_progress()
        if view.front and not view.recommended:  # stored by 0.1.0
            view.validated = view.phase == "done"
            view.recommended = recommended(view)

    def summary(self) -> SessionSummary:
        fields = {name: getattr(self.view, name) for name in SessionSummary.__struct_fields__}
        return SessionSummary(**fields)

    async def exchange(self) -> Exchange:
        """Of a session of ask and tell."""
        if self._exchange is None:
            trials = await TrialStore.read(self._services.sessions, self.view.session)
            self._exchange = self._exchange or Exchange(self.view, trials)
        return self._exchange

    def payer(self, bound: BoundScenario) -> Payer:
        view = self.view

        def is_on_top(case: Case) -> bool:
            return bound.is_test(case.instance) or view.phase == "validate"

        return Payer(
            view.session,
            Purpose.SESSION,
            view,
            lambda case: view.test_spent if is_on_top(case) else view.spent,
            partial(self._services.sessions.save_spent, view),
        )

    def change(self, state: State, reason: str = "") -> None:
        require_change(self.view, state)
        self.view.state, self.view.reason, self.view.running = state, reason, 0
        self.view.step = ""
        if state in (State.FINISHED, State.STOPPED):
            self.view.phase = "done"
        # Not the reason: it can quote a target's output.
        log.info("session state", session=self.view.session, state=state.value)
        self._publish("state", message=self.view.reason)

    def enter(self, phase: Phase, step: str = "") -> None:
        self.view.phase, self.view.step = phase, step
        self.publish_progress()

    def notice(self, message: str) -> None:
        """Tell the user something that stays true."""
        if message not in self.view.notices:
            self.view.notices.append(message)
            self._publish("notice", message=message)

    def show(self, results: Results, warnings: list[str]) -> None:
        """An empty front does not displace one from before a restart."""
        view = self.view
        if results.default is None:
            return
        changed = len(results.front) != len(view.front) or not all(
            same_config(new.config, old.config)
            for new, old in zip(results.front, view.front, strict=True)
        )
        view.front, view.default, view.verdict = results.front, results.default, results.verdict
        view.alternatives, view.recommended = list(results.alternatives), recommended(view)
        are_news = len(warnings) > len(view.warnings)  # their wording changes with every count
        view.warnings = warnings
        view.best = {
            goal.name: (max if goal.maximize else min)(p.costs[goal.name] for p in view.front)
            for goal in view.objectives
            if view.front
        }
        if changed:
            self._publish("front", costs=[point.costs for point in view.front])
        if are_news:
            for message in warnings:
                self._publish("notice", message=message)

    @property
    def has_final_results(self) -> bool:
        view = self.view
        found = (
            view.default
            or (view.learning and view.learning.fitted)
            or (view.comparison and view.comparison.assessment)
        )
        return bool(found) and view.phase == "done" and not view.state.is_active

    def keep_results(self) -> None:
        """Call before the session is set going again, which works on its results in place."""
        if self.has_final_results:
            kept = KeptResults(self.view, self._services.events.cursor)
            self._services.sessions.keep(self.view.session, kept)

    def restore_results(self, kept: KeptResults, reason: str) -> None:
        """Ends the session as it had ended before. What it has spent since stays spent."""
        view = self.view
        for name in set(Session.__struct_fields__) - {"spent", "test_spent"}:
            setattr(view, name, getattr(kept.view, name))
        view.state = State.STOPPED if view.state is State.STOPPED else State.FINISHED
        view.reason = reason
        self._services.sessions.restore_parts(view.session)
        self._services.events.forget(view.session, after=kept.cursor)  # the fronts since then
        self._publish("state", message=reason)

    def start_over(self) -> None:
        """Forget all results, as the runs behind them no longer hold."""
        view = self.view
        view.spent, view.test_spent, view.configurations = Spent(), Spent(), 0
        view.best, view.verdict, view.warnings = {}, "", []
        view.front, view.default, view.learning = [], None, None
        view.alternatives, view.recommended, view.validated = [], None, False
        if view.comparison:
            forget_assessment(view)
        for part in ("features", "extracted", "validation"):
            self._services.sessions.save_part(view.session, part, b"")
        self.save(b"")

    def spend_wall_time(self, total: float) -> None:
        spent, test_spent = self.view.spent, self.view.test_spent
        if self.view.phase in ("validate", "test"):
            test_spent.wall_time = total - spent.wall_time
        else:
            spent.wall_time = total - test_spent.wall_time

    def save_view(self) -> None:
        self._refresh_progress()
        self._services.sessions.save_view(self.view)

    def save(self, checkpoint: bytes) -> None:
        self.save_view()
        self._services.sessions.save_checkpoint(self.view.session, checkpoint)

    def publish_progress(self) -> None:
        self._refresh_progress()
        self._services.events.publish(self.view.session, "progress", summary=self.summary())

    def _refresh_progress(self) -> None:
        self.view.progress = min(self._progress(self.view), 1.0)

    def _publish(self, kind: str, **fields: object) -> None:
        self.save_view()
        if self._exchange and kind == "state":
            self._exchange.notify()
        self._services.events.publish(self.view.session, kind, summary=self.summary(), **fields)


def forget_assessment(view: Session) -> None:
    found = view.comparison
    assert found
    found.trained, found.training, found.basic_runs, found.assessment = 0.0, Effort(), None, None
    view.verdict = ""
