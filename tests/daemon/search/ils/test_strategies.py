"""Whole sessions in memory."""

import asyncio
import os
import random
import subprocess
import sys
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.daemon.search import driver
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Parameter, Space, SpaceSpec
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.stats.pareto import dominates
from tests.daemon.search.ils.observe import observe
from tests.daemon.search.toys import (
    BOTH,
    RUNTIME,
    landscape,
    make_problem,
    search,
    search_only,
    tune,
)
from tests.memory import MemoryEvaluator, run_virtually

pytestmark = pytest.mark.parametrize("name", ["basic", "focused"])
WIDE = (3,) * 12


def true_costs(problem, target):
    evaluator = MemoryEvaluator(problem, target)
    configs, cases = problem.space.enumerate(1000), list(problem.training_cases(0))

    async def run_everything():
        for config in configs:
            for case in cases:
                await evaluator.run(config, case)

    run_virtually(run_everything())
    return {config: evaluator.history.cost(config, cases) for config in configs}


@settings(max_examples=15)
@given(
    sizes=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    statistic=st.sampled_from(["mean", "par10", "median", "q80", "geomean"]),
    others=st.lists(st.sampled_from(["a", "b"]), unique=True),
    train=st.integers(1, 6),
    slots=st.sampled_from([1, 1, 4]),
    seed=st.integers(0, 1000),
)
def test_exhausting_a_small_space_gives_its_pareto_set(
    name, sizes, statistic, others, train, slots, seed
):
    def patternless(values, case):
        rng = random.Random(f"{seed}/{values}/{case.instance}")
        return {"runtime": rng.uniform(1, 60), "a": rng.randrange(4), "b": rng.randrange(-3, 3)}

    objectives = (
        Objective("runtime", statistic),
        *(Objective(o, maximize=o == "b") for o in others),
    )
    problem = make_problem(
        sizes, objectives, train=train, deterministic=True, basic_runs=2, front_size=30
    )
    front, reason, *_ = tune(name, problem, patternless, seed=seed, slots=slots)
    truth = {
        config: tuple(round(x, 9) for x in cost)
        for config, cost in true_costs(problem, patternless).items()
    }
    best = {a for a in truth.values() if not any(dominates(b, a) for b in truth.values())}
    assert sorted(truth[config] for config in front.members) == sorted(best)
    assert "nothing is left" in reason


def test_a_small_deterministic_space_ends_by_itself(name):
    problem = make_problem((2, 2), train=10, deterministic=True)
    front, reason, evaluator, _ = tune(name, problem, landscape(noise=0), runs=1000)
    assert sum(case.repeat == 0 for _, case, _ in evaluator.paid) == 40
    assert len(evaluator.paid) <= 48  # two cases are repeated, to see that nothing is random
    assert len(front.cases) == 10
    assert "nothing is left" in reason


def test_a_small_noisy_space_gets_more_seeds(name):
    problem = make_problem((2, 3), train=3, basic_runs=10)
    front, reason, evaluator, _ = tune(name, problem, landscape(), runs=600)
    assert len(evaluator.paid) >= 0.97 * 600
    assert max(case.repeat for case in front.cases) >= 15
    assert reason == "the budget is spent"


@pytest.mark.parametrize("objectives", [RUNTIME, BOTH])
def test_improves_on_the_default_and_uses_the_budget(name, objectives):
    problem = make_problem(WIDE, objectives, basic_runs=5)
    front, _, evaluator, _ = tune(name, problem, landscape(), seconds=600)
    cost = evaluator.history.cost
    default = cost(problem.space.default, front.cases)
    assert min(cost(config, front.cases)[0] for config in front.members) < default[0] / 2
    assert 0.97 <= evaluator.budget.progress < 1.1


@pytest.mark.parametrize("budget", [1, 2, 5, 13, 40])
def test_any_budget_gives_a_front_on_common_cases(name, budget):
    problem = make_problem(WIDE)
    front, _, evaluator, _ = tune(name, problem, landscape(), runs=budget)
    assert front.members and front.cases
    for config in [problem.space.default, *front.members]:
        assert all(evaluator.history.has_run(config, case) for case in front.cases)


