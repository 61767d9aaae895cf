from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.daemon.experiment.indicators import contrasts, indicators, repeats_needed


def pairs(fronts):
    return [(each.hypervolume, each.epsilon) for each in indicators(fronts)]


def test_two_objectives_worked_out_on_paper():
    # Normalised: (1, 2) and (2, 1); (1.5, 1.5); (2, 2). Up to (2.1, 2.1) the first three cover
    # 0.5 * 0.1 + 0.5 * 0.6 + 0.1 * 1.1 = 0.46, and the fronts 0.21, 0.36, 0.01 and nothing.
    fronts = [[(0, 300), (10, 100)], [(5, 200)], [(10, 300)], []]
    assert pairs(fronts) == [(0.25, 0.5), (0.1, 0.5), (0.45, 1.0), (0.46, 1.1)]


def test_three_objectives_worked_out_on_paper():
    # Boxes of 1.1 * 1.1 * 0.1 and 0.1 * 0.1 * 1.1, which share one of 0.1 ** 3.
    assert pairs([[(0, 0, 1)], [(1, 1, 0)]]) == [(0.01, 1.0), (0.12, 1.0)]


def test_one_objective_gives_the_normalised_distance_from_the_best():
    assert pairs([[(2,)], [(3,), (9,)], [(6,)]]) == [(0, 0), (0.25, 0.25), (1, 1)]


def test_a_dominated_outlier_does_not_squeeze_the_scale():
    fronts = [[(0, 1), (1, 0)], [(1, 1)]]
    assert pairs([[*fronts[0], (1e9, 1e9)], fronts[1]]) == pairs(fronts)


def slowly(fronts):
    """In exact arithmetic, by the definitions."""

    def covers(a, b):
        return all(x <= y for x, y in zip(a, b, strict=True))

    fronts = [[p for p in f if not any(covers(q, p) and q != p for q in f)] for f in fronts]
    columns = list(zip(*(point for front in fronts for point in front), strict=True))
    fronts = [
        [
            [
                1 + Fraction(v - min(c), max(c) - min(c) or 1)
                for v, c in zip(p, columns, strict=True)
            ]
            for p in front
        ]
        for front in fronts
    ]
    every = [point for front in fronts for point in front]
    edges = [sorted({*column, Fraction(21, 10)}) for column in zip(*every, strict=True)]
    cells = list(product(*map(pairwise, edges)))

    def volume(points):
        inside = (c for c in cells if any(covers(p, [low for low, _ in c]) for p in points))
        return sum(prod(high - low for low, high in cell) for cell in inside)

    def epsilon(points):
        return max(
            min(max(x - y for x, y in zip(p, goal, strict=True)) for p in points) for goal in every
        )

    return [(float(volume(every) - volume(front)), float(epsilon(front))) for front in fronts]


@settings(max_examples=40)
@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(st.tuples(*[st.integers(-2, 2)] * width), min_size=1, max_size=4),
            min_size=1,
            max_size=3,
        )
    )
)
def test_indicators_agree_with_their_definitions(fronts):
    for found, expected in zip(pairs(fronts), slowly(fronts), strict=True):
        assert found == pytest.approx(expected, abs=1e-9)


def test_too_few_repeats_are_not_tested():
    assert [repeats_needed(count) for count in (2, 3, 6)] == [6, 7, 10]
    assert contrasts({"a": [0, 1, 2, 3, 4], "b": [5, 7, 9, 11, 13]}) == []


def test_contrasts_are_exact_and_corrected():
    low = list(range(8))
    high = [2 * value + 1 for value in low]
    found = contrasts({"high": high, "low": low, "twin": low})
    # Eight differences of one sign: p = 2 / 256, times three tests.
    assert [(c.better, c.worse, c.p, c.significant) for c in found] == [
        ("low", "high", 6 / 256, True),
        ("twin", "high", 6 / 256, True),
        ("low", "twin", 1.0, False),
    ]
