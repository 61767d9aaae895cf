"""One attempt of a learning session: features, training runs, cross-validation, the map, tests."""

import os
import time
from collections.abc import Mapping

import anyio
import msgspec
import numpy as np
from msgspec.structs import replace

from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.features import with_feature_source
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.model import Model
from paretune.daemon.per_instance.pmlp.learner import STRATEGIES, TRAINING_SHARE, Learner
from paretune.daemon.per_instance.pmlp.plan import Examination
from paretune.daemon.per_instance.pmlp.policy_evaluation import Contest
from paretune.daemon.per_instance.pmlp.verdict import verdict_for
from paretune.daemon.per_instance.recommend import Query, Recommender
from paretune.daemon.per_instance.scaling import Scaling, fit_scaling
from paretune.daemon.per_instance.service import advise_all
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
_TESTS_SHOWN = 100


class _State(msgspec.Struct):
    """An examination holds for the budget under which it was made."""

    budget: Budget
    examination: Examination | None = None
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
        return True  # it divides its budget between training and judging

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
        with evaluator.budget.clock_stopped():
            features = await session_features(self._services, record, bound)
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
            await self._twins(),
        )
        await evaluator.recall()
        if self._state.examination is None or self._state.budget != view.budget:
            record.enter("search")
            await learner.train(TRAINING_SHARE)
            record.enter("fit")
            with evaluator.budget.clock_stopped():
                self._state = _State(view.budget, await learner.cross_validate())
            self._report_progress()
        assert self._state.examination
        record.enter("confirm")
        contests = await learner.try_out(self._state.examination)
        if evaluator.budget.progress < 1:
            record.enter("search")
        more_is_left = await learner.train(1.0)
        record.enter("fit")
        found, grounds = self._found, (self._state.examination, contests, features, scaling)
        found.test, found.test_overhead, found.tested = None, None, []
        model = await self._conclude(*grounds)
        if problem.test_count:
            record.enter("test")
            await self._test(model, features)
            if set((await learner.task()).grid.excluded) - set(model.excluded):
                record.notice(
                    "The test met wrong answers, so the model is fitted again without the "
                    "configurations that gave them. The test's figures are from before that."
                )
                found.fitted = None
                await self._conclude(*grounds)
        return more_is_left

    async def _twins(self) -> Codes:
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
        examination: Examination,
        contests: list[Contest],
        features: Features,
        scaling: Scaling,
    ) -> Model:
        learner, found, space = self._learner, self._found, self._bound.space
        task = await learner.task()
        if (fitted := await learner.fit(task, examination)) is None:
            raise self._evaluator.health.watchdog.failure()
        # A small extension of the budget cannot pay for a new judgement, so the old one stands.
        if not found.validation or 2 * len(contests) >= found.validation.runs:
            judgement = await anyio.to_thread.run_sync(learner.judge, task, contests)
            found.validation, found.policy, found.fallback = judgement
        model = Model(
            scenario=replace(self._bound.scenario, train=(), test=(), notes=()),
            values=[list(each) for each in task.grid.values],
            excluded=sorted(task.grid.excluded),
            feature_names=features.names,
            scaling=scaling,
            performance=fitted.performance,
            unit=task.goal.unit,
            sign=task.goal.only.sign if task.goal.only else 1,
            policy=found.policy or found.fallback,
            fallback=found.fallback,
            single=fitted.single.tolist(),
        )
        self._services.sessions.save_part(self._record.view.session, "model", model.encode())
        found.fitted, found.accuracy = time.time(), examination.accuracy
        found.hyperparameters = fitted.hyperparameters
        found.support_vectors = len(fitted.performance.alphas)
        single = task.grid.configs(fitted.single[None])[0]
        found.single, found.single_changes = space.values(single), space.changes(single)
        self._publish()
        return model

    async def _test(self, model: Model, features: Features) -> None:
        """The model's own choices are tested, also where the advice does not follow them."""
        found, space, first = self._found, self._bound.space, self._bound.problem.train_count
        adviser = await anyio.to_thread.run_sync(Recommender, replace(model, policy="model"))
        instances = self._bound.scenario.test
        answers = await advise_all(adviser, instances, features.matrix()[first:], Query())
        rivals = space.config(found.single), space.default
        contests = await self._learner.hold(
            [
                Contest(Case(position), (space.config(answer.config), *rivals))
                for position, answer in enumerate(answers, first)
            ]
        )
        task = await self._learner.task()
        found.test, *_ = await anyio.to_thread.run_sync(self._learner.judge, task, contests)
        overhead = sum(features.seconds[first:]) + sum(each.search_seconds for each in answers)
        found.test_overhead = overhead / len(answers)
        found.tested = [await self._tested(contest) for contest in contests[:_TESTS_SHOWN]]
        self._publish()

    async def _tested(self, contest: Contest) -> TestedInstance:
        runs = {}
        for policy, config in zip(POLICIES, contest.configs, strict=True):
            key = self._session_runs.key(config, contest.case)
            run = (await self._session_runs.cache.runs_of(key.config))[key]
            runs[str(policy)] = TestRun(RunStatus(run.status), run.metrics)
        instance = self._bound.instances[contest.case.instance]
        return TestedInstance(instance.as_listed, runs)

    def _publish(self) -> None:
        view, found = self._record.view, self._found
        view.verdict = verdict_for(found)
        view.best = getattr(found.validation, found.policy or "").costs if found.validation else {}
        view.warnings = self._disputes()
        self._record.save_view()
        self._record.publish_progress()
