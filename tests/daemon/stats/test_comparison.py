import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from paretune.daemon.stats.comparison import Baseline, student_quantile, student_tail
from paretune.daemon.stats.objectives import Objective

RATE = 0.025
TIME = st.floats(1e-3, 1e3)
PAIRS = st.lists(st.tuples(TIME, TIME), min_size=6, max_size=12).map(lambda p: np.array(p).T)
STATISTICS = st.sampled_from(["mean", "median", "geomean"])
few = settings(max_examples=25)


def compared(costs, base, statistic="mean"):
    goal = Objective("runtime", statistic)
    [estimate] = Baseline([goal], range(len(base)), base[None], RATE).compare(costs[None])
    return estimate


@pytest.mark.parametrize("freedom", [2, 5, 30, 2000])
def test_students_table_agrees_with_scipy(freedom):
    for tail in (0.4, 0.05, 0.025, 0.002, 0.0004):
        score = stats.t.isf(tail, freedom)
        assert student_tail(score, freedom) == pytest.approx(tail, rel=0.01)
        assert student_tail(-score, freedom) == pytest.approx(1 - tail, rel=0.001)
        assert stats.t.sf(student_quantile(tail, freedom), freedom) == pytest.approx(tail, rel=0.05)


@few
@given(PAIRS, STATISTICS)
def test_an_interval_holds_its_estimate_and_no_time_below_zero(pair, statistic):
    found = compared(*pair, statistic)
    base = Objective("runtime", statistic).summarise(pair[1])
    assert -base * (1 + 1e-9) <= found.low <= found.difference <= found.high
    assert 0 <= found.p <= 1
    assert found.high >= 0 or found.p <= RATE


@few
@given(PAIRS, st.sampled_from([2.0**-20, 2.0**20]))
def test_the_unit_of_cost_changes_no_finding(pair, unit):
    found, scaled = compared(*pair), compared(*pair * unit)
    assert scaled.p == pytest.approx(found.p)
    assert (scaled.low / unit, scaled.high / unit) == pytest.approx((found.low, found.high))


@few
@given(PAIRS, STATISTICS)
def test_equal_runs_are_the_same_and_a_steady_halving_is_a_gain(pair, statistic):
    base = pair[0].clip(0.1, 100)
    assert compared(base, base, statistic) == (0, 1, 0, 0)
    assert compared(base / 2, base, statistic).high < 0


def test_five_runs_give_no_interval():
    assert compared(np.ones(5), np.full(5, 2.0))[2:] == (None, None)


def test_noise_is_called_a_gain_within_the_rate():
    pairs = np.random.default_rng(1).lognormal(0, 1, (300, 2, 8))
    assert sum(compared(*pair).high < 0 for pair in pairs) <= 300 * RATE * 1.5
