import asyncio
from collections import Counter
from itertools import islice, pairwise, permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.race import Race
from paretune.daemon.search.testing import run_test
from paretune.daemon.stats.pareto import dominates
from paretune.protocol.sessions import Budget
from tests.daemon.search.toys import RUNTIME, landscape, make_problem
from tests.memory import MemoryEvaluator, run_virtually


def validated(problem, target, *, known=None, stop_at=1.0, **limits):
    """Of all configurations. `known` gives the runs that each has beforehand."""
    evaluator = MemoryEvaluator(problem, target, **limits)

    async def session():
        for config, count in (known or {}).items():
            for case in islice(problem.training_cases(0), count):
                await evaluator.run(config, case)
        with evaluator.budget.stopping_at(stop_at):
            front = await Race(
                evaluator,
                problem.space.enumerate(99),
                list(islice(problem.training_cases(0), 2000)),
            ).run()
        return front, asyncio.get_running_loop().time()

    front, elapsed = run_virtually(session())
    return front, evaluator, elapsed


def trade_off(values, case):
    return {"runtime": 1 + int(values["p0"]), "size": 100 - int(values["p0"])}


@settings(max_examples=25)
@given(st.integers(1, 200), st.sampled_from([1, 2, 16]), st.integers(1, 5), st.integers(0, 99))
def test_whenever_the_budget_ends_the_front_is_sound(budget, slots, size, seed):
    problem = make_problem((4, 3), front_size=size)
    front, evaluator, _ = validated(problem, landscape(seed, scale=20), runs=budget, slots=slots)
    history = evaluator.history
    assert front.cases and 1 <= len(front.members) <= size
    default = history.cost(problem.space.default, front.cases)
    costs = [history.cost(config, front.cases) for config in front.members]
    assert not any(a == b or dominates(a, b) for a, b in permutations(costs, 2))
    assert not any(dominates(default, cost) for cost in costs)


def test_clear_losers_are_dropped_early_and_close_rivals_get_the_runs():
    noise = landscape()

    def target(values, case):
        luck = noise(values, case)["runtime"] / noise(values, case)["size"]
        place = int(values["p0"])
        return {"runtime": luck * (1 if place < 3 else 30), "size": [3, 2, 1, 9, 9, 9][place]}

    _, evaluator, _ = validated(make_problem((6,)), target, runs=400)
    runs = Counter(config[0] for config, _, _ in evaluator.paid)
    assert max(runs[loser] for loser in "345") <= 12
    assert runs["0"] > 100


def test_a_budget_that_runs_short_keeps_the_simpler_of_two_equal_rivals():
    default_seconds = iter([2, 3, 4, 4, 4, 4, 4])

    def target(values, case):
        if values["p0"] == "1":
            return {"runtime": 0.3 if values["p1"] == "1" else 0.303}
        return {"runtime": 0.4 if values["p1"] == "1" else next(default_seconds)}

    front, _, _ = validated(make_problem((2, 2), RUNTIME), target, seconds=23)
    assert (front.members, len(front.cases)) == ([("1", "0")], 6)


def test_ends_early_if_only_the_default_is_left():
    problem = make_problem((3,), RUNTIME)
    front, evaluator, _ = validated(problem, trade_off, runs=1000)
    assert front.members == [problem.space.default]
    assert len(evaluator.paid) < 50


def test_a_large_front_is_thinned_evenly_and_slots_stay_busy():
    problem = make_problem((40,), front_size=5)
    front, evaluator, elapsed = validated(problem, trade_off, runs=1000, slots=8)
    places = [int(config[0]) for config in front.members]
    assert len(places) == 5 and places[0] == 0 and places[-1] == 39
    assert min(b - a for a, b in pairwise(places)) >= 3
    assert evaluator.spent > 0.95 * 8 * elapsed


def test_without_budget_known_runs_decide_and_a_laggard_is_left_out():
    known = {("0",): 30, ("1",): 40, ("2",): 35, ("3",): 1}
    front, evaluator, _ = validated(make_problem((5,)), trade_off, known=known, stop_at=0)
    assert len(evaluator.paid) == sum(known.values())
    assert front.members == [("0",), ("1",), ("2",)]
    assert len(front.cases) == 30


def test_without_budget_or_runs_the_front_is_empty():
    assert validated(make_problem((2,)), trade_off, stop_at=0)[0] == Front([], [])


def test_each_goes_first_in_turn():
    _, evaluator, _ = validated(make_problem((3,)), trade_off, runs=18)
    assert [config[0] for config, _, _ in evaluator.paid[::3]] == list("012012")


def test_testing_runs_members_and_default_on_all_test_instances_beyond_the_budget():
    evaluator = MemoryEvaluator(make_problem((3,), train=2, test=50), trade_off, slots=4)
    evaluator.account.budget, evaluator.account.spent.runs = Budget(runs=1), 1
    tasks, run = [], evaluator.run

    async def counted(*request):
        tasks.append(len(asyncio.all_tasks()))
        return await run(*request)

    evaluator.run = counted
    cases = run_virtually(run_test(evaluator, [("2",)], 0))
    assert sorted(cases) == list(map(Case, range(2, 52)))
    assert set(evaluator.cache) == {(config, case) for config in [("0",), ("2",)] for case in cases}
    assert 4 < max(tasks) <= 10
