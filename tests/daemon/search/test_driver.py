"""Whole sessions in memory: what is kept for the verdict, and what the verdict then says."""

import math
import random

import pytest

from paretune.daemon.analysis.results import describe
from paretune.daemon.analysis.verdict import beats_default
from paretune.daemon.search import driver
from paretune.daemon.search.problem import HELD_OUT, Case
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.sessions import Budget
from tests.daemon.search.toys import RUNTIME, landscape, make_problem, success
from tests.memory import MemoryEvaluator, run_virtually


class Session:
    def __init__(self, problem, target, strategy="focused", seed=1, **limits):
        self.evaluator = evaluator = MemoryEvaluator(problem, target, **limits)
        self.tuner = driver.Tuner(
            evaluator, driver.STRATEGIES[strategy](evaluator, seed, None), seed
        )
        self.finish()

    def finish(self):
        self.findings, evaluator = run_virtually(self._run()), self.evaluator
        self.results = describe(
            evaluator.history, evaluator.problem, self.findings, list, is_final=True
        )
        self.claims = any(map(beats_default, self.results.front))

    async def _run(self):
        findings = await self.tuner.tune()
        return await self.tuner.test(findings) if self.evaluator.problem.test_count else findings

    def extend(self, runs):
        self.evaluator.account.budget = Budget(runs=self.evaluator.account.budget.runs + runs)
        self.finish()


def noisy(salt, factor=lambda values, case: 1, noise=0.3):
    def target(values, case):
        rng = random.Random(f"{salt}{values}{case}")
        return {
            name: factor(values, case) * rng.lognormvariate(0, noise)
            for name in ("runtime", "size")
        }

    return target


@pytest.mark.parametrize("test", [0, 12])
def test_noise_is_seldom_called_a_gain(test):
    problem = make_problem((4, 4, 4), test=test)
    assert sum(Session(problem, noisy(k), seed=k, runs=120).claims for k in range(40)) <= 2


def test_a_machine_that_gets_faster_makes_no_gain():
    def drifting(salt):
        calls = iter(range(10**6))
        return noisy(salt, lambda *_: math.exp(-next(calls) / 100), noise=0.01)

    problem = make_problem((9, 9), RUNTIME)
    assert sum(Session(problem, drifting(k), seed=k, runs=100).claims for k in range(10)) <= 1


@pytest.mark.parametrize("strategy", ["guided", "focused"])
def test_one_model_is_judged_on_seeds_that_the_search_never_used(strategy):
    target = noisy(0, lambda values, _: 0.25 if values["p0"] == "2" else 1)
    session = Session(make_problem((3, 3), RUNTIME, train=1), target, strategy, runs=50)
    assert session.claims and "fresh training runs" in session.results.verdict
    assert min(case.repeat for case in session.findings.judged) >= HELD_OUT
    assert len(session.evaluator.paid) <= 50


def test_a_faint_gain_gets_more_of_the_budget_than_a_plain_one():
    def cases(gain):
        target = noisy(1, lambda values, _: gain if values["p0"] == "1" else 1)
        session = Session(make_problem((2, 3), RUNTIME), target, "guided", runs=300)
        assert session.claims
        return len(session.findings.judged)

    assert cases(0.78) > 2 * cases(0.2)


def test_a_likely_gain_on_a_small_test_set_gets_more_seeds():
    def verdict(salt):
        target = noisy(salt, lambda values, _: 0.8 if values["p0"] == "1" else 1)
        return Session(make_problem((2,), RUNTIME, test=6), target, runs=200).results.verdict

    verdicts = list(map(verdict, range(10)))
    assert sum("1 configuration beats" in each for each in verdicts) >= 7
    assert any("6 test instances in 84 runs each" in each for each in verdicts)


@pytest.mark.parametrize("deterministic", [False, True])
def test_without_noise_the_front_is_full_and_its_differences_are_facts(deterministic):
    def target(values, case):
        place, waste = int(values["p0"]), 1 - int(values["p1"]) / 3
        return {"runtime": 1, "a": place + waste, "b": 30 - place + waste}

    objectives = Objective("a"), Objective("b")
    problem = make_problem((30, 4), objectives, train=1, deterministic=deterministic)
    front = Session(problem, target, "guided", runs=100).results.front
    assert len(front) == 12
    for found in (d for point in front for d in point.versus_default.values()):
        assert found.low == found.difference == found.high


def test_a_target_that_is_wrongly_called_deterministic_has_no_facts():
    problem = make_problem((20,), (Objective("size"),), train=1, deterministic=True)
    assert not any(Session(problem, noisy(k), runs=30).claims for k in range(5))


def test_a_small_extension_adds_cases_and_a_large_one_is_judged_on_new_seeds():
    session = Session(make_problem((5, 5, 5), RUNTIME), landscape(3), runs=200)
    first = session.findings.judged
    session.extend(6)
    second = session.findings.judged
    assert second[: len(first)] == first != second
    session.extend(300)
    assert session.findings.judged and set(session.findings.judged).isdisjoint(second)


@pytest.mark.parametrize("strategy", ["guided", "focused"])
def test_runs_in_flight_count_against_the_budget(strategy):
    session = Session(
        make_problem((50, 50)),
        lambda *_: {"runtime": 10, "size": 1},
        strategy,
        seconds=100,
        slots=64,
    )
    assert session.evaluator.spent <= 110


def test_changes_that_buy_nothing_are_pruned_and_fewer_are_offered():
    def factor(values, _):
        return math.prod(gain for name, gain in (("p1", 0.4), ("p4", 0.6)) if values[name] == "1")

    problem = make_problem((2,) * 25, RUNTIME, train=1)
    results = [
        Session(problem, noisy(k, factor, 0.15), "guided", k, runs=120).results for k in (1, 2)
    ]
    for found in results:
        assert {"p1", "p4"} <= found.front[0].changes.keys() and len(found.front[0].changes) <= 5
    assert any(found.alternatives for found in results)


def test_a_solvers_suggestions_are_tried_first_and_under_caps():
    problem = make_problem((3, 3), RUNTIME, train=1, starts=({"p0": "1"}, {"p1": "2"}))
    session = Session(
        problem, lambda v, _: {"runtime": 40 if v["p0"] == "1" else 1}, "guided", seconds=60
    )
    tried = [
        (config, outcome.runtime)
        for config, _, outcome in session.evaluator.paid
        if config != ("0", "0")
    ]
    assert tried[:2] == [(("1", "0"), 1.3), (("0", "2"), 1)]


def test_a_front_of_thousands_is_thinned_and_keeps_its_ends():
    def target(values, case):
        place = 50 * int(values["p0"]) + int(values["p1"])
        return {"runtime": 1, "a": place, "b": -place}

    objectives = Objective("a"), Objective("b")
    problem = make_problem((50, 50), objectives, train=1, deterministic=True)
    stored = {}
    for config in problem.space.all_configs(2500):
        metrics = target(problem.space.values(config), Case(0))
        stored[config, Case(0)] = success(metrics["a"], metrics["b"])
    front = Session(problem, target, "guided", runs=30, cache=stored).results.front
    places = [point.costs["a"] for point in front]
    assert (len(places), places[0], places[-1]) == (12, 0, 2499)
