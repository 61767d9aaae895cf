"""One attempt of a learning session: features, training runs, cross-validation, the map, tests.

A scenario with no target has imported runs in place of all its own.
"""

import time
from collections.abc import Mapping
from functools import partial

import anyio
import msgspec
import numpy as np
from msgspec.structs import replace

from paretune.daemon.arrays import Floats
from paretune.daemon.evaluation.giving_up import SessionFailed
from paretune.daemon.evaluation.imported import imported_outcomes
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.features import with_feature_source
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.maps.portfolio import PortfolioMap
from paretune.daemon.per_instance.model import LearnedModel
from paretune.daemon.per_instance.pmlp.cross_validation import (
    CrossValidation,
    HeldOutChoice,
    summary_of,
)
from paretune.daemon.per_instance.pmlp.data import (
    STRATEGIES,
    Described,
    TrainingData,
    weight_vector,
)
from paretune.daemon.per_instance.pmlp.fitter import Fitter
from paretune.daemon.per_instance.pmlp.imported import ImportedData, imported_data
from paretune.daemon.per_instance.pmlp.learner import (
    FEW_CHOICES,
    MANY_CHOICES,
    TRAINING_SHARE,
    Learner,
    starts_of,
)
from paretune.daemon.per_instance.pmlp.policy_evaluation import (
    PolicyCase,
    PolicyDecision,
    PolicyRuns,
    choose_policy,
    verdict_for,
)
from paretune.daemon.per_instance.recommend import Query, Recommender
from paretune.daemon.per_instance.scaling import fit_scaling
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.learn import checked_weights
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.sessions.features import (
    LEAST_INSTANCES,
    instance_groups,
    session_features,
    tabled_features,
)
from paretune.daemon.sessions.kinds.base import SessionKind, known_strategy
from paretune.daemon.space import Config, Space
from paretune.daemon.space.constraints import constrained
from paretune.daemon.store.imports import imported_tables
from paretune.protocol.learning import POLICIES, Learning, TestedInstance, TestRun
from paretune.protocol.methods import CreateSession
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Budget, Session

_FIT_WALL_SHARE, _TEST_WALL_SHARE = 0.15, 0.2  # kept back of a budget of wall time
_TESTS_SHOWN = 100


class _State(msgspec.Struct):
    """A cross-validation holds for the budget under which it was made."""

    budget: Budget
    cross_validation: CrossValidation | None = msgspec.field(default=None, name="examination")
    version: int = 1


def for_learning(scenario: Scenario, weights: Mapping[str, float]) -> Scenario:
    """The scenario as a learning session keeps it, or an InputError before any run is made."""
    if len({instance.name for instance in scenario.train}) < LEAST_INSTANCES:
        cause = f"learning needs at least {LEAST_INSTANCES} training instances; try `paretune run`"
        raise InputError(cause, scenario.source)
    scenario = with_feature_source(scenario)
    if scenario.features:
        tabled_features(scenario)
    weights = checked_weights(weights or scenario.learn.weights, scenario.objectives)
    space = constrained(scenario.space, scenario.learn.constraints)
    Grid.of(Space(space))
    return replace(scenario, space=space, learn=replace(scenario.learn, weights=weights))


def _read_imports(
    tables: list[bytes], problem: Problem, instances: list[str], grid: Grid | None
) -> ImportedData:
    """For a compute worker."""
    return imported_data(imported_outcomes(tables, problem, instances), problem, grid)


