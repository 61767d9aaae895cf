"""A budget of wall time covers everything, and what the test adds is told at the start."""

from tests.daemon.sessions.test_learn import scenario_in
from tests.daemons import TRADE_OFF, write_scenario

# Each of these sessions would take minutes if its limit left something out.
WITH_TEST = 'train = ["i1", "i2"]\ntest = "t{1..2000}"'
SLACK = 30  # seconds, for a busy machine


def wall_time(view):
    return view["spent"]["wall_time"] + view["test_spent"]["wall_time"]


def test_the_test_ends_with_the_wall_time(daemon, tmp_path):
    options = {"instances": WITH_TEST, "budget": "wall_time = 1.5"}
    view = daemon.tune(write_scenario(tmp_path, "sleep 0.05\n" + TRADE_OFF, **options))
    assert view["state"] == "finished" and view["front"] and wall_time(view) < SLACK
    assert 0 < view["test_spent"]["runs"] < 2000 and "within its wall time" in view["test_plan"]


def test_a_long_run_ends_with_the_wall_time_and_is_no_failure(daemon, tmp_path):
    script = "[ $(wc -l < ledger) -gt 8 ] && sleep 600\n" + TRADE_OFF
    view = daemon.tune(write_scenario(tmp_path, script, cutoff=600, budget="wall_time = 1"))
    assert view["state"] == "finished" and wall_time(view) < SLACK
    assert view["spent"]["failed"] == 0 and view["recommended"]["beats_default"] is False


def test_learning_ends_with_the_wall_time_and_has_a_model(daemon, tmp_path):
    scenario = scenario_in(tmp_path, cutoff=600, budget="wall_time = 2")
    solver = tmp_path / "solver.sh"
    head, body = solver.read_text().split("ledger\n")
    solver.write_text(f"{head}ledger\n[ $(wc -l < ledger) -gt 30 ] && sleep 600\n{body}")
    view = daemon.tune(scenario, kind="learn", strategy=None)
    assert view["state"] == "finished", view["reason"]
    assert view["learning"]["fitted"] and wall_time(view) < SLACK


def test_the_cost_of_the_test_is_announced_and_kept_to(daemon, tmp_path):
    options = {"instances": 'train = ["i1"]\ntest = "t{1..7}"', "target": "deterministic = true"}
    scenario = write_scenario(tmp_path, objectives=["size"], **options)
    created = daemon.call("session.create", scenario=str(scenario), strategy="focused")
    assert "7 runs for the default and the best configuration" in created["test_plan"]
    assert "at most 2m20s of target time" in created["test_plan"]
    assert daemon.call("session.wait", session=created["session"])["test_spent"]["runs"] == 2 * 7
