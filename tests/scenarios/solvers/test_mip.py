from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.scenarios.solvers import mip, results

# 1 <= x + 2 y <= 8, with x a whole number up to 4 and y either 0 or in [2, 3]
MODEL = mip.LinearModel(
    maximize=False,
    costs=[1, 10],
    offset=100,
    lower=[0, 2],
    upper=[4, 3],
    integer=[True, False],
    semi=[False, True],
    row_lower=[1],
    row_upper=[8],
    rows=[0, 0],
    columns=[0, 1],
    values=[1, 2],
)


@pytest.mark.parametrize(
    ("solution", "value"),
    [
        ([1, 2.5], 126),
        ([1, 0], 101),
        ([4 + 1e-7, 2], pytest.approx(124)),
        ([0, 0], None),
        ([4, 3], None),
        ([5, 0], None),
        ([1, 1], None),
        ([1.5, 2], None),
        ([1, float("nan")], None),
    ],
)
def test_only_feasible_solutions_have_a_value(solution, value):
    assert MODEL.objective(solution) == value


@pytest.mark.parametrize(
    ("solution", "value"),
    [
        ([5, 0, 1], 105),
        ([5, 0, 5e-6], 50),  # a closed site serves everybody, and the dear source must step in
        ([1e-4, 5 - 1e-4, 1e-10], pytest.approx(50)),  # a trickle, of no consequence
        ([6, 0, 6e-6], None),  # nothing can step in
    ],
)
def test_a_solution_is_worth_what_it_is_with_its_integers_rounded(solution, value):
    demand = solution[0] + solution[1]
    sites = mip.LinearModel(  # x + dear = demand, and x <= 1e6 open
        maximize=False,
        costs=[1, 10, 100],
        offset=0,
        lower=[0, 0, 0],
        upper=[inf, 5, 1],
        integer=[False, False, True],
        semi=[False] * 3,
        row_lower=[demand, -inf],
        row_upper=[demand, 0],
        rows=[1, 0, 0, 1],
        columns=[0, 0, 1, 2],
        values=[1, 1, 1, -1e6],
    )
    assert sites.objective(solution) == value


@pytest.mark.parametrize(
    ("claimed", "checked", "bound", "result"),
    [
        (90, 90, 100, {"gap": 10}),
        (100, 100, 100.005, {"gap": 0, "answer": 100}),
        (0, 0, 0, {"gap": 0, "answer": 0}),
        (-5, -5, 5, {"gap": 100}),
        (90, 90, inf, {"gap": 100}),
        (90, 90, None, {"gap": 100}),
        (90, None, 100, {"status": "wrong"}),
        (95, 90, 100, {"status": "wrong"}),
        (90, 90, 80, {"status": "wrong"}),
    ],
)
def test_results_when_maximising(claimed, checked, bound, result):
    found = results.solved(claimed, checked, bound, maximize=True)
    assert {key: found[key] for key in found.keys() - {"objective", "bound"}} == result


@given(st.floats(-1e9, 1e9), st.floats(0, 1e9))
def test_the_gap_is_bounded_and_the_same_in_both_senses(value, distance):
    up = results.solved(value, value, value + distance, maximize=True)
    down = results.solved(-value, -value, -value - distance, maximize=False)
    assert 0 <= up["gap"] == down["gap"] <= 100
