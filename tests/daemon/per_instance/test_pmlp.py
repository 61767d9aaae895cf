"""Learning, in memory."""

import math
import zlib

import numpy as np
import pytest

from paretune.daemon.per_instance.cssp.local_search import solve_quickly
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.performance_map import Predictor
from paretune.daemon.per_instance.pmlp import svr
from paretune.daemon.per_instance.pmlp.learner import Learner
from paretune.daemon.per_instance.pmlp.policy_evaluation import PolicyCase, choose_policy
from paretune.daemon.per_instance.pmlp.posterior import fit_posterior
from paretune.daemon.per_instance.scaling import fit_scaling
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from tests.benchmarks.cssp.varied import learn
from tests.daemon.per_instance.maps import listed, space_of
from tests.memory import MemoryEvaluator, run_virtually

SPACE = space_of(
    {"mode": listed(3), "depth": listed(4, "ordinal", when="mode != 2"), "idle": listed(2)},
    ["mode == 1 && depth == 3"],
)
PAR10 = (Objective("runtime", "par10"),)
FEATURES = np.random.default_rng(0).normal(size=(80, 3))
TRAINED = 40


def luck(values, case):
    return np.random.default_rng(zlib.crc32(repr((values, case)).encode())).normal()


def two_kinds(values, case):
    """Mode 1 suits instances whose first feature is positive, and mode 2 the others."""
    kind, hardness, _ = FEATURES[case.instance]
    effect = {"0": 0, "1": -np.sign(kind), "2": np.sign(kind)}[values["mode"]]
    return {"runtime": 2 * math.exp(effect + hardness + 0.2 * luck(values, case))}


class Session:
    def __init__(self, target, objectives=PAR10, weights=None, runs=400, cache=None, **options):
        features = options.pop("features", FEATURES)
        problem = Problem(SPACE, objectives, options.pop("cutoff", 100), TRAINED, **options)
        self.evaluator = MemoryEvaluator(problem, target, runs=runs, cache=cache)
        self.scaling = fit_scaling(features[:TRAINED])
        weights = weights or {objectives[0].name: 1}
        learner = Learner(
            self.evaluator, Grid.of(SPACE), self.scaling(features[:TRAINED]), weights, 1
        )
        run_virtually(self.evaluator.recall())
        self.data, self.fitted, self.decision, self.cross_validation = run_virtually(learn(learner))

    def values(self, codes):
        return SPACE.values(self.data.grid.configs(codes[None])[0])

    def choices(self):
        """For the instances that were not trained on."""
        predictor = Predictor(self.fitted.performance, self.data.grid)
        unseen = self.scaling(FEATURES[TRAINED:])
        return [self.values(solve_quickly(predictor.problem(row)).codes) for row in unseen]


@pytest.fixture(scope="module")
def learnt():
    return Session(two_kinds)


def test_unseen_instances_get_what_suits_them(learnt):
    wanted = np.where(FEATURES[TRAINED:, 0] > 0, "1", "2")
    assert np.mean([choice["mode"] for choice in learnt.choices()] == wanted) >= 0.85
    compared, accuracy = learnt.decision.comparison, learnt.cross_validation.accuracy
    assert learnt.decision.policy == "model"
    assert compared.model.costs["runtime"] < 0.8 * compared.single.costs["runtime"]
    assert accuracy.choice_error < accuracy.choice_spread and accuracy.sample


def test_the_budget_is_met_and_capped_runs_have_bounded_labels(learnt):
    runs, labelling = learnt.data.runs, learnt.data.labelling
    assert len(learnt.evaluator.paid) == 400 and runs.capped.any()
    assert labelling.costs(runs.low[runs.capped]) == pytest.approx(runs.seconds[runs.capped])
    assert labelling.costs(runs.high).max() <= 1000 + 1e-6


def test_the_predictor_is_the_svr_that_scikit_learn_fitted(learnt, monkeypatch):
    fits = []

    class Watched(svr.SVR):
        def fit(self, points, labels):
            fits.append(super().fit(points, labels).predict(points))
            return self

    monkeypatch.setattr(svr, "SVR", Watched)
    data, rng = learnt.data, np.random.default_rng(0)
    posterior = fit_posterior(data, data.runs, rng)
    fitted = svr.fit(data, posterior, svr.SETTINGS[-2], 10_000, rng)
    inputs = data.inputs[posterior.runs.instances]
    ours = Predictor(fitted, data.grid).labels(inputs, posterior.runs.codes)
    ours -= inputs @ fitted.level_weights + fitted.level_intercept
    assert np.sort(ours) == pytest.approx(np.sort(posterior.unit * fits[0]), abs=1e-9)


def test_features_that_tell_nothing_leave_the_best_single_configuration():
    def one_kind(values, case):
        return {"runtime": math.exp(0.3 * luck(values, case) - (values["mode"] == "2"))}

    session = Session(one_kind)
    assert session.decision.policy == "single"
    assert session.values(session.fitted.single)["mode"] == "2"


