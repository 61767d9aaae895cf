from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from paretune.protocol.sessions import ObjectiveInfo
from paretune.tui.dashboard.content.axis import Axis
from paretune.tui.dashboard.content.charts import front_chart
from paretune.tui.dashboard.content.overview import time_left
from tests.tui.dashboard.fixed import SESSIONS

VALUES = st.lists(st.floats(-1e30, 1e30, allow_subnormal=False), min_size=1, max_size=5)


@given(VALUES, st.booleans(), st.booleans(), st.integers(3, 15))
def test_an_axis_holds_all_values_and_a_few_ticks_in_order(values, log, seconds, most):
    axis = Axis(values, log)
    ticks = axis.ticks(most, seconds)
    assert 2 <= len(ticks) <= most + 1
    places = [axis.place(value) for value in sorted(values + ticks)]
    assert places == sorted(places) and places[0] >= 0 and places[-1] <= 1


def test_ticks_are_round():
    assert Axis([0, 7200], log=False).ticks(4, seconds=True) == [0, 1800, 3600, 5400, 7200]
    assert Axis([0, 1, 100], log=True).ticks(4) == [0, 1, 10, 100]


def test_members_beaten_on_the_two_axes_are_set_apart_also_when_maximising():
    def hollow(y):
        chart = front_chart(SESSIONS[3], ObjectiveInfo("runtime", "mean"), y, None, log=False)
        return next(series.points for series in chart.series if series.marker == "○")

    assert hollow(ObjectiveInfo("memory", "mean")) == [(3.5, 620)]
    assert len(hollow(ObjectiveInfo("memory", "mean", maximize=True))) == 3


def test_time_left_follows_the_pace_so_far():
    assert time_left(replace(SESSIONS[3], progress=0.5)) == "18m20s"
    assert time_left(replace(SESSIONS[3], progress=0.0)) == time_left(SESSIONS[1]) == ""
