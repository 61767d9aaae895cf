"""Adaptive capping: the runs that it stops, and that it never stops a winner."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.search.ils.capping import MIN_CAP, cap_for
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from tests.daemon.search.ils.observe import changes, count, noiseless, observe
from tests.daemon.search.ils.test_cost_table import STATISTICS, TIMES, filled
from tests.daemon.search.toys import BOTH, success

VARIANTS = pytest.mark.parametrize("name", ["basic", "focused"])
SPACE = (3,) * 12


def default_is_quick(values, case):
    return {"runtime": 40 if changes(values) else 1, "wall_time": 1, "size": 1}


@VARIANTS
def test_a_neighbour_is_stopped_once_it_cannot_beat_the_current_configuration(name):
    runs = observe(name, noiseless(SPACE, capping=True), default_is_quick, runs=25).runs
    for _, _, outcome in runs[1:]:
        assert outcome.status is RunStatus.CAPPED
        assert 1 < outcome.runtime < 1.1


@VARIANTS
def test_after_a_restart_runs_are_stopped_at_twice_the_cost_of_the_incumbent(name):
    problem = noiseless(SPACE, capping=True, restart_probability=1)
    runs = observe(name, problem, default_is_quick, runs=100).runs
    assert 2 < max(outcome.runtime for _, _, outcome in runs) < 2.1


@VARIANTS
def test_a_descent_takes_the_same_course_in_less_time(name):
    def target(values, case):
        return {"runtime": (13 - count(values, "1")) / 10 + 20 * count(values, "2")}

    def descent(capping):
        runs = observe(name, noiseless(SPACE, capping=capping), target, runs=150).runs
        tried = [config for config, _, _ in runs]
        steps = tried.index(("1",) * 12)
        return tried[:steps], sum(outcome.runtime for _, _, outcome in runs[:steps])

    (capped_course, capped_time), (course, time) = descent(True), descent(False)
    assert capped_course == course
    assert capped_time < time / 2


@pytest.mark.parametrize(
    "objectives", [BOTH, (Objective("wall_time"),), (Objective("runtime", failure=1.0),)]
)
def test_nothing_is_capped_unless_a_long_cpu_time_is_sure_to_lose(objectives):
    problem = noiseless(SPACE, objectives, capping=True)
    runs = observe("focused", problem, default_is_quick, runs=20).runs
    assert all(outcome.status is RunStatus.SUCCESS for _, _, outcome in runs)


@given(STATISTICS, st.lists(TIMES, max_size=5), st.integers(0, 5), st.floats(1e-6, 40))
def test_a_capped_configuration_could_not_have_won(statistic, times, later, bound):
    objective = Objective("runtime", statistic)
    table, _ = filled((objective,), map(success, times))
    cap = cap_for(table, table.default, len(times), len(times) + 1 + later, bound)
    assert cap == 0 or cap >= MIN_CAP
    if cap < 1e300:
        assert objective.summarise(np.array([*times, cap, *[0.0] * later])) > bound
