"""One stretch of a tuning session: from its checkpoint until it ends or is interrupted."""

import time
from collections.abc import Sequence

import anyio

from paretune.daemon.analysis.results import describe
from paretune.daemon.analysis.testing import run_tests
from paretune.daemon.search import tuning
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.service.evaluator import SessionEvaluator
from paretune.daemon.service.record import Record
from paretune.daemon.service.setup import Setup

_TICK = 0.5
_TICK_COST_SHARE = 0.02  # of the daemon's time, at most
_DISPUTES_SHOWN = 3


class Tuning:
    def __init__(self, record: Record, setup: Setup, evaluator: SessionEvaluator) -> None:
        self._record, self._setup, self._evaluator = record, setup, evaluator
        self._confirmed: Front | None = None

    async def run(self, checkpoint: bytes | None) -> str:
        """Search, confirm and test. After a restart the cache makes steps already taken free."""
        view, evaluator = self._record.view, self._evaluator
        extended = view.phase == "done"
        self._strategy = tuning.STRATEGIES[view.strategy](evaluator, view.seed, checkpoint)
        if checkpoint:
            await evaluator.recall()
        tested: Sequence[Case] = ()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                self._record.enter("search")
                reason = await tuning.search(self._strategy, evaluator, extended=extended)
                self._record.enter("confirm")
                self._confirmed = await tuning.confirm(self._strategy, evaluator)
                if evaluator.evidence.has_success and evaluator.problem.test_count:
                    self._record.enter("test")
                    tested = await run_tests(evaluator, self._confirmed)
                await evaluator.drain()
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report(tested, intervals=True)
        if not evaluator.evidence.has_success:
            raise evaluator.watchdog.failure()
        return reason

    async def _keep_reporting(self) -> None:
        view, reported, pause = self._record.view, (0, 0), _TICK
        while True:
            await anyio.sleep(pause)
            start = time.process_time()
            self._note_spending()
            if reported != (reported := (view.spent.runs, view.spent.cached)):
                self._report((), intervals=False)
            self._record.publish_progress()
            pause = max(_TICK, (time.process_time() - start) / _TICK_COST_SHARE)

    def _note_spending(self) -> None:
        view, evaluator = self._record.view, self._evaluator
        view.running = evaluator.running
        view.configurations = max(view.configurations, len(evaluator.evidence.outcomes))
        self._record.spend_wall_time(evaluator.wall_time)

    def _report(self, tested: Sequence[Case], *, intervals: bool) -> None:
        evidence = self._evaluator.evidence
        # Until something succeeds, every cost would be a penalty and none a measurement.
        front = Front([], [])
        if evidence.has_success:
            front = self._confirmed or self._strategy.front()
        results = describe(
            evidence,
            self._setup.problem,
            front,
            list(tested),
            self._setup.driver.arguments,
            intervals=intervals,
        )
        self._record.show(results, [*self._disputes(), *results.notices])
        self._record.save(self._strategy.save())

    def _disputes(self) -> list[str]:
        jury = self._evaluator.evidence.jury
        if not jury.disputed:
            return []
        instances = self._setup.instances
        examples = "; ".join(
            f"{instances[instance].name}: {' or '.join(map(str, jury.answers(instance)))}"
            for instance in sorted(jury.disputed)[:_DISPUTES_SHOWN]
        )
        return [
            f"RUNS DISAGREE on the answer to {len(jury.disputed)} instance(s) ({examples}). "
            f"{len(jury.overruled())} configuration(s) were judged wrong and kept off the front. "
            "Known answers or a checker would settle it."
        ]
