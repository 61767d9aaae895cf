import math
import random

import pytest

from paretune.daemon.analysis.ablation import Ablator
from paretune.daemon.analysis.importance.jobs import analyse_parameters
from paretune.daemon.analysis.importance.table import tabulate
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.space import Space
from paretune.daemon.space.readers.table import space_from_table
from paretune.daemon.stats.objectives import Objective
from tests.benchmarks.explain import searched, true_shares
from tests.benchmarks.simulated.landscape import Landscape
from tests.memory import MemoryEvaluator, run_virtually

SWITCH = {"type": "categorical", "values": ["off", "on"], "default": "off"}
CASES = [Case(instance) for instance in range(12)]


def evaluator_for(target, forbidden=(), objective="runtime", **options):
    tables = dict.fromkeys("abcdefgh", SWITCH)
    tables["child"] = SWITCH | {"when": "a == on"}
    tables["level"] = {"type": "real", "range": [0, 1], "default": 0.5}
    space = Space(space_from_table(tables, list(forbidden), None, lambda _: None))
    problem = Problem(space, (Objective(objective, "par10"),), 1e4, train_count=40)
    return MemoryEvaluator(problem, target, **options)


def analysed(target, cap=lambda case: None, **options):
    """After two runs each of 150 random configurations."""
    evaluator, rng = evaluator_for(target, **options), random.Random(1)
    configs = [evaluator.problem.space.sample(rng) for _ in range(150)]
    runs = [(config, Case(rng.randrange(40))) for config in configs * 2]
    run_virtually(run_all(evaluator, [(config, case, cap(case)) for config, case in runs]))
    return analyse_parameters(
        evaluator.problem, tabulate(evaluator.history, evaluator.problem), None
    )


def hardness(case):
    return math.exp(case.instance / 8)


def noise(values, case):
    return random.Random(f"{values}{case}").lognormvariate(0, 0.1)


def test_the_important_parameters_of_a_simulated_solver_are_found():
    solver = Landscape("tri-1")
    evaluator, _ = searched(solver, "focused", 1)
    found = analyse_parameters(
        evaluator.problem, tabulate(evaluator.history, evaluator.problem), None
    )
    for ranking, truth in zip(found.importance[:2], true_shares(solver), strict=False):
        best = {solver.parameters[index].name for index in truth.argsort()[-3:]}
        assert best <= set(list(ranking.shares)[:6])
        assert solver.parameters[truth.argmax()].name in list(ranking.shares)[:2]
    assert found.correlates == []


def test_a_value_whose_runs_are_all_capped_matters():
    def target(values, case):
        slow = 50 if values["c"] == "on" else 1
        return {"runtime": slow * hardness(case) * noise(values, case)}

    [ranking] = analysed(target, cap=lambda case: 2 * hardness(case)).importance
    assert ranking.shares["c"] > 0.9


def test_cpu_time_of_threads_is_no_bound_on_wall_time():
    def target(values, case):
        wall = hardness(case) * noise(values, case) * (2 if values["b"] == "on" else 1)
        return {"wall_time": wall, "runtime": wall * (16 if values["c"] == "on" else 1)}

    found = analysed(target, cap=lambda case: 15 * hardness(case), objective="wall_time")
    assert found.importance[0].shares["b"] > 0.8


def test_parameters_that_matter_only_together_are_found():
    def target(values, case):
        return {"runtime": hardness(case) * (5 if values["d"] == values["e"] else 1)}

    [ranking] = analysed(target).importance
    assert set(list(ranking.shares)[:2]) == {"d", "e"}


def test_values_that_go_with_failures_are_named_and_chance_is_not():
    def target(values, case):
        status = "success"
        if values["level"] > 0.8 or case.instance == 7:
            status = "crashed"
        elif values.get("child") == "on":
            status = "wrong"
        elif noise(values, case) > 1.15:
            status = "memout"
        return {"runtime": 1.0, "status": status}

    wrong, crashed = analysed(target).correlates
    assert (wrong.status, wrong.parameter, wrong.value) == ("wrong", "child", "on")
    assert (crashed.status, crashed.parameter) == ("crashed", "level")
    assert float(crashed.value.removesuffix(" or more")) == pytest.approx(0.8, abs=0.08)


def speed_ups(values, case):
    gains = (3 if values.get("child") == "on" else 1) * (2 if values["b"] == "on" else 1)
    return {"runtime": 10 * hardness(case) / gains}


def ablated(evaluator, predicted_gains):
    member = evaluator.problem.space.config(dict.fromkeys([*"abcdefgh", "child"], "on"))
    default = evaluator.problem.space.default

    async def ablate():
        with evaluator.budget.stopping_at(math.inf):
            await run_all(evaluator, [(c, case) for c in (default, member) for case in CASES])
        evaluator.paid.clear()
        evaluator.account.spent.runs = 0
        return await Ablator(evaluator, member, predicted_gains).run(CASES)

    return run_virtually(ablate())


def test_ablation_ends_in_the_fewest_changes_even_when_misled():
    evaluator = evaluator_for(speed_ups, ["b == on && c == off"], runs=300)
    path = ablated(evaluator, {"g": 1.0, "h": 0.5})
    assert path.complete and path.changed == {"a", "child", "b", "c"}
    assert [step.gain for step in path.steps][:: len(path.steps) - 1] == pytest.approx([0, 1])
    assert {name for step in path.steps for name in step.changes} == path.changed


def test_ablation_out_of_budget_still_keeps_the_gain():
    evaluator = evaluator_for(speed_ups, runs=6)
    path = ablated(evaluator, {"b": 1.0})
    assert len(evaluator.paid) == 6 and not path.complete
    assert path.steps[1].changes == {"b": "on"}
    assert path.steps[-1].gain == pytest.approx(1)
