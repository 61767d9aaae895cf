"""Which configuration gets how many runs."""

from itertools import islice, takewhile
from statistics import median

import pytest

from tests.daemon.search.ils.observe import changes, observe
from tests.daemon.search.toys import BOTH, RUNTIME, landscape, make_problem

SPACE = (3,) * 12
DEFAULT = ("0",) * 12
RACING = pytest.mark.parametrize("name", ["focused", "random"])


def problem_with(objectives=RUNTIME, **options):
    return make_problem(SPACE, objectives, train=100, capping=False, random_starts=0, **options)


def positions(problem):
    """Where each case stands in the sequence of the seed that `observe` uses."""
    return {case: at for at, case in enumerate(islice(problem.training_cases(1), 1000))}


@pytest.mark.parametrize("name", ["basic", "focused", "random"])
def test_all_configurations_meet_the_same_cases_in_the_same_order(name):
    problem = problem_with(BOTH, basic_runs=7)
    order = list(positions(problem))
    for cases in observe(name, problem, landscape(), runs=300).cases.values():
        assert cases == order[: len(cases)]


def test_basic_gives_every_configuration_the_same_number_of_runs():
    observed = observe("basic", problem_with(basic_runs=7), landscape(), runs=7 * 30)
    assert [len(cases) for cases in observed.cases.values()] == [7] * 30


@RACING
def test_the_incumbent_gains_runs_while_losers_are_dropped_after_one(name):
    observed = observe(name, problem_with(), lambda v, _: {"runtime": 1 + changes(v)}, runs=400)
    default, *others = map(len, observed.cases.values())
    assert observed.members == [DEFAULT]
    assert default >= 10
    assert median(others) <= 2


@pytest.mark.parametrize(("streak", "runs"), [(0, 3), (6, 7), (100, 12)])
def test_intensification_lasts_as_long_as_a_lucky_streak_but_at_most_ten_runs(streak, runs):
    problem = problem_with()
    position = positions(problem)

    def target(values, case):
        return {"runtime": 20 - position[case] if position[case] < streak else 30}

    made = observe("focused", problem, target, runs=15).runs
    # The first two runs are those of the initialisation.
    assert len(list(takewhile(lambda run: run[0] == DEFAULT, made))) == runs


def test_a_comparison_on_equally_many_runs_intensifies_its_winner():
    def target(values, case):
        return {"runtime": 1 + sum(value != "1" for value in values.values())}

    observed = observe("focused", problem_with(), target, runs=300)
    # Each step of this descent beats the last, and so ends with more runs than the last had.
    incumbents = dict.fromkeys(config for front in observed.fronts for config in front.members)
    runs = [len(observed.cases[config]) for config in incumbents]
    assert len(runs) == 13
    assert runs[-1] >= runs[1] + 11


@RACING
def test_a_challenger_that_is_lucky_at_first_needs_all_the_runs_of_the_incumbent(name):
    problem = problem_with()
    position = positions(problem)

    def target(values, case):
        """All others beat the default on the first two cases, and lose by far from then on."""
        if not changes(values):
            return {"runtime": 2}
        return {"runtime": 1 if position[case] < 2 else 10 + changes(values)}

    observed = observe(name, problem, target, runs=200)
    assert all(front.members == [DEFAULT] for front in observed.fronts[1:])
    assert 3 <= median(map(len, observed.cases.values())) <= 4  # until the luck is over


def test_bad_luck_on_the_first_case_is_not_final():
    problem = make_problem((3, 3, 3), RUNTIME, train=100, capping=False)
    position, best = positions(problem), {"p0": "1", "p1": "0", "p2": "0"}

    def target(values, case):
        if values == best:
            return {"runtime": 1 if position[case] else 5}
        return {"runtime": 2 + changes(values)}

    assert observe("focused", problem, target, runs=300).members == [problem.space.config(best)]


def test_a_loser_gains_a_run_whenever_it_is_compared_again():
    def target(values, case):
        """The default's neighbours lose every comparison, and no walk of two steps ends there."""
        return {"runtime": 40 if changes(values) == 1 else 1 + changes(values)}

    problem = make_problem((2,) * 12, RUNTIME, train=100, capping=False, perturbation=2)
    cases = observe("focused", problem, target, runs=600).cases
    assert median(len(cases[config]) for config in problem.space.neighbours(DEFAULT)) >= 4