def test_where_most_runs_time_out_the_recommendation_is_the_configuration_that_solves():
    def harsh(values, case):
        solves = values["mode"] == "1" and FEATURES[case.instance, 1] < 0
        return {"runtime": math.exp(0.2 * luck(values, case)) if solves else 1e3}

    session = Session(harsh, cutoff=5, runs=300)
    outcomes = [outcome.status for _, _, outcome in session.evaluator.paid]
    assert outcomes.count(RunStatus.SUCCESS) < len(outcomes) / 2
    assert session.decision.policy != "default"
    assert session.values(session.fitted.single)["mode"] == "1"
    assert {choice["mode"] for choice in session.choices()} == {"1"}


def test_neither_quick_crashes_nor_quick_wrong_answers_win():
    def treacherous(values, case):
        if values["mode"] == "1":
            return {"runtime": 0.8, "status": "crashed" if case.instance % 10 == 0 else "success"}
        if values == {"mode": "2", "idle": "1"}:
            return {"runtime": 0.1, "status": "wrong"}
        return {"runtime": 1.0 if values["mode"] == "0" else 2.0}

    session = Session(treacherous, deterministic=True, runs=10_000)
    assert len(session.evaluator.paid) < 1200  # it ended when nothing was left
    assert session.values(session.fitted.single)["mode"] == "0"
    assert session.decision.policy != "model"
    assert [session.values(np.array(row)) for row in session.data.grid.excluded] == [
        {"mode": "2", "idle": "1"}
    ]


def test_values_that_give_wrong_answers_are_never_chosen():
    def quick_but_wrong(values, case):
        wrong = values["mode"] == "1"
        return {"runtime": 0.1 if wrong else 1.0, "answer": "UNSAT" if wrong else "SAT"}

    grid = Session(quick_but_wrong, deterministic=True, runs=150).data.grid
    assert {config[0] for config in grid.space.enumerate(100)} == {"0", "2"}


def test_weights_decide_between_objectives_of_either_sign():
    def trade(values, case):
        return {
            "runtime": 1,
            "score": 10 + 5 * int(values["mode"]),
            "size": 1 + int(values["mode"]),
        }

    objectives = Objective("score", maximize=True), Objective("size")
    session = Session(trade, objectives, {"score": 4, "size": 1}, runs=120)
    assert {choice["mode"] for choice in session.choices()} == {"2"}
    assert session.decision.comparison.default.costs == {"score": 10, "size": 1}


def test_constant_features_and_equal_costs_do_no_harm():
    session = Session(lambda *_: {"runtime": 1.0}, runs=40, features=np.ones_like(FEATURES))
    assert session.decision.policy != "model" and len(session.choices()) == 40


def test_with_no_success_there_is_no_model():
    session = Session(lambda *_: {"runtime": 1e9}, runs=40)
    assert session.fitted is None and len(session.evaluator.paid) == 40


def test_cached_runs_are_learnt_from_for_free(learnt):
    paid = learnt.evaluator
    again = MemoryEvaluator(paid.problem, two_kinds, runs=10, cache=dict(paid.cache))
    learner = Learner(again, Grid.of(SPACE), learnt.data.inputs, {"runtime": 1}, seed=2)
    run_virtually(again.recall())
    assert (
        run_virtually(learner.training_data()).runs.size == learnt.data.runs.size and not again.paid
    )


@pytest.mark.parametrize(
    ("runtimes", "instance_groups", "repeats", "policy"),
    [
        ((3, 2, 1), range(6), 1, "model"),
        ((3, 2, 1), range(5), 20, "single"),
        ((3, 2, 1), [0, 0, 1, 1, 2, 2, 3, 3], 1, "single"),
        ((3, 2, 1), range(2), 1, "default"),
        ((1, 1, 1), range(20), 1, "default"),
    ],
)
def test_leaving_the_default_takes_evidence(learnt, runtimes, instance_groups, repeats, policy):
    problem = Problem(SPACE, PAR10, 100, len(instance_groups))
    evaluator = MemoryEvaluator(
        problem, lambda values, _: {"runtime": runtimes[int(values["mode"])]}, runs=1000
    )
    learner = Learner(
        evaluator, Grid.of(SPACE), FEATURES[: len(instance_groups)], {"runtime": 1}, 1
    )
    configs = tuple(SPACE.config({"mode": mode}) for mode in "210")
    cases = [Case(i, repeat) for i in range(len(instance_groups)) for repeat in range(repeats)]
    policy_cases = run_virtually(
        learner.run_policies([PolicyCase(case, configs) for case in cases])
    )
    decision = choose_policy(
        evaluator.history, problem, learnt.data.labelling, policy_cases, np.array(instance_groups)
    )
    assert decision.policy == policy
