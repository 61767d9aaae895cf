"""One attempt of a learning session: features, training runs, cross-validation, the map, tests."""

import os
import time
from collections.abc import Mapping

import anyio
import msgspec
import numpy as np
from msgspec.structs import replace

from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.evaluation.giving_up import SessionFailed
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.features import with_feature_source
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.model import LearnedModel
from paretune.daemon.per_instance.pmlp.learner import STRATEGIES, TRAINING_SHARE, Learner
from paretune.daemon.per_instance.pmlp.policy_evaluation import (
    CrossValidation,
    PolicyCase,
    verdict_for,
)
from paretune.daemon.per_instance.recommend import Query, Recommender
from paretune.daemon.per_instance.scaling import Scaling, fit_scaling
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.learn import checked_weights
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.features import Features, session_features, tabled_features
from paretune.daemon.sessions.kinds.base import SessionKind, known_strategy
from paretune.daemon.space import Space
from paretune.daemon.space.constraints import constrained
from paretune.protocol.learning import POLICIES, Learning, TestedInstance, TestRun
from paretune.protocol.methods import CreateSession
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Budget, Session

_LEAST_INSTANCES = 4  # one for each fold
_FIT_WALL_SHARE, _TEST_WALL_SHARE = 0.15, 0.2  # kept back of a budget of wall time
_TESTS_SHOWN = 100


class _State(msgspec.Struct):
    """A cross-validation holds for the budget under which it was made."""

    budget: Budget
    cross_validation: CrossValidation | None = msgspec.field(default=None, name="examination")
    version: int = 1


