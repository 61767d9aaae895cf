import pytest

from paretune.daemon.search import driver
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Space
from paretune.daemon.space.readers.table import space_from_table
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from tests.memory import MemoryEvaluator, run_virtually


def problem_with(limit):
    tables = {name: {"type": "integer", "range": [0, 5], "default": 3} for name in "xyz"}
    objectives = Objective("runtime", "par10"), Objective("memory", limit=limit)
    return Problem(Space(space_from_table(tables, [], None, lambda _: None)), objectives, 100, 20)


def target(values, case):
    size = values["x"] + values["y"]
    return {"runtime": 12 - size + values["z"], "memory": 100.0 * size + case.instance}


def tuned(strategy, limit):
    evaluator = MemoryEvaluator(problem_with(limit), target, runs=400)

    async def session():
        searcher = driver.STRATEGIES[strategy](evaluator, 1, None)
        return (await driver.Tuner(evaluator, searcher, 1).tune()).front

    members = run_virtually(session()).members
    return [x + y for x, y, _ in members], sum(x + y > 3 for (x, y, _), *_ in evaluator.paid)


@pytest.mark.parametrize("strategy", ["focused", "guided"])
def test_a_limit_bounds_the_front_and_turns_the_search_away(strategy):
    sizes, beyond = tuned(strategy, 350)
    free_sizes, free_beyond = tuned(strategy, None)
    assert max(sizes) <= 3 < max(free_sizes)
    assert beyond < free_beyond


def test_only_what_is_beyond_the_spread_between_instances_is_barred():
    history = RunHistory(problem_with(350))
    small, near, large = (0, 0, 0), (2, 2, 0), (5, 5, 0)

    def run(config, *memories):
        for instance, memory in enumerate(memories):
            history.add(config, Case(instance), Outcome(RunStatus.SUCCESS, 1, (1, memory)))

    run(large, 2000)
    run(near, 500)
    assert not history.is_barred(large)
    run(small, *[400, 200, 300] * 4)
    assert history.is_barred(large) and not history.gave_wrong_answer(large)
    assert not history.is_barred(near) and not history.is_barred(small)
