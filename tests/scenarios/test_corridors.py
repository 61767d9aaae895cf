import hashlib
from itertools import combinations

import pytest
from highspy import Highs
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.scenarios.corridors import parcels
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.highs.model import read_model
from tests.scenarios.targets import forking, needs_cplex


def corridors(land):
    """Every connected set of parcels that holds the reserves."""
    others = [parcel for parcel in range(land.side**2) if parcel not in land.reserves]
    for count in range(len(others) + 1):
        for chosen in combinations(others, count):
            left, reached = {*chosen, *land.reserves[1:]}, [land.reserves[0]]
            for parcel in reached:
                near = left.intersection(parcels.neighbours(land.side, parcel))
                reached += near
                left -= near
            if not left:
                yield reached


def total(values, corridor):
    return sum(values[parcel] for parcel in corridor)


def test_neighbours_do_not_wrap_around():
    assert [parcels.neighbours(3, p) for p in (0, 2, 4)] == [[1, 3], [1, 5], [1, 3, 5, 7]]


def test_a_name_always_means_the_same_land():
    text = "".join(parcels.as_lp(parcels.generate(7, 100, 1)))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "a7ceafe71156"


@settings(max_examples=30)
@given(st.integers(2, 3), st.integers(0, 200), st.integers(0, 2000))
def test_the_budget_is_the_cheapest_corridor_and_the_slack(side, slack, number):
    land = parcels.generate(side, slack, number)
    cheapest = min(total(land.costs, corridor) for corridor in corridors(land))
    assert land.budget == cheapest + cheapest * slack // 100
    assert len(set(land.reserves)) == 3


@settings(max_examples=20)
@given(st.integers(2, 10), st.integers(0, 2000))
def test_the_start_is_a_solution_even_without_slack(side, number):
    land, solver = parcels.generate(side, 0, number), Highs()
    solver.setOptionValue("output_flag", False)
    with written(".lp", parcels.as_lp(land)) as path:
        model = read_model(solver, path)
    start = parcels.start(land)
    values = [start.get(name, 0) for name in solver.getLp().col_names_]
    assert model.objective(values) == total(land.utilities, land.cheapest)


@pytest.mark.parametrize("solver", ["highs", pytest.param("cplex", marks=needs_cplex)])
def test_the_answer_is_the_best_corridor_within_the_budget(solver):
    with forking(f"paretune.scenarios.paper.{solver}_target:run") as target:
        for slack, number in (0, 1), (40, 2), (100, 3):
            land = parcels.generate(4, slack, number)
            affordable = (c for c in corridors(land) if total(land.costs, c) <= land.budget)
            best = max(total(land.utilities, corridor) for corridor in affordable)
            result = target.run({"cutoff": "10"}, f"corridors-4-{slack}-{number}", 1)
            assert (result["answer"], result["cutoff"]) == (pytest.approx(best), 10)