class Learn(SessionKind):
    @classmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        if any(goal.limit is not None for goal in scenario.objectives):
            raise InputError("`learn` cannot keep an objective's limit", scenario.source)
        view.strategy = known_strategy(request.strategy or next(iter(STRATEGIES)), STRATEGIES)
        return scenario

    @classmethod
    def must_replan(cls, view: Session) -> bool:
        return True  # it divides its budget between training and policy evaluation

    async def run(self, checkpoint: bytes | None) -> str:
        view = self._record.view
        self._state = _State(view.budget)
        if checkpoint:
            self._state = msgspec.json.decode(checkpoint, type=_State)
        self._found = view.learning = view.learning or Learning(
            weights=self._bound.scenario.learn.weights
        )
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                kept = _FIT_WALL_SHARE + _TEST_WALL_SHARE * bool(self._bound.scenario.test)
                with self._evaluator.budget.keeping_wall_time(kept):
                    reason = await self._learn()
                await self._evaluator.drain()
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report_progress()
        return reason

    def _report_progress(self) -> None:
        self._record.save(msgspec.json.encode(self._state))

    async def _learn(self) -> str:
        record, bound, evaluator = self._record, self._bound, self._evaluator
        features = None
        with anyio.move_on_after(evaluator.budget.wall_time_left):
            features = await session_features(self._services, record, bound, evaluator)
        if features is None:
            raise SessionFailed(
                "The wall time ended while features were computed. Resume with more."
            )
        self._features, self._found.extraction = features, features.extraction
        training = features.matrix()[: bound.problem.train_count]
        self._scaling = await anyio.to_thread.run_sync(fit_scaling, training)
        self._groups = await instance_groups(self._services, bound)
        self._fitter = Fitter(evaluator, record.view.seed, partial(record.enter, "fit"))
        if bound.scenario.target.is_external:
            await self._learn_from_table()
            return "the imported runs are learnt"
        more_is_left = await self._learn_by_runs(self._described(training))
        return "the budget is spent" if more_is_left else "nothing new is left to try"

    def _described(self, features: Floats) -> Described:
        return Described.of(self._scaling(features), self._record.view.seed, self._groups)

    async def _learn_by_runs(self, described: Described) -> bool:
        record, view, history = self._record, self._record.view, self._evaluator.history
        learner = await self._learner(described)
        if self._state.cross_validation is None or self._state.budget != view.budget:
            record.enter("search")
            choices = FEW_CHOICES if await learner.train(TRAINING_SHARE) else MANY_CHOICES
            data = await learner.training_data()
            folds = await self._fitter.cross_validate(data, choices)
            self._state = _State(view.budget, summary_of(data, folds))
            self._report_progress()
        assert self._state.cross_validation
        record.enter("confirm")
        held_out = await learner.run_held_out(self._state.cross_validation.choices)
        if self._evaluator.budget.progress < 1:
            record.enter("search")
        more_is_left = await learner.train(1.0)
        self._forget_test()
        model = await self._conclude(
            await learner.training_data(), PolicyRuns.of(history, held_out)
        )
        if self._bound.scenario.test:
            data = await self._test_by_runs(learner, model)
            if data.grid.excluded - set(model.excluded):
                record.notice(
                    "The test met wrong answers, so the model is fitted again without the "
                    "configurations that gave them. The test's figures are from before that."
                )
                self._found.fitted = None
                await self._conclude(data, PolicyRuns.of(history, held_out))
        return more_is_left

    async def _learner(self, described: Described) -> Learner:
        view, problem, runs = self._record.view, self._bound.problem, None
        grid = Grid.of(problem.space, starts_of(problem))
        if view.strategy != "paper":  # it learns from its own uniform runs alone
            await self._evaluator.recall()
            if imported := await self._imported(grid):
                grid = imported.grid
                runs = imported.runs.where(imported.runs.instances < problem.train_count)
                self._record.notice(
                    f"Imported runs train the model ({len(runs.instances):,}), "
                    "and count in no result."
                )
        weights = self._found.weights
        return Learner(self._evaluator, grid, described, weights, view.seed, view.strategy, runs)

    async def _imported(self, grid: Grid | None) -> ImportedData | None:
        bound, session = self._bound, self._record.view.session
        tables = await imported_tables(self._services.database, bound.scenario.source, session)
        if not tables:
            return None
        self._record.enter("fit", "reading the imported runs")
        names = [instance.name for instance in bound.instances]
        return await self._evaluator.run_in_worker(
            _read_imports, tables, bound.problem, names, grid
        )

    async def _learn_from_table(self) -> None:
        problem, fitter, view = self._bound.problem, self._fitter, self._record.view
        imported = await self._imported(None)
        runs = imported and imported.runs.where(imported.runs.instances < problem.train_count)
        if not (imported and runs and runs.solved.any()):
            raise SessionFailed(
                "The scenario has no target, and no imported run is a success on a training "
                "instance. Add runs with `paretune import`."
            )
        view.configurations = len(np.unique(runs.codes, axis=0))
        self._record.notice(
            f"It learns from {len(runs.instances):,} imported runs, and makes none."
        )
        described = self._described(self._features.matrix())
        weights = weight_vector(problem, self._found.weights)
        strategy = "paper" if view.strategy == "paper" else "uniform"  # nothing steered these runs
        data = TrainingData.of(problem, imported.grid, described, runs, weights, strategy)
        folds = await fitter.cross_validate(data, MANY_CHOICES)
        self._state = _State(view.budget, summary_of(data, folds))
        costs = [await fitter.costs_in_table(data, runs, fold.choices) for fold in folds]
        self._forget_test()
        self._found.validation = None
        model = await self._conclude(data, PolicyRuns.of_table(list(filter(None, costs))))
        if self._bound.scenario.test:
            codes = data.grid.codes_of_all(await self._test_choices(model)).tolist()
            choices = [
                HeldOutChoice(position, choice, model.single)
                for position, choice in enumerate(codes, problem.train_count)
            ]
            tested = await fitter.costs_in_table(data, imported.runs, choices)
            self._found.test = (await self._decision(data, tested)).comparison
            self._publish()

    def _forget_test(self) -> None:
        self._found.test, self._found.test_overhead, self._found.tested = None, None, []

    async def _decision(self, data: TrainingData, runs: PolicyRuns | None) -> PolicyDecision:
        return await anyio.to_thread.run_sync(
            choose_policy, self._bound.problem, data.labelling, runs, self._groups
        )

    async def _conclude(self, data: TrainingData, held_out: PolicyRuns | None) -> LearnedModel:
        found, space = self._found, self._bound.space
        if (fitted := await self._fitter.fit(data)) is None:
            raise self._evaluator.health.nothing_succeeded()
        if self._fitter.was_cut:
            self._record.notice("The wall time cut fitting short, so some runs went unused.")
        # A small extension of the budget cannot pay for a new evaluation, so the old one stands.
        if not found.validation or (held_out and 2 * len(held_out.cases) >= found.validation.runs):
            found.validation, found.policy, found.fallback = await self._decision(data, held_out)
        performance = fitted.performance
        model = LearnedModel(
            scenario=replace(
                self._bound.scenario, space=data.grid.spec, train=(), test=(), notes=()
            ),
            values=[list(each) for each in data.grid.values],
            excluded=sorted(data.grid.excluded),
            feature_names=self._features.names,
            scaling=self._scaling,
            svr=None if isinstance(performance, PortfolioMap) else performance,
            portfolio=performance if isinstance(performance, PortfolioMap) else None,
            unit=fitted.unit,
            sign=data.labelling.sign,
            policy=found.policy or found.fallback,
            fallback=found.fallback,
            single=fitted.single.tolist(),
        )
        self._services.sessions.save_part(self._record.view.session, "model", model.encode())
        assert self._state.cross_validation
        found.fitted, found.accuracy = time.time(), self._state.cross_validation.accuracy
        found.hyperparameters = fitted.hyperparameters
        found.support_vectors = len(model.svr.alphas) if model.svr else 0
        found.members = len(model.portfolio.members) if model.portfolio else 0
        single = data.grid.configs(fitted.single[None])[0]
        found.single, found.single_changes = space.values(single), space.changes(single)
        self._publish()
        return model

    async def _test_choices(self, model: LearnedModel) -> list[Config]:
        """The model's own choices are tested, also where recommendations do not follow them."""
        self._record.enter("test")
        bound, first = self._bound, self._bound.problem.train_count
        recommender = await anyio.to_thread.run_sync(Recommender, replace(model, policy="model"))
        features = self._features.matrix()[first:]
        answers = await recommender.recommend(bound.scenario.test, features, Query())
        overhead = sum(self._features.seconds[first:]) + sum(a.search_seconds for a in answers)
        self._found.test_overhead = overhead / len(answers)
        return [bound.space.config(answer.config) for answer in answers]

    async def _test_by_runs(self, learner: Learner, model: LearnedModel) -> TrainingData:
        """Returns what is known after it."""
        found, space = self._found, self._bound.space
        fallbacks = space.config(found.single), space.default
        choices = enumerate(await self._test_choices(model), self._bound.problem.train_count)
        cases = await learner.run_policies(
            [PolicyCase(Case(position), (choice, *fallbacks)) for position, choice in choices]
        )
        data, runs = await learner.training_data(), PolicyRuns.of(self._evaluator.history, cases)
        found.test = (await self._decision(data, runs)).comparison
        found.tested = [await self._tested(each) for each in cases[:_TESTS_SHOWN]]
        self._publish()
        return data

    async def _tested(self, policy_case: PolicyCase) -> TestedInstance:
        runs = {}
        for policy, config in zip(POLICIES, policy_case.configs, strict=True):
            key = self._session_runs.key(config, policy_case.case)
            run = (await self._session_runs.cache.runs_of(key.config))[key]
            runs[str(policy)] = TestRun(RunStatus(run.status), run.metrics)
        instance = self._bound.instances[policy_case.case.instance]
        return TestedInstance(instance.as_listed, runs)

    def _publish(self) -> None:
        view, found = self._record.view, self._found
        view.verdict = verdict_for(found)
        view.best = getattr(found.validation, found.policy or "").costs if found.validation else {}
        view.warnings = self._wrong_answers()
        self._record.save_view()
        self._record.publish_progress()
