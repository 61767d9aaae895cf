"""What tells the kinds of session apart, and what an attempt does in all: keep reporting."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

import anyio
import msgspec

from paretune.daemon.analysis.instance_costs import costs_by_instance
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.evaluator import SessionEvaluator
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search import budget
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.wrong_answers import overruled_answers, wrong_answer_warnings
from paretune.daemon.store.runs import Overruled
from paretune.protocol.methods import CreateSession
from paretune.protocol.sessions import Budget, Session

_TICK = 0.5
_TICK_COST_SHARE = 0.02  # of the daemon's time, at most


def known_strategy(name: str, known: Collection[str]) -> str:
    if name not in known:
        raise InputError(f"unknown strategy {name!r}; choose from {', '.join(known)}")
    return name


class SessionKind(ABC):
    """An instance is one attempt. The class methods serve a session also between attempts."""

    reuses_runs: ClassVar[bool] = True  # of other sessions, which control runs must check first

    def __init__(
        self,
        services: Services,
        record: SessionRecord,
        bound: BoundScenario,
        session_runs: SessionRuns,
        evaluator: SessionEvaluator,
    ) -> None:
        self._services, self._record, self._bound = services, record, bound
        self._session_runs, self._evaluator = session_runs, evaluator
        self._overruled: Overruled | None = None

    @classmethod
    @abstractmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        """Complete a new session's view and return the scenario to keep, or raise InputError."""

    @classmethod
    async def prepare(
        cls, services: Services, record: SessionRecord, scenario: Scenario
    ) -> Scenario:
        """The scenario for one attempt."""
        return scenario

    @classmethod
    def extend(cls, view: Session, more: Budget) -> None:
        view.budget = budget.extend(view.budget, view.spent, more)

    @classmethod
    def must_replan(cls, view: Session) -> bool:
        """Whether more budget takes a new attempt, as the present one would not use it."""
        return view.phase != "search"

    @classmethod
    def progress(cls, view: Session) -> float:
        spent = view.spent
        return budget.share(view.budget, spent.target_time, spent.runs, spent.wall_time)

    @abstractmethod
    async def run(self, checkpoint: bytes | None) -> str:
        """Returns why the session ended."""

    @abstractmethod
    def _report_progress(self) -> None:
        """Called now and then while runs end."""

    async def _keep_reporting(self) -> None:
        view, reported, pause = self._record.view, (0, 0), _TICK
        while True:
            await anyio.sleep(pause)
            start = time.process_time()
            self._note_spending()
            if reported != (reported := (view.spent.runs, view.spent.cached)):
                self._report_progress()
            self._record.publish_progress()
            pause = max(_TICK, (time.process_time() - start) / _TICK_COST_SHARE)

    def _note_spending(self) -> None:
        view, evaluator = self._record.view, self._evaluator
        view.running = evaluator.budget.running
        view.configurations = max(view.configurations, len(evaluator.history.outcomes))
        self._record.spend_wall_time(evaluator.budget.wall_time)

    def _save_pairs(self, front: Front, tested: Sequence[Case], *, is_final: bool) -> None:
        history, problem = self._evaluator.history, self._bound.problem
        pairs = costs_by_instance(history, problem, *front, tested, is_final=is_final)
        session = self._record.view.session
        self._services.sessions.save_part(session, "pairs", msgspec.json.encode(pairs))

    def _wrong_answers(self) -> list[str]:
        """The warnings. It also stores which answers are overruled, for logs and exports."""
        history = self._evaluator.history
        overruled = overruled_answers(history, self._session_runs.instance_ids)
        if overruled != self._overruled:
            self._overruled = overruled
            self._services.sessions.save_overruled(self._record.view.session, overruled)
        return wrong_answer_warnings(history, self._bound)
