"""One attempt of a tuning session: from its checkpoint until it ends or is interrupted."""

import anyio
import msgspec

from paretune.daemon.analysis.results import describe
from paretune.daemon.evaluation.bound_scenario import problem_of
from paretune.daemon.evaluation.imported import imported_for_search
from paretune.daemon.runner.compute_pool import run_in_worker
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search import driver
from paretune.daemon.search.guided import Guided
from paretune.daemon.search.problem import Front
from paretune.daemon.search.testing import passes_of_test
from paretune.daemon.sessions.kinds.base import SessionKind, known_strategy
from paretune.daemon.sessions.kinds.determinism import check_determinism
from paretune.daemon.sessions.memory import remember, with_memories
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.space import Space
from paretune.daemon.store.imports import imported_tables
from paretune.protocol.durations import duration
from paretune.protocol.methods import CreateSession
from paretune.protocol.scenarios import NO_CUTOFF
from paretune.protocol.sessions import Budget, Phase, Session


class Tune(SessionKind):
    _paired: Front | None = None

    @classmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        name = request.strategy or scenario.search.strategy or driver.DEFAULT_STRATEGY
        view.strategy = known_strategy(name, driver.STRATEGIES)
        view.test_plan = plan_of_test(scenario, view.budget)
        return scenario

    @classmethod
    async def prepare(
        cls, services: Services, record: SessionRecord, scenario: Scenario
    ) -> Scenario:
        if driver.STRATEGIES[record.view.strategy] is Guided:
            scenario = await with_memories(services.sessions, record.view.session, scenario)
        if numbers := [each.name for each in scenario.search.priors.sessions]:
            which = f"session{'s' * (len(numbers) > 1)} {', '.join(reversed(numbers))}"
            record.notice(f"The search starts from what {which} found on other instances.")
        return scenario

    async def run(self, checkpoint: bytes | None) -> str:
        view, evaluator = self._record.view, self._evaluator
        saved = await self._services.sessions.part(view.session, "validation")
        validation = msgspec.json.decode(saved, type=driver.Validation) if saved else None
        await self._take_in_imported_runs()
        self._strategy = driver.STRATEGIES[view.strategy](evaluator, view.seed, checkpoint)
        self._tuner = tuner = driver.Tuner(evaluator, self._strategy, view.seed, validation)
        if checkpoint:
            await evaluator.recall()
        findings = None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                if self._bound.scenario.assumes_determinism:
                    sessions = self._services.sessions
                    await check_determinism(evaluator, sessions, view.session, view.seed)
                found = await tuner.tune(self._enter)
                if (
                    evaluator.history.has_success
                    and evaluator.problem.test_count
                    and found.front.members
                ):
                    found = await tuner.test(found, self._enter)
                await evaluator.drain()
                findings = found
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report(findings)
        if not evaluator.history.has_success:
            raise evaluator.health.nothing_succeeded()
        assert tuner.validation
        if effects := tuner.validation.effects:
            remember(self._services.sessions, view, self._bound.scenario, evaluator, effects)
        return tuner.validation.reason

    async def _take_in_imported_runs(self) -> None:
        evaluator, bound, view = self._evaluator, self._bound, self._record.view
        tables = await imported_tables(self._services.database, bound.scenario.source, view.session)
        if not tables:
            return
        names, seed = [instance.name for instance in bound.instances], view.seed
        evaluator.history.imported = imported = await run_in_worker(
            imported_for_search, tables, bound.problem, names, seed
        )
        self._record.notice(
            f"Imported runs steer the search ({imported.count:,}), and count in no result."
            if imported.count
            else "No imported run is a success within this space, on a training instance."
        )

    def _enter(self, phase: Phase) -> None:
        self._note_spending()
        self._save()
        self._record.enter(phase)

    def _save(self) -> None:
        self._record.save(self._strategy.save())
        if validation := self._tuner.validation:
            stored = msgspec.json.encode(validation)
            self._services.sessions.save_part(self._record.view.session, "validation", stored)

    def _report_progress(self) -> None:
        self._report(None)

    def _report(self, findings: driver.Findings | None) -> None:
        """Without `findings` the front is provisional, and does not replace a validated one."""
        history, view = self._evaluator.history, self._record.view
        # Until something succeeds, every cost would be a penalty and none a measurement.
        if not history.has_success or (view.validated and not findings):
            self._save()
            return
        front, tested, *_ = shown = findings or driver.Findings(self._tuner.front())
        problem, arguments = self._bound.problem, self._bound.runner.arguments
        results = describe(history, problem, shown, arguments, is_final=bool(findings))
        view.validated = bool(findings)
        self._record.show(results, [*self._wrong_answers(), *results.notices])
        self._save()
        if results.default:
            members = [self._bound.space.config(point.config) for point in results.front]
            if findings or Front(members, front.cases) != self._paired:
                self._paired = Front(members, list(front.cases))
                self._save_pairs(self._paired, tested, is_final=bool(findings))


def plan_of_test(scenario: Scenario, budget: Budget) -> str:
    if not (count := len(scenario.test)):
        return ""
    first, most = (
        passes * count for passes in passes_of_test(problem_of(scenario, Space(scenario.space)))
    )
    members = 1 if len(scenario.objectives) == 1 else scenario.search.front_size
    entrants = "the best configuration" if members == 1 else f"each of up to {members} members"
    more = f" ({most} if a likely gain stays unclear)" * (most > first)
    seconds = most * (members + 1) * scenario.target.cutoff * scenario.target.most_cpu_per_second
    within = ", but within its wall time" * bool(budget.wall_time)
    time = f", at most {duration(seconds)} of target time" * (scenario.target.cutoff < NO_CUTOFF)
    return (
        f"The test comes on top of the budget{within}: {first} runs{more} for the default and "
        f"{entrants}{time}."
    )
