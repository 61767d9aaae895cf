from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.search.budget import extend, limits, override, share
from paretune.protocol.sessions import Budget, Spent

seconds = st.none() | st.floats(1, 1e6)
budgets = st.builds(Budget, seconds, seconds, st.none() | st.integers(1, 10**6)).filter(limits)


def test_a_given_limit_replaces_only_its_own_kind():
    assert override(Budget(100, None, 50), Budget(target_time=5)) == Budget(5, None, 50)


def test_other_limits_grow_in_proportion():
    assert extend(Budget(100, None, 50), Spent(), Budget(target_time=100)) == Budget(200, None, 100)


def test_an_absurd_extension_stays_finite():
    extended = extend(Budget(1e-9, 5, 50), Spent(), Budget(target_time=1e308, wall_time=1e308))
    assert extended.runs == 10**15
    assert share(override(Budget(), Budget(runs=10**400)), 0, 1, 0) > 0


@given(budgets, budgets)
def test_a_used_up_budget_has_room_again_once_extended(budget, more):
    spent = Spent(budget.target_time or 7, budget.runs or 7, budget.wall_time or 7)
    assert share(extend(budget, spent, more), spent.target_time, spent.runs, spent.wall_time) < 1
