"""What a session recommends and what it claims, through a real daemon."""

from tests.daemons import write_scenario

SIMULATED = {"target": "deterministic = true\nsimulated = true", "cutoff": 60}
INSTANCES = 'train = "i{1..3}"\ntest = "t{1..8}"'


def tune(daemon, folder, script, values, **options):
    space = f"x categorical {{{', '.join(values)}}} [{values[0]}]\nmode categorical {{a}} [a]\n"
    return daemon.tune(
        write_scenario(folder, script, space=space, **{"instances": INSTANCES} | options)
    )


def pick(daemon, view, **how):
    return daemon.call("session.pick", session=view["session"], **how)


def test_plain_pick_takes_the_gain_that_costs_nothing_and_the_knee_a_trade_off(daemon, tmp_path):
    script = """\
case $x in usual) set 0 3.5;; exact) set 0 0.9;; rough) set 1 0.6;; rougher) set 12 0.5;; esac
echo "{\\"gap\\": $1, \\"runtime\\": $2}"
"""
    values = ["usual", "exact", "rough", "rougher"]
    view = tune(daemon, tmp_path, script, values, objectives=["gap", "runtime"], **SIMULATED)
    config = {"x": "exact", "mode": "a"}
    expected = {"config": config, "changes": {"x": "exact"}, "beats_default": True}
    assert view["recommended"] == expected and pick(daemon, view)["point"]["config"] == config
    assert pick(daemon, view, knee=True)["point"]["changes"] == {"x": "rough"}


def test_a_member_that_the_test_shows_worse_is_not_recommended(daemon, tmp_path):
    script = (
        'case $x$instance in fasti*) t=1;; fast*) t=32;; *) t=2;; esac\necho "{\\"runtime\\": $t}"'
    )
    view = tune(daemon, tmp_path, script, ["safe", "fast"], objectives=["runtime"], **SIMULATED)
    assert view["front"][0]["versus_default"]["runtime"]["verdict"] == "worse"
    assert (view["recommended"]["changes"], view["recommended"]["beats_default"]) == ({}, False)
    for how in ({}, {"best": "runtime"}):
        assert pick(daemon, view, **how)["point"]["changes"] == {}
    assert pick(daemon, view, member=1)["point"]["changes"] == {"x": "fast"}


def test_a_makespan_that_is_four_percent_better_is_not_called_equal(daemon, tmp_path):
    script = 'span=100; [ $x = tight ] && span=96\necho "{\\"makespan\\": $span}"'
    view = tune(daemon, tmp_path, script, ["usual", "tight"], objectives=["makespan"], **SIMULATED)
    [found] = pick(daemon, view)["regressions"]
    assert view["recommended"]["beats_default"] and (found["better"], found["worse"]) == (8, 0)


def test_memory_that_differs_by_less_than_can_be_measured_makes_no_member(daemon, tmp_path):
    options = {"objectives": ["memory", "size"], "instances": 'train = ["i1"]'}
    view = tune(daemon, tmp_path, """echo '{"size": 1}'""", list("abcd"), **options)
    assert [point["changes"] for point in view["front"]] == [{}]


def test_a_stopped_session_claims_nothing(daemon, tmp_path):
    script = 'sleep 0.02; echo "{\\"size\\": $x}"'
    session = daemon.create(
        write_scenario(tmp_path, script, objectives=["size"], budget="runs = 9999")
    )
    daemon.wait_for_runs(session, 12)
    view = daemon.call("session.stop", session=session)
    assert (view["validated"], view["verdict"]) == (False, "")
    assert view["recommended"]["beats_default"] is False
