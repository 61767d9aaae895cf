"""A scenario bound to its submitter's Python and environment, and so ready to run."""

import dataclasses
from itertools import chain

import msgspec

from paretune.daemon.cache.keys import RunKeys
from paretune.daemon.evaluation.outcomes import Valuation, outcome_of, valuation
from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.runner.jobs import Execute
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search.answer_check import answers_agree
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config, Space
from paretune.daemon.store.runs import Failure, ListedRun, Purpose, StoredRun
from paretune.daemon.store.sessions import SessionSpec
from paretune.daemon.target.result import RunResult
from paretune.protocol.activity import ActiveRun
from paretune.protocol.runs import Run, RunStatus, Value


class BoundScenario:
    def __init__(self, spec: SessionSpec) -> None:
        self.scenario = scenario = spec.scenario
        self.space = Space(scenario.space)
        self.runner = scenario.target_runner(self.space)
        self.context = self.runner.context(spec.python, spec.env)
        self.instances = scenario.instances
        self.keys = RunKeys(scenario, self.space, self.runner, self.context, spec.env)
        self._reads_curves = any(objective.curve for objective in scenario.objectives)
        self.problem = problem_of(scenario, self.space)

    def is_test(self, position: int) -> bool:
        return position >= self.problem.train_count

    async def perform(
        self,
        execute: Execute,
        config: Config,
        case: Case,
        limit: float,
        rule: StopRule | None = None,
    ) -> RunResult:
        """One run, with its answer held against the known one."""
        instance = self.instances[case.instance]
        seed = self.keys.seed(case)
        result = await self.runner.perform(execute, config, instance, seed, limit, rule)
        if result.status is RunStatus.TIMEOUT and self._reads_curves:
            run, _ = stored_form(result, case, limit, 0, Purpose.SESSION)
            if self.outcome(config, case, run).costs:
                return msgspec.structs.replace(result, status=RunStatus.SUCCESS, cause="")
        if result.status is not RunStatus.SUCCESS or result.answer is None:
            return result
        known = instance.answer
        if known is None or answers_agree(result.answer, known, self.problem.answer_tolerance):
            return result
        cause = f"answered {result.answer}, but the known answer is {known}"
        return msgspec.structs.replace(result, status=RunStatus.WRONG, cause=cause)

    def outcome(self, config: Config, case: Case, run: StoredRun) -> Outcome:
        return outcome_of(run, self._problem_for(config), self.instances[case.instance].answer)

    def _problem_for(self, config: Config) -> Problem:
        problem, cutoff = self.problem, self.problem.cutoff_of(config)
        return problem if cutoff == problem.cutoff else dataclasses.replace(problem, cutoff=cutoff)

    def config_of(self, listed: ListedRun) -> Config:
        """Stored values lack the cutoff parameter, which follows from the run's limit."""
        return self.problem.stopped_at(self.space.config(listed.config), listed.run.time_limit)

    def values_of(self, listed: ListedRun) -> dict[str, Value]:
        if not self.problem.cutoff_parameter:
            return listed.config
        return self.space.values(self.config_of(listed))

    def describe(self, history: RunHistory, config: Config, case: Case, limit: float) -> ActiveRun:
        defaults = history.of(self.space.default)
        alike = (run for each, run in defaults.items() if each.instance == case.instance)
        curve = next(
            filter(
                None,
                (run.curve for run in chain([defaults[case]] if case in defaults else [], alike)),
            ),
            None,
        )
        return ActiveRun(
            instance=self.instances[case.instance].as_listed,
            test=self.is_test(case.instance),
            limit=limit,
            changes=self.space.changes(config),
            default_curve=curve.points() if curve else [],
        )

    def valuation(self, listed: ListedRun) -> Valuation:
        """Its metrics, with the objectives that are read from its curve."""
        run, known = listed.run, self.instances[listed.position].answer
        name = self.problem.cutoff_parameter
        problem = self._problem_for(self.config_of(listed)) if name else self.problem
        if not (found := valuation(run, problem, known) if self._reads_curves or name else None):
            return Valuation(run.metrics)
        goals = (goal.name for goal in problem.objectives if goal.curve or goal.name == name)
        read = {name: found.values[name] for name in goals if name in found.values}
        return found._replace(values=run.metrics | read)

    def report(self, listed: ListedRun) -> Run:
        run, instance = listed.run, self.instances[listed.position]
        config, found = self.config_of(listed), self.valuation(listed)
        failure = msgspec.structs.replace(
            listed.failure, cause=found.lacking or listed.failure.cause
        )
        return Run(
            run=listed.id,
            status=RunStatus(run.status),
            config=self.values_of(listed),
            changes=self.space.changes(config),
            instance=instance.name,
            seed=listed.seed,
            test=self.is_test(listed.position),
            control=run.purpose == Purpose.CONTROL,
            runtime=run.runtime,
            metrics=found.values,
            stopped=bool(run.stopped),
            curve=run.curve.points() if run.curve else [],
            answer=run.answer,
            command=self.runner.command_line(
                config, instance, listed.seed, run.time_limit, keep_files=bool(listed.failure.files)
            ),
            folder=self.context.folder,
            **msgspec.structs.asdict(failure),
        )

    def report_result(self, config: Config, case: Case, limit: float, result: RunResult) -> Run:
        """Of a run that is not stored, and so has no number."""
        run, output = stored_form(result, case, limit, 0, Purpose.SESSION)
        values = self.space.values(config)
        return self.report(ListedRun(0, values, case.instance, self.keys.seed(case), output, run))


def problem_of(scenario: Scenario, space: Space) -> Problem:
    return Problem(
        space=space,
        objectives=scenario.objectives,
        cutoff=scenario.target.cutoff,
        train_count=len(scenario.train),
        test_count=len(scenario.test),
        deterministic=scenario.target.deterministic,
        answer_tolerance=scenario.target.answer_tolerance,
        options=scenario.search,
        simulated=scenario.target.simulated,
        clock=scenario.target.clock,
        cores=scenario.target.run_cores,
        cutoff_parameter=scenario.target.cutoff_parameter,
    )


def stored_form(
    result: RunResult, case: Case, limit: float, session: int, purpose: Purpose
) -> tuple[StoredRun, Failure]:
    status, metrics = result.status.value, msgspec.json.encode(result.metrics)
    run = StoredRun(
        case.repeat,
        result.limit or limit,
        status,
        result.runtime,
        metrics,
        result.answer,
        session,
        purpose,
        result.curve.encoded if result.curve else None,
        result.stopped,
        result.anytime,
    )
    return run, Failure(result.cause, result.stdout, result.stderr, result.files)
