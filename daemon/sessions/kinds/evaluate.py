"""One attempt of an evaluation: given configurations and the default take turns on fresh cases."""

from math import ceil, inf
from random import Random

import anyio

from paretune.daemon.analysis.candidates import describe_candidates
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search import budget
from paretune.daemon.search.batch import run_all, taking_turns
from paretune.daemon.search.problem import HELD_OUT, Case, Front
from paretune.daemon.search.validation import cases_of
from paretune.daemon.sessions.kinds.base import SessionKind
from paretune.daemon.space import Config, Space
from paretune.protocol.durations import duration
from paretune.protocol.methods import CreateSession
from paretune.protocol.sessions import Budget, Session

_USUAL_RUNS = 10  # of each configuration, at least, where the number of seeds is not given
_SEED_BLOCKS = 10**6  # of HELD_OUT repeats each, from which the session's seed chooses one


class Evaluate(SessionKind):
    """Its budget is the number of runs in its plan. Control runs come on top."""

    reuses_runs = False

    @classmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        assert request.evaluation
        instances, count = len(scenario.train), len(_entrants(scenario, Space(scenario.space)))
        is_exact = scenario.target.deterministic and not any(
            goal.is_measured and not scenario.target.simulated for goal in scenario.objectives
        )
        seeds = request.evaluation.seeds or (1 if is_exact else ceil(_USUAL_RUNS / instances))
        runs = count * instances * seeds
        view.strategy, view.phase, view.budget = (
            "given configurations",
            "confirm",
            Budget(runs=runs),
        )
        seconds = runs * scenario.target.cutoff * scenario.target.most_cpu_per_second
        view.test_plan = (
            f"Those are configurations ({count}, with the default) times instances ({instances:,}) "
            f"times seeds ({seeds:,}). That takes at most {duration(seconds)} of target time."
        )
        return scenario

    @classmethod
    def extend(cls, view: Session, more: Budget) -> None:
        view.budget = Budget(runs=budget.extend(view.budget, view.spent, more).runs)

    async def run(self, checkpoint: bytes | None) -> str:
        evaluator, view = self._evaluator, self._record.view
        self._configs = configs = _entrants(self._bound.scenario, self._bound.space)
        instances = list(range(evaluator.problem.train_count))
        Random(view.seed).shuffle(instances)  # so that one that is stopped has a fair sample
        # Beyond the repeats on which a tuning session chose among its finalists.
        first_repeat = HELD_OUT * (2 + view.seed % _SEED_BLOCKS)
        self._cases = cases_of(instances, first_repeat, (view.budget.runs or 0) // len(configs))
        self._record.enter("confirm")
        runs = (
            run
            for turn, case in enumerate(self._cases)
            for run in taking_turns(evaluator, configs, case, turn)
        )
        is_final = False
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                with evaluator.budget.stopping_at(inf):
                    await run_all(evaluator, runs)
                await evaluator.drain()
                is_final = True
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report(is_final)
        if not evaluator.history.has_success:
            raise evaluator.health.nothing_succeeded()
        return "all runs are made"

    def _report_progress(self) -> None:
        self._report(False)

    def _report(self, is_final: bool) -> None:
        history, view, bound = self._evaluator.history, self._record.view, self._bound
        cases = [case for case in self._cases if self._all_have_run(case)]
        if cases and history.has_success and (is_final or not view.validated):
            named = {
                each.name: bound.space.config(each.config) for each in bound.scenario.candidates
            }
            results = describe_candidates(
                history, bound.problem, named, cases, bound.runner.arguments, is_final=is_final
            )
            view.validated = is_final
            self._record.show(results, [*self._wrong_answers(), *results.notices])
            self._save_pairs(Front(self._configs[1:], cases), (), is_final=is_final)
        self._record.save_view()

    def _all_have_run(self, case: Case) -> bool:
        return all(self._evaluator.history.has_run(config, case) for config in self._configs)


def _entrants(scenario: Scenario, space: Space) -> list[Config]:
    given = (space.config(each.config) for each in scenario.candidates)
    return list(dict.fromkeys([space.default, *given]))
