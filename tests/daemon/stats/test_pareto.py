from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.stats.pareto import dominates, non_dominated, select_front, thin

COSTS = st.lists(st.tuples(*[st.integers(-3, 5).map(float)] * 3), min_size=1, max_size=30)


@given(COSTS)
def test_non_dominated_agrees_with_the_definition(points):
    costs = {(index,): point for index, point in enumerate(points)}
    best = {a for a in points if not any(dominates(b, a) for b in points)}
    assert [costs[config] for config in non_dominated(costs, (0,))] == sorted(best)


@given(COSTS, st.integers(2, 6))
def test_a_selected_front_is_full_and_keeps_an_undominated_default(points, size):
    costs = {(index,): point for index, point in enumerate(points)}
    whole, front = non_dominated(costs, (0,)), select_front(costs, (0,), size)
    assert set(front) <= set(whole)
    assert len(set(front)) == min(size, len(whole))
    assert ((0,) in front) == (not any(dominates(point, points[0]) for point in points))


def test_of_equal_costs_the_one_nearest_the_default_stays():
    costs = {("b", "b"): (1.0,), ("a", "b"): (1.0,), ("a", "a"): (2.0,)}
    assert non_dominated(costs, ("a", "a")) == [("a", "b")]


def test_thinning_keeps_the_ends_and_skips_a_crowd():
    places = [-10, -9.9, -9.8, -9.7, -5, 0, 9.8, 9.9, 10]
    assert thin({(x,): (x, -x) for x in places}, 4) == [(-10,), (-5,), (0,), (10,)]