def test_initial_configurations_are_tried(name):
    needle = {f"p{index}": "2" for index in range(12)}
    problem = make_problem(WIDE, RUNTIME, initial=({"p0": "1"}, needle), basic_runs=5)
    front = tune(name, problem, lambda v, _: {"runtime": 1 if v == needle else 5}, runs=150).front
    assert front.members == [problem.space.config(needle)]


def test_parameters_without_effect_stay_at_their_defaults(name):
    def target(values, case):
        return {"runtime": 1 + int(values["p0"]), "size": 3 - int(values["p0"])}

    problem = make_problem((3,) * 5, basic_runs=3)
    front = tune(name, problem, target, runs=600).front
    assert front.members == [problem.space.config({"p0": value}) for value in "012"]


def test_numeric_ranges_are_searched_on_their_grid(name):
    space = Space(SpaceSpec((Parameter("x", "real", 1.0, low=1e-8, high=1.0, log=True),)))
    problem = make_problem(space, RUNTIME, train=2, deterministic=True)
    front, reason, *_ = tune(name, problem, lambda values, _: {"runtime": 1 + values["x"]})
    assert front.members == [(1e-8,)]
    assert "not the whole space" in reason


def test_goes_on_if_only_the_default_crashes(name):
    problem, healthy = make_problem((3, 3), basic_runs=5), landscape()

    def target(values, case):
        crashes = set(values.values()) == {"0"}
        return {"runtime": 0.01, "status": "crashed"} if crashes else healthy(values, case)

    front, _, evaluator, _ = tune(name, problem, target, runs=200)
    assert front.members and problem.space.default not in front.members
    assert any(outcome.costs for _, _, outcome in evaluator.paid[:4])


@pytest.mark.parametrize("objectives", [(Objective("runtime"),), BOTH, (Objective("size"),)])
def test_crashing_at_once_on_a_tenth_does_not_win(name, objectives):
    def target(values, case):
        if values["p0"] == "1" and case.instance % 10 == 3:
            return {"runtime": 0.001, "status": "crashed"}
        saving = 0.02 * (values["p0"] == "1")
        return {"runtime": 2 - saving, "size": 100 - saving}

    problem = make_problem((2, 2), objectives, basic_runs=20)
    assert tune(name, problem, target, runs=400).front.members == [problem.space.default]


@pytest.mark.parametrize("slots", [1, 8])
@pytest.mark.parametrize("checked", [True, False])
def test_a_quick_wrong_answer_is_never_on_the_front(name, checked, slots):
    honest = landscape()

    def target(values, case):
        right = "SAT" if case.instance % 3 == 0 else "UNSAT"
        if values["p0"] != "1":
            return honest(values, case) | {"answer": right}
        status = "wrong" if checked and right == "SAT" else "success"
        return {"runtime": 0.001, "size": 0.001, "answer": "UNSAT", "status": status}

    problem = make_problem((3,) * 5, basic_runs=10)
    front = tune(name, problem, target, runs=600, slots=slots).front
    assert set(front.members) - {problem.space.default}
    assert all(config[0] != "1" for config in front.members)


def test_ends_if_every_answer_is_wrong(name):
    problem = make_problem((3, 3))
    front, reason, *_ = tune(name, problem, lambda *_: {"runtime": 1, "status": "wrong"})
    assert front.members == []
    assert "nothing is left" in reason


@pytest.mark.parametrize("scale", [0.0, 1e-9, 0.01])
def test_runtimes_near_zero_keep_caps_positive(name, scale):
    problem = make_problem(WIDE, RUNTIME, basic_runs=5)
    evaluator = tune(name, problem, landscape(scale=scale), runs=500).evaluator
    assert len(evaluator.paid) >= 450  # the evaluator asserts that caps are positive and finite


def test_capping_saves_time(name):
    def spent(capping):
        problem = make_problem((4, 4), RUNTIME, train=20, deterministic=True, capping=capping)
        slow = landscape()
        front, _, evaluator, _ = tune(
            name, problem, lambda v, c: {"runtime": slow(v, c)["runtime"] * 3 ** int(v["p0"])}
        )
        return front.members, evaluator.spent

    (capped_front, capped), (full_front, full) = spent(True), spent(False)
    assert capped_front == full_front
    assert capped < full / 2


