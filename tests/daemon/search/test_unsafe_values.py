import random

import pytest

from paretune.daemon.search import driver
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Parameter, Space, SpaceSpec
from paretune.daemon.space.vectors import encode, settle
from paretune.protocol.runs import RunStatus
from tests.daemon.search.toys import RUNTIME, make_problem, make_space
from tests.memory import MemoryEvaluator, run_virtually

SPACE = Space(
    SpaceSpec((*make_space(*[3] * 8).parameters, Parameter("gap", "real", 0.2, low=0.0, high=1.0)))
)


def history_of(errs, seed=0, checker=False):
    """Of the default and 150 random configurations. Only instance 0 can show the fault."""
    history, rng = RunHistory(make_problem(SPACE, RUNTIME)), random.Random(seed)
    for config in [SPACE.default, *(SPACE.sample(rng) for _ in range(150))]:
        for instance in range(2):
            wrong = instance == 0 and config != SPACE.default and errs(SPACE.values(config))
            outcome = Outcome(RunStatus.SUCCESS, 1.0, (1.0,), 578.27 if wrong else 568.1)
            history.add(
                config,
                Case(instance),
                Outcome(RunStatus.WRONG, 1.0) if wrong and checker else outcome,
            )
    return history


FAULTS = {
    "value": lambda v: v["p1"] == "2",
    "pair": lambda v: v["p1"] == "2" and v["p4"] == "1",
    "pair with a default": lambda v: v["p1"] == "2" and v["p4"] == "0",
    "pair with any change": lambda v: v["p1"] == "2" and v["p4"] != "0",
    "two pairs": lambda v: v["p1"] == "2" and "1" in (v["p4"], v["p5"]),
    "range": lambda v: v["gap"] > 0.8,
}


@pytest.mark.parametrize("checker", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_untried_configurations_are_barred_for_the_values_that_err(fault, checker):
    history, rng = history_of(FAULTS[fault], checker=checker), random.Random(99)
    untried = [SPACE.sample(rng) for _ in range(300)]
    guilty = {config for config in untried if FAULTS[fault](SPACE.values(config))}
    barred = set(filter(history.is_barred, untried))
    assert barred <= guilty and len(barred) >= 0.9 * len(guilty)

    clauses = tuple(each.clause(SPACE) for each in history.unsafe_values())
    _, legal = settle(Space(SpaceSpec(SPACE.parameters, clauses)), encode(SPACE, untried))
    assert legal.tolist() == [config not in barred for config in untried]


def test_slips_that_no_value_causes_bar_nobody_else():
    for seed in range(10):
        rng = random.Random(seed)
        assert not history_of(lambda _, rng=rng: rng.random() < 0.04, seed).unsafe_values()


def test_a_wrong_configuration_solves_nothing():
    history = history_of(FAULTS["value"])
    wrong = next(iter(history.answer_check.overruled()))
    assert history.wrong_cases(wrong) == [Case(0)]
    assert history.unsolved(wrong, [Case(1)]) == 1 and not history.unsolved(
        SPACE.default, [Case(0)]
    )


@pytest.mark.parametrize("strategy", driver.STRATEGIES)
def test_a_search_goes_on_around_a_quick_unsafe_pair(strategy):
    def target(values, case):
        changes = [value == "1" for value in values.values()]
        wrong = changes[0] and changes[1] and case.instance % 2
        return {"runtime": 20 * 0.7 ** sum(changes), "answer": "UNSAT" if wrong else "SAT"}

    async def session():
        problem = make_problem([2] * 6, RUNTIME, train=6, deterministic=True)
        evaluator = MemoryEvaluator(problem, target, runs=250)
        searcher = driver.STRATEGIES[strategy](evaluator, 1, None)
        return (await driver.Tuner(evaluator, searcher, 1).tune()).front

    [member] = run_virtually(session()).members
    assert member[:2] != ("1", "1") and member.count("1") >= 4
