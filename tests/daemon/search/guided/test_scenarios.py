"""The guided search is right for any kind of scenario."""

import math
import random
from itertools import islice, product

import pytest

from paretune.daemon.stats.objectives import Objective
from paretune.daemon.stats.pareto import dominates
from paretune.protocol.runs import RunStatus
from tests.daemon.search.guided.toys import (
    MEMORY,
    RUNTIME,
    SWITCHES,
    Session,
    luck,
    problem,
    real,
    slowness,
    switches,
)


def test_one_objective_gives_one_winner_and_caps_the_losers():
    session = Session(problem(SWITCHES), switches, seconds=70)
    assert [slowness(values) for values in session.members] == [1 / 8]
    assert any(outcome.status is RunStatus.CAPPED for *_, outcome in session.paid)


def test_two_objectives_give_both_ends_on_runs_shared_with_the_default():
    scenario = problem(SWITCHES, [RUNTIME, MEMORY])
    session = Session(scenario, switches, seconds=100)
    ends = {(slowness(v), switches(v, session.front.cases[0])["memory"]) for v in session.members}
    assert ends >= {(1 / 8, 250), (1 / 4, 50)}
    assert len(session.front.cases) >= 5
    for config in [scenario.space.default, *session.front.members]:
        assert all(session.evaluator.history.has_run(config, c) for c in session.front.cases)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_non_convex_part_of_a_front_is_tuned_like_its_ends(seed):
    gaps = {"1": 50, "2": 40, "4": 20, "8": 0.5}  # no weighted sum of logarithms picks 2 or 4

    def target(values, case):
        gap = gaps[values["limit"]] * slowness(values) ** 0.3 * luck(values, case, 0.1)
        return {"runtime": 1.0, "gap": gap, "limit": float(values["limit"])}

    limit = {"type": "ordinal", "values": list(gaps), "default": "8"}
    scenario = problem(SWITCHES | {"limit": limit}, [Objective("gap"), Objective("limit")])
    members = Session(scenario, target, runs=220, seed=seed).members
    assert {values["limit"] for values in members if slowness(values) <= 1 / 4} == set(gaps)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_crash_on_few_instances_counts_in_the_final(seed):
    scenario = problem(SWITCHES, [RUNTIME, MEMORY], instances=60)
    # One that the search uses, but too late in the order for a short final to reach.
    rare = list(islice(scenario.training_cases(seed), 9))[-1].instance

    def target(values, case):
        if case.instance == rare and values["s1"] == "on":
            return {"runtime": 0.01, "status": "crashed"}
        return switches(values, case)

    session = Session(scenario, target, runs=200, seed=seed)
    assert rare in {case.instance for case in session.front.cases[:3]}
    assert {values["s1"] for values in session.members} <= {"off", "auto"}


def test_few_runs_go_beyond_a_limit():
    session = Session(
        problem(SWITCHES, [RUNTIME, Objective("memory", limit=120)]), switches, runs=160
    )
    assert min(map(slowness, session.members)) == 1 / 4
    late = [outcome.costs[1] for *_, outcome in session.paid[80:] if outcome.costs]
    assert sum(memory > 120 for memory in late) < len(late) / 5


def test_changes_that_buy_nothing_are_reverted():
    def exact(values, _):
        return {"runtime": slowness(values)}

    [winner] = Session(problem(SWITCHES), exact, runs=250).members
    assert {name for name, value in winner.items() if value != "off"} == {"s1", "s4", "s7"}


def test_five_objectives_give_a_front_of_the_allowed_size():
    names = [f"f{k}" for k in range(5)]

    def target(values, _):
        angles = {name: 2 * math.pi * k / 5 for k, name in enumerate(names)}
        point = complex(2 * values["x"] - 1, 2 * values["y"] - 1)
        corners = {n: abs(point - complex(math.cos(a), math.sin(a))) for n, a in angles.items()}
        return {"runtime": 0.05} | {name: far + values["z"] for name, far in corners.items()}

    parameters = {"x": real(0.5), "y": real(0.5), "z": real(0.9)}
    scenario = problem(
        parameters, map(Objective, names), instances=1, deterministic=True, front_size=7
    )
    session = Session(scenario, target, runs=120)
    assert len(session.members) == 7
    assert all(min(costs) < 0.7 for costs in zip(*session.costs, strict=True))


@pytest.mark.parametrize(
    ("objective", "value"),
    [
        (Objective("quality"), lambda miss, instance: miss * (1 + instance % 3)),
        (Objective("quality"), lambda miss, instance: max(miss - 0.002 * instance, 0)),
        (Objective("quality"), lambda miss, instance: miss - 0.2 - 1000 * (instance % 2)),
        (Objective("quality", "median"), lambda miss, instance: 1e9 * (1 + instance + miss)),
        (Objective("quality", maximize=True), lambda miss, instance: 0.95 - miss / 10),
        (Objective("quality", "geomean", True), lambda miss, i: 2**i / (0.01 + miss)),
    ],
    ids=["near zero", "often zero", "negative", "huge", "accuracy", "throughput"],
)
def test_any_scale_of_objective_is_optimised_without_runtime_and_without_caps(objective, value):
    def target(values, case):
        miss = (values["x"] - 0.7) ** 2 + (values["y"] - 0.4) ** 2
        return {"runtime": 0.05 + 2 * values["x"], "quality": value(miss, case.instance)}

    parameters = {"x": real(), "y": real(), "z": real()}
    session = Session(problem(parameters, [objective], instances=6), target, runs=165)
    [winner] = session.members
    assert math.dist((winner["x"], winner["y"]), (0.7, 0.4)) < 0.1
    assert all(outcome.status is RunStatus.SUCCESS for *_, outcome in session.paid)


