"""Learning, in memory."""

import math
import time
import zlib
from itertools import product

import numpy as np
import pytest

from paretune.daemon.per_instance.cssp import minlp
from paretune.daemon.per_instance.cssp.enumeration import enumerate_all
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.pmlp import svr
from paretune.daemon.per_instance.pmlp.data import Described
from paretune.daemon.per_instance.pmlp.learner import Learner
from paretune.daemon.per_instance.pmlp.policy_evaluation import (
    PolicyCase,
    PolicyRuns,
    choose_policy,
)
from paretune.daemon.per_instance.pmlp.ridge import KernelRidge
from paretune.daemon.scenario.spec import SearchOptions
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.stats.objectives import CurveMeasure, Objective
from paretune.protocol.runs import RunStatus
from tests.daemon.per_instance.maps import is_legal, listed, space_of
from tests.learning import learn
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
        features, strategy = options.pop("features", FEATURES), options.pop("strategy", "steered")
        space, cutoff = options.pop("space", SPACE), options.pop("cutoff", 100)
        problem = Problem(space, objectives, cutoff, TRAINED, **options)
        self.evaluator = MemoryEvaluator(problem, target, runs=runs, cache=cache)
        self.learnt = run_virtually(learn(self.evaluator, features[:TRAINED], weights, strategy))
        self.scaling, self.data, self.cross_validation, self.decision, self.fitted = self.learnt

    def values(self, codes):
        return self.data.grid.space.values(self.data.grid.configs(codes[None])[0])

    def choices(self):
        """For the instances that were not trained on."""
        return list(map(self.values, self.learnt.choices(FEATURES[TRAINED:])))


@pytest.fixture(scope="module")
def learnt():
    return Session(two_kinds)


def test_unseen_instances_get_what_suits_them(learnt):
    wanted = np.where(FEATURES[TRAINED:, 0] > 0, "1", "2")
    assert np.mean([choice["mode"] for choice in learnt.choices()] == wanted) >= 0.85
    compared, accuracy = learnt.decision.comparison, learnt.cross_validation.accuracy
    assert learnt.decision.policy == "model"
    assert compared.model.costs["runtime"] < 0.9 * compared.single.costs["runtime"]
    assert accuracy.choice_error < accuracy.choice_spread and accuracy.sample


def test_the_budget_is_met_and_capped_runs_have_bounded_labels(learnt):
    runs, labelling = learnt.data.runs, learnt.data.labelling
    assert len(learnt.evaluator.paid) == 400 and runs.capped.any()
    assert labelling.costs(runs.low[runs.capped]) == pytest.approx(runs.seconds[runs.capped])
    assert labelling.costs(runs.high).max() <= 1000 + 1e-6


@pytest.mark.parametrize(
    ("pins", "constraints", "mode"),
    [({}, [], "1"), ({"depth": 3}, [], "0"), ({"idle": 1}, [], "1"), ({}, ["mode != 1"], "0")],
)
def test_a_portfolio_is_a_cssp_that_keeps_to_pins_and_rules(learnt, pins, constraints, mode):
    grid = learnt.data.grid.restricted(pins, constraints)
    [inputs] = learnt.scaling(np.array([[1.0, 0, 0]]))
    problem = learnt.fitted.performance.predictor(learnt.data.grid).problem(inputs, grid)
    exact, by_scip = enumerate_all(problem), minlp.solve(problem, "scip", time.monotonic() + 100)
    assert learnt.values(exact.codes)["mode"] == mode and is_legal(grid, exact.codes)
    assert problem.values(by_scip.codes[None])[0] == pytest.approx(exact.value, abs=1e-5)


def test_the_ridge_knows_what_it_would_predict_without_each_instance():
    rng = np.random.default_rng(0)
    inputs, labels = rng.normal(size=(12, 3)), rng.normal(size=(12, 2))
    ridge = KernelRidge(inputs, labels, rng)
    fit, ranks = ridge.fit(labels, adaptive=False), ridge.points.argsort(0).argsort(0) / 12
    kernel = np.exp(-np.abs(ranks[:, None] - ranks) @ ridge.relevance)
    alphas = np.linalg.solve(kernel[1:, 1:] + 0.4 * np.eye(11), labels[1:] - fit.means)
    assert fit.left_out[0] == pytest.approx(fit.means + kernel[0, 1:] @ alphas)


def test_the_papers_method_is_an_svr_on_uniform_runs(learnt, monkeypatch):
    fits = []

    class Watched(svr.SVR):
        def fit(self, points, labels):
            fits.append(super().fit(points, labels).predict(points))
            return self

    monkeypatch.setattr(svr, "SVR", Watched)
    monkeypatch.setattr(svr, "_SETTINGS", svr._SETTINGS[:2])
    session = Session(two_kinds, runs=300, strategy="paper")
    data, runs = session.data, session.data.runs
    assert not runs.capped.any() and np.ptp(np.bincount(runs.instances)) <= 1
    assert runs.size < 300  # not those that tried its choices
    predictor = session.fitted.performance.predictor(data.grid)
    pairs = zip(data.inputs[runs.instances], runs.codes, strict=True)
    ours = [predictor.problem(inputs).values(codes[None])[0] for inputs, codes in pairs]
    assert np.sort(ours) == pytest.approx(np.sort(runs.high.mean() + runs.high.std() * fits[-1]))
    assert session.decision.policy == "model"


def test_a_solvers_starts_find_what_single_changes_do_not_and_curves_allow_caps():
    names = [f"p{at}" for at in range(12)]
    starts = tuple(dict.fromkeys(part, "1") for part in (names[:6], names[6:]))

    def needles(values, case):
        suits = starts[int(FEATURES[case.instance, 0] > 0)].items() <= values.items()
        seconds = 1 if suits else 5 * math.exp(0.3 * sum(map(int, values.values())))
        return {"runtime": seconds, "time_then_gap": seconds}

    session = Session(
        needles,
        (Objective("time_then_gap", curve=CurveMeasure(kind="time_then_gap")),),
        space=space_of(dict.fromkeys(names, listed(2))),
        options=SearchOptions(starts=starts),
        runs=200,
    )
    chosen = enumerate(session.choices(), TRAINED)
    assert np.median([needles(values, Case(at))["runtime"] for at, values in chosen]) == 1
    assert session.data.runs.capped.any()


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
    learner = Learner(again, Grid.of(SPACE), Described.of(learnt.data.inputs, 2), {"runtime": 1}, 2)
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
    configs = tuple(SPACE.config({"mode": mode}) for mode in "210")
    cases = [Case(i, repeat) for i in range(len(instance_groups)) for repeat in range(repeats)]
    run_virtually(run_all(evaluator, product(configs, cases)))
    runs = PolicyRuns.of(evaluator.history, [PolicyCase(case, configs) for case in cases])
    decision = choose_policy(problem, learnt.data.labelling, runs, np.array(instance_groups))
    assert decision.policy == policy