def for_learning(scenario: Scenario, weights: Mapping[str, float]) -> Scenario:
    """The scenario as a learning session keeps it, or an InputError before any run is made."""
    if len({instance.name for instance in scenario.train}) < _LEAST_INSTANCES:
        cause = f"learning needs at least {_LEAST_INSTANCES} training instances; try `paretune run`"
        raise InputError(cause, scenario.source)
    scenario = with_feature_source(scenario)
    if scenario.features:
        tabled_features(scenario)
    weights = checked_weights(weights or scenario.learn.weights, scenario.objectives)
    space = constrained(scenario.space, scenario.learn.constraints)
    Grid.of(Space(space))
    return replace(scenario, space=space, learn=replace(scenario.learn, weights=weights))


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
                    more_is_left = await self._learn()
                await self._evaluator.drain()
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report_progress()
        return "the budget is spent" if more_is_left else "nothing new is left to try"

    def _report_progress(self) -> None:
        self._record.save(msgspec.json.encode(self._state))

    async def _learn(self) -> bool:
        record, bound, evaluator = self._record, self._bound, self._evaluator
        view, problem = record.view, bound.problem
        features = None
        with anyio.move_on_after(evaluator.budget.wall_time_left):
            features = await session_features(self._services, record, bound)
        if features is None:
            raise SessionFailed(
                "The wall time ended while features were computed. Resume with more."
            )
        self._found.extraction = features.extraction
        training = features.matrix()[: problem.train_count]
        scaling = await anyio.to_thread.run_sync(fit_scaling, training)
        self._learner = learner = Learner(
            evaluator,
            Grid.of(bound.space, problem.initial_configs()),
            scaling(training),
            self._found.weights,
            view.seed,
            view.strategy,
            await self._instance_groups(),
        )
        await evaluator.recall()
        if self._state.cross_validation is None or self._state.budget != view.budget:
            record.enter("search")
            await learner.train(TRAINING_SHARE)
            record.enter("fit")
            self._state = _State(view.budget, await learner.cross_validate())
            self._report_progress()
        assert self._state.cross_validation
        record.enter("confirm")
        policy_cases = await learner.run_held_out(self._state.cross_validation)
        if evaluator.budget.progress < 1:
            record.enter("search")
        more_is_left = await learner.train(1.0)
        record.enter("fit")
        found, inputs = self._found, (self._state.cross_validation, policy_cases, features, scaling)
        found.test, found.test_overhead, found.tested = None, None, []
        model = await self._conclude(*inputs)
        if problem.test_count:
            record.enter("test")
            await self._test(model, features)
            if set((await learner.training_data()).grid.excluded) - set(model.excluded):
                record.notice(
                    "The test met wrong answers, so the model is fitted again without the "
                    "configurations that gave them. The test's figures are from before that."
                )
                found.fitted = None
                await self._conclude(*inputs)
        return more_is_left

    async def _instance_groups(self) -> Codes:
        """Equal numbers for training instances with the same content, or else the same name."""
        bound, train = self._bound, self._bound.scenario.train
        files = await anyio.to_thread.run_sync(
            lambda: [
                list(filter(os.path.isfile, bound.keys.instance_files(each))) for each in train
            ]
        )
        digests = await digest_files(self._services.database, {p for paths in files for p in paths})
        names = [each.name for each in train]
        contents = [
            " ".join(digests.get(path, path) for path in paths) or name
            for name, paths in zip(names, files, strict=True)
        ]
        # Files that are nearly all alike only stand in for instances that go by their names.
        keys = contents if len(set(contents)) >= _LEAST_INSTANCES else names
        return np.unique(keys, return_inverse=True)[1]

    async def _conclude(
        self,
        cross_validation: CrossValidation,
        policy_cases: list[PolicyCase],
        features: Features,
        scaling: Scaling,
    ) -> LearnedModel:
        learner, found, space = self._learner, self._found, self._bound.space
        data = await learner.training_data()
        if (fitted := await learner.fit(data, cross_validation)) is None:
            raise self._evaluator.health.nothing_succeeded()
        # A small extension of the budget cannot pay for a new evaluation, so the old one stands.
        if not found.validation or 2 * len(policy_cases) >= found.validation.runs:
            decision = await anyio.to_thread.run_sync(learner.choose_policy, data, policy_cases)
            found.validation, found.policy, found.fallback = decision
        model = LearnedModel(
            scenario=replace(
                self._bound.scenario, space=data.grid.spec, train=(), test=(), notes=()
            ),
            values=[list(each) for each in data.grid.values],
            excluded=sorted(data.grid.excluded),
            feature_names=features.names,
            scaling=scaling,
            performance=fitted.performance,
            unit=data.labelling.unit,
            sign=data.labelling.only.sign if data.labelling.only else 1,
            policy=found.policy or found.fallback,
            fallback=found.fallback,
            single=fitted.single.tolist(),
        )
        self._services.sessions.save_part(self._record.view.session, "model", model.encode())
        found.fitted, found.accuracy = time.time(), cross_validation.accuracy
        found.hyperparameters = fitted.hyperparameters
        found.support_vectors = len(fitted.performance.alphas)
        single = data.grid.configs(fitted.single[None])[0]
        found.single, found.single_changes = space.values(single), space.changes(single)
        self._publish()
        return model

    async def _test(self, model: LearnedModel, features: Features) -> None:
        """The model's own choices are tested, also where recommendations do not follow them."""
        found, space, first = self._found, self._bound.space, self._bound.problem.train_count
        recommender = await anyio.to_thread.run_sync(Recommender, replace(model, policy="model"))
        instances = self._bound.scenario.test
        answers = await recommender.recommend(instances, features.matrix()[first:], Query())
        fallbacks = space.config(found.single), space.default
        policy_cases = await self._learner.run_policies(
            [
                PolicyCase(Case(position), (space.config(answer.config), *fallbacks))
                for position, answer in enumerate(answers, first)
            ]
        )
        data = await self._learner.training_data()
        found.test, *_ = await anyio.to_thread.run_sync(
            self._learner.choose_policy, data, policy_cases
        )
        overhead = sum(features.seconds[first:]) + sum(each.search_seconds for each in answers)
        found.test_overhead = overhead / len(answers)
        found.tested = [
            await self._tested(policy_case) for policy_case in policy_cases[:_TESTS_SHOWN]
        ]
        self._publish()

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
