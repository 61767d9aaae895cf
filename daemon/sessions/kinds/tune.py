"""One attempt of a tuning session: from its checkpoint until it ends or is interrupted."""

from collections.abc import Sequence

import anyio
import msgspec

from paretune.daemon.analysis.instance_costs import costs_by_instance
from paretune.daemon.analysis.results import describe
from paretune.daemon.analysis.test_phase import run_tests
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search import driver
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.sessions.kinds.base import SessionKind, known_strategy
from paretune.protocol.methods import CreateSession
from paretune.protocol.sessions import Session


class Tune(SessionKind):
    _confirmed: Front | None = None
    _paired: Front | None = None

    @classmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        name = request.strategy or scenario.search.strategy or driver.DEFAULT_STRATEGY
        view.strategy = known_strategy(name, driver.STRATEGIES)
        return scenario

    async def run(self, checkpoint: bytes | None) -> str:
        """Search, confirm and test. After a restart the cache makes steps already taken free."""
        view, evaluator = self._record.view, self._evaluator
        extended = view.phase == "done"
        self._strategy = driver.STRATEGIES[view.strategy](evaluator, view.seed, checkpoint)
        if checkpoint:
            await evaluator.recall()
        tested: Sequence[Case] = ()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                self._record.enter("search")
                reason = await driver.search(self._strategy, evaluator, extended=extended)
                self._record.enter("confirm")
                self._confirmed = await driver.confirm(self._strategy, evaluator)
                if evaluator.history.has_success and evaluator.problem.test_count:
                    self._record.enter("test")
                    tested = await run_tests(evaluator, self._confirmed)
                await evaluator.drain()
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report(tested, intervals=True)
        if not evaluator.history.has_success:
            raise evaluator.health.watchdog.failure()
        return reason

    def _report_progress(self) -> None:
        self._report((), intervals=False)

    def _report(self, tested: Sequence[Case], *, intervals: bool) -> None:
        history = self._evaluator.history
        # Until something succeeds, every cost would be a penalty and none a measurement.
        front = Front([], [])
        if history.has_success:
            front = self._confirmed or self._strategy.front()
        results = describe(
            history,
            self._bound.problem,
            front,
            list(tested),
            self._bound.runner.arguments,
            intervals=intervals,
        )
        self._record.show(results, [*self._wrong_answers(), *results.notices])
        self._record.save(self._strategy.save())
        if results.default:
            members = [self._bound.space.config(point.config) for point in results.front]
            if intervals or Front(members, front.cases) != self._paired:
                self._save_pairs(Front(members, list(front.cases)), tested)

    def _save_pairs(self, front: Front, tested: Sequence[Case]) -> None:
        """From the run history, which also holds runs that other sessions paid for."""
        pairs = costs_by_instance(self._evaluator.history, self._bound.problem, *front, tested)
        session, self._paired = self._record.view.session, front
        self._services.sessions.save_part(session, "pairs", msgspec.json.encode(pairs))
