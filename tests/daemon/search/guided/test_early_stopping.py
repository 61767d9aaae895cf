"""Runs that fall behind the best curves are stopped, and still tell the surrogate something."""

import pytest

from paretune.daemon.search.guided.early_stopping import least_cost
from paretune.daemon.search.problem import HELD_OUT, Outcome
from paretune.daemon.stats.curves import Curve
from paretune.daemon.stats.objectives import CurveMeasure, Objective
from paretune.protocol.runs import RunStatus
from tests.daemon.search.guided.toys import SWITCHES, Session, problem, slowness
from tests.daemons import Daemon, write_scenario

CUTOFF = 10
TIME_THEN_GAP = Objective("goal", curve=CurveMeasure(kind="time_then_gap"))


def points(slowness):
    """The gap halves every so many seconds."""
    gaps = ((step * slowness, 50 * 0.5**step) for step in (0.25 * k for k in range(1, 41)))
    return [
        {"runtime": time, "wall_time": time, "objective": 100 + gap, "bound": 100, "score": -gap}
        for time, gap in gaps
    ]


def never_solved(values, case):
    curve = [point for point in points(8 * slowness(values)) if point["runtime"] <= CUTOFF]
    score = curve[-1]["score"] if curve else -100
    goal = CUTOFF * (1 + 8 * (-score / (100 - score)) ** 0.5)
    return {"runtime": CUTOFF, "curve": curve, "goal": goal, "score": score}


@pytest.mark.parametrize(
    ("goal", "is_on"),
    [(TIME_THEN_GAP, True), (Objective("score", maximize=True), True), (TIME_THEN_GAP, False)],
)
def test_where_nothing_finishes(goal, is_on):
    scenario = problem(SWITCHES, [goal], instances=1, cutoff=CUTOFF, early_stopping=is_on)
    session = Session(scenario, never_solved, seconds=60 * CUTOFF, seed=3)
    stopped = [case for _, case, run in session.paid if run.status is RunStatus.CAPPED]
    assert bool(stopped) == is_on
    assert all(case.repeat < HELD_OUT for case in stopped)
    assert slowness(session.members[0]) < 1


def test_a_capped_run_is_thought_the_slower_the_larger_its_gap():
    scenario = problem(SWITCHES, [TIME_THEN_GAP], cutoff=CUTOFF)
    best = Outcome(RunStatus.SUCCESS, 5, (5,), curve=Curve.of(points(0.5)), wall_time=5)
    whole = (best._replace(runtime=100, curve=Curve.of(points(each))) for each in (0.6, 1, 4))
    near, far, hopeless = (least_cost(scenario, 0, run.cut_short(6, None), best) for run in whole)
    assert 6 <= near < far < CUTOFF < hopeless


BEHIND = """\
echo '{"objective": 200, "bound": 100}'
[ $mode = a ] && echo '{"objective": 110}' || echo '{"objective": 190}'
while :; do :; done
"""


def test_a_process_that_is_behind_is_stored_as_capped_at_its_own_time(tmp_path):
    path = write_scenario(
        tmp_path / "scenario",
        BEHIND,
        objectives=["time_then_gap"],
        budget="target_time = 2.5",
        cutoff=0.2,
        instances='train = ["i"]',
        space="x ordinal {0} [0]\nmode categorical {a, b, c, d} [a]",
    )
    daemon = Daemon(tmp_path / "home").start(cores=1)
    try:
        view = daemon.tune(path)
        capped = [run for run in daemon.runs(view["session"]) if run["status"] == "capped"]
    finally:
        daemon.stop()
    assert (view["state"], view["front"][0]["config"]["mode"]) == ("finished", "a")
    assert capped
    assert all(run["config"]["mode"] != "a" and run["runtime"] < 0.2 for run in capped)
