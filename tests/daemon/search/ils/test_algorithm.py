"""The moves of the iterated local search, in spaces far too large to enumerate or to sample."""

import pytest

from paretune.daemon.stats.pareto import distance
from tests.daemon.search.ils.observe import changes, count, noiseless, observe
from tests.daemon.search.toys import BOTH

pytestmark = pytest.mark.parametrize("name", ["basic", "focused"])
SIZE = 16
SPACE = (3,) * SIZE  # 43 million configurations
NEIGHBOURS = 2 * SIZE
DEFAULT, ONES = ("0",) * SIZE, ("1",) * SIZE


def default_is_best(values, case):
    return {"runtime": 1 + changes(values)}


def ones_are_best(values, case):
    return {"runtime": 1 + SIZE - count(values, "1")}


def test_the_local_search_begins_at_the_best_of_the_default_and_random_starts(name):
    tried = observe(name, noiseless(SPACE, random_starts=7), ones_are_best, runs=9).tried
    default, *starts, first_step = tried
    assert default == DEFAULT
    assert all(distance(start, DEFAULT) > 4 for start in starts)
    most = max(start.count("1") for start in starts)
    assert any(distance(first_step, start) == 1 for start in starts if start.count("1") == most)


def test_the_local_search_moves_to_the_first_better_neighbour_until_the_optimum(name):
    observed = observe(name, noiseless(SPACE), ones_are_best, runs=200)
    assert observed.members == [ONES]
    current, *steps = observed.tried[: observed.tried.index(ONES) + 1]
    for config in steps:
        assert distance(config, current) == 1
        current = max(current, config, key=lambda each: each.count("1"))


def test_the_local_search_follows_trade_offs_to_the_true_pareto_front(name):
    def target(values, case):
        """Each of the first five parameters trades time for size. All other changes cost both."""
        traded = list(values.values())[:5].count("1")
        waste = changes(values) - traded
        return {"runtime": 1 + traded + waste, "size": 6 - traded + waste}

    problem = noiseless(SPACE, BOTH, perturbation=1)
    members = observe(name, problem, target, runs=5 * NEIGHBOURS).members
    costs = [tuple(target(problem.space.values(config), None).values()) for config in members]
    assert costs == [(1 + traded, 6 - traded) for traded in range(6)]


@pytest.mark.parametrize("steps", [3, 6])
def test_a_local_optimum_is_perturbed_by_so_many_steps(name, steps):
    problem = noiseless((2,) * 60, perturbation=steps)  # where a walk seldom turns back
    tried = observe(name, problem, default_is_best, runs=500).tried
    distances = [distance(config, problem.space.default) for config in tried]
    assert distances[:61] == [0] + [1] * 60
    assert max(distances) == steps + 1  # a neighbour of where the walk ended


def test_perturbation_escapes_from_a_local_optimum(name):
    def target(values, case):
        """The default beats all that are fewer than three steps away."""
        return ones_are_best(values, case) if changes(values) else {"runtime": SIZE - 1.5}

    assert observe(name, noiseless(SPACE), target, runs=400).members == [ONES]


def test_a_restart_descends_from_anywhere_and_keeps_the_incumbent(name):
    observed = observe(name, noiseless(SPACE, restart_probability=1), default_is_best, runs=150)
    start, first_step = observed.tried[1 + NEIGHBOURS :][:2]
    assert distance(start, DEFAULT) > 6
    assert distance(start, first_step) == 1
    assert all(front.members == [DEFAULT] for front in observed.fronts[1:])


@pytest.mark.parametrize(("probability", "found"), [(0, DEFAULT), (0.5, ONES)])
def test_only_a_restart_leaves_a_basin_that_is_wider_than_a_perturbation(name, probability, found):
    def target(values, case):
        if changes(values) < 6:
            return {"runtime": 1.5 + changes(values)}
        return ones_are_best(values, case)

    problem = noiseless(SPACE, restart_probability=probability)
    assert observe(name, problem, target, runs=500).members == [found]