def test_the_fastest_configuration_that_keeps_the_defaults_gap_of_zero_is_on_the_front():
    def target(values, case):
        slack = values["slack"]
        gap = (slack > 0.3 + case.instance / 1000) * slack**6 * 20
        return {"runtime": slowness(values) * luck(values, case) * (1.1 - slack), "gap": gap}

    scenario = problem(SWITCHES | {"slack": real(0.0)}, [Objective("gap"), RUNTIME])
    session = Session(scenario, target, runs=300)
    assert session.costs[0][0] == 0
    assert slowness(session.members[0]) == 1 / 8
    assert session.costs[-1][0] > 1


def test_real_values_are_refined_beyond_any_grid():
    def target(values, _):
        miss = (values["x"] - 0.4321) ** 2 + (math.log10(values["rate"]) + 4.3) ** 2 / 64
        return {"runtime": 0.1, "error": miss}

    parameters = {"x": real(), "rate": {"range": [1e-8, 1.0], "log": True, "default": 0.1}}
    scenario = problem(parameters, [Objective("error")], instances=1, deterministic=True)
    assert Session(scenario, target, runs=100).costs[0][0] < 0.015**2


def test_conditions_and_forbidden_clauses_hold_in_every_run():
    parameters = SWITCHES | {"depth": {"range": [1, 64], "default": 1, "when": "s1 == on"}}
    scenario = problem(parameters, forbidden=["s4 == on && s7 == on"])

    def target(values, case):
        assert ("depth" in values) == (values["s1"] == "on")
        assert (values["s4"], values["s7"]) != ("on", "on")
        return {
            "runtime": slowness(values) * luck(values, case) / (1 + values.get("depth", 0) / 32)
        }

    [winner] = Session(scenario, target, seconds=50).members
    assert slowness(winner) == 1 / 4
    assert winner["depth"] > 40


@pytest.mark.parametrize("status", ["crashed", "wrong"])
def test_failing_at_once_on_a_tenth_of_the_instances_does_not_win(status):
    def target(values, case):
        if values["s0"] == "on" and case.instance == 0:
            return {"runtime": 0.001, "status": status}
        return {"runtime": slowness(values) * luck(values, case) / (1 + (values["s0"] == "on"))}

    [winner] = Session(problem(SWITCHES, instances=10), target, runs=300).members
    assert winner["s0"] != "on"
    assert slowness(winner) == 1 / 8


@pytest.mark.parametrize("failure", [{"runtime": 0.01, "status": "crashed"}, {"runtime": 99}])
def test_the_search_goes_on_when_the_default_and_its_surroundings_fail(failure):
    def target(values, case):
        return failure if values["s0"] == "off" else switches(values, case)

    [winner] = Session(problem(SWITCHES, cutoff=5), target, runs=200).members
    assert winner["s0"] != "off"
    assert slowness(winner) <= 1 / 4


def test_a_target_that_always_fails_still_ends():
    session = Session(problem(SWITCHES), lambda *_: {"runtime": 0, "status": "crashed"}, runs=60)
    assert len(session.paid) == 60
    assert len(session.members) == 1


def test_a_small_deterministic_space_is_exhausted_and_its_true_front_found():
    rng = random.Random(3)
    table = {
        pair: (rng.choice([0.1, 0.3, 1, 3, 20]) + rng.random() / 10, rng.random())
        for pair in product("abcd", "wxyz")
    }

    def target(values, case):
        runtime, memory = table[values["p"], values["q"]]
        return {"runtime": runtime * (1 + case.instance), "memory": memory}

    parameters = {"p": list("abcd"), "q": list("wxyz")}
    scenario = problem(parameters, [RUNTIME, MEMORY], instances=3, deterministic=True)
    session = Session(scenario, target, seconds=10_000)
    best = {
        pair for pair, own in table.items() if not any(dominates(c, own) for c in table.values())
    }
    assert "nothing is left" in session.ending
    assert {(values["p"], values["q"]) for values in session.members} == best
    assert len(session.front.cases) == 3


def test_a_small_noisy_space_gets_more_seeds():
    def target(values, case):
        return {"runtime": (1 - 0.25 * (values["p"] == "e")) * luck(values, case, 0.3)}

    session = Session(problem({"p": list("abcdef")}, instances=1), target, runs=300)
    assert len(session.paid) >= 290
    assert session.members == [{"p": "e"}]


def test_a_single_configuration_is_its_own_front():
    scenario = problem({"p": ["only"]}, instances=2, deterministic=True)
    session = Session(scenario, lambda *_: {"runtime": 1}, runs=100)
    assert (session.members, len(session.paid)) == ([{"p": "only"}], 2 + 1)  # one repeat


def test_three_hundred_parameters_and_ten_thousand_instances():
    parameters = SWITCHES | {f"x{k}": real() if k % 2 else ["a", "b"] for k in range(288)}
    [winner] = Session(problem(parameters, instances=10_000), switches, runs=250).members
    assert slowness(winner) <= 1 / 4


def test_runtimes_of_zero_leave_caps_positive_and_the_default_unbeaten():
    scenario = problem(SWITCHES)
    session = Session(scenario, lambda *_: {"runtime": 0.0}, runs=300, seconds=10)
    assert session.front.members == [scenario.space.default]


def test_a_budget_of_one_run_reports_the_default():
    scenario = problem(SWITCHES)
    assert Session(scenario, switches, runs=1).front.members == [scenario.space.default]