@pytest.mark.parametrize("objectives", [RUNTIME, BOTH])
@pytest.mark.parametrize("slots", [2, 32])
def test_speculation_does_not_change_what_is_accepted(name, objectives, slots):
    problem, target = make_problem(WIDE, objectives, basic_runs=5), landscape(scale=15)

    def successive_fronts(**limits):
        return [front for front, _ in groupby(observe(name, problem, target, **limits).fronts)]

    alone, together = successive_fronts(runs=300), successive_fronts(runs=700, slots=slots)
    shared = min(len(alone), len(together))
    assert shared > 5
    assert together[:shared] == alone[:shared]


@pytest.mark.parametrize(("slots", "sizes"), [(2, WIDE), (256, WIDE), (8, (2, 3))])
@pytest.mark.parametrize("objectives", [RUNTIME, BOTH])
def test_slots_stay_busy(name, slots, sizes, objectives):
    problem, target, starts = make_problem(sizes, objectives, basic_runs=10), landscape(), []

    def timed(values, case):
        starts.append(asyncio.get_running_loop().time())
        return target(values, case)

    evaluator = search(name, problem, timed, runs=300 + 4 * slots, slots=slots).evaluator
    # Runs still in flight at the last start are left out, which only understates the load.
    in_flight = (slots - 1) * evaluator.spent / len(evaluator.paid)
    assert evaluator.spent + in_flight >= 0.95 * slots * starts[-1]


def test_a_seed_fixes_the_session_whatever_the_hash_seed(name):
    program = (
        "from tests.daemon.search.toys import *\n"
        f"tuned = tune({name!r}, make_problem((3,) * 6, basic_runs=4), landscape(), runs=400)\n"
        "print(tuned.front, tuned.evaluator.paid)"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        for hash_seed in "12"
    )
    assert first == second


def test_a_search_that_is_repeated_pays_only_for_what_lies_beyond_the_first(name):
    problem, cache = make_problem(WIDE, basic_runs=5), {}
    first = observe(name, problem, landscape(), runs=200, cache=cache)
    second = observe(name, problem, landscape(), runs=50, cache=cache)
    assert first.runs + second.runs == observe(name, problem, landscape(), runs=250).runs


@pytest.mark.parametrize("objectives", [RUNTIME, BOTH])
def test_carries_on_after_restarts_at_any_await(name, objectives):
    problem = make_problem((3, 3, 2), objectives, train=5, deterministic=True)
    target, cache, rng = landscape(), {}, random.Random(0)

    async def attempt(state, seconds):
        evaluator = MemoryEvaluator(problem, target, cache=cache, slots=2)
        strategy = driver.STRATEGIES[name](evaluator, 1, state)
        assert state is None or strategy.save() == state
        task = asyncio.ensure_future(search_only(strategy, evaluator))
        await asyncio.wait([task], timeout=seconds)
        members, cases = strategy.front()
        assert all(evaluator.history.has_run(c, case) for c in members for case in cases)
        return strategy.save()

    state = None
    for _ in range(12):
        state = run_virtually(attempt(state, rng.uniform(0, 4)))
    resumed = tune(name, problem, target, state=state, cache=cache)
    assert resumed.front.members == tune(name, problem, target).front.members


def test_a_restart_keeps_the_front_and_an_extension_improves_it(name):
    problem, target, cache = make_problem(WIDE, RUNTIME, basic_runs=5), landscape(), {}
    first = tune(name, problem, target, runs=150, cache=cache)
    state = first.strategy.save()

    async def stop_at_once():
        evaluator = MemoryEvaluator(problem, target, cache=cache)
        with evaluator.budget.stopping_at(0):
            strategy = driver.STRATEGIES[name](evaluator, 1, state)
            await strategy.shortlist()
            return strategy.front()

    assert run_virtually(stop_at_once()) == first.strategy.front()
    more = tune(name, problem, target, runs=800, cache=cache, state=state)
    exact = landscape(noise=0)
    before, after = (
        exact(problem.space.values(tuned.front.members[0]), Case(0))["runtime"]
        for tuned in (first, more)
    )
    assert after < before


def test_a_state_of_another_version_is_a_fresh_start(name):
    problem = make_problem((3, 3), train=3, deterministic=True)
    fresh = tune(name, problem, landscape())
    assert tune(name, problem, landscape(), state=b'{"version": 99}').front == fresh.front
