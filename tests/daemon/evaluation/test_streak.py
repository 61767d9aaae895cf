"""A machine that breaks under a session, for a cause that no file of the target shows."""

from tests.daemons import TRADE_OFF, write_scenario

LICENSED = '[ -e expired ] && { echo "no licence" >&2; exit 7; }\n' + TRADE_OFF


def test_crashes_do_not_count_once_a_run_that_worked_crashes_too(daemon, tmp_path):
    session = daemon.tune(write_scenario(tmp_path, LICENSED, budget="runs = 20"))["session"]
    (tmp_path / "expired").touch()
    daemon.call("session.resume", session=session, budget={"runs": 200})
    view = daemon.call("session.wait", session=session)
    assert view["state"] == "failed" and "no licence" in view["reason"]
    assert view["spent"]["runs"] < 100

    (tmp_path / "expired").unlink()
    daemon.call("session.resume", session=session)
    view = daemon.call("session.wait", session=session)
    assert view["state"] == "finished"
    assert {point["config"]["mode"] for point in view["front"]} == {"b"}
    assert not any(point["unsolved"] for point in [view["default"], *view["front"]])


def test_many_crashes_of_bad_configurations_stand(daemon, tmp_path):
    script = '[ "$x$mode" = 3a ] || exit 1\n' + TRADE_OFF
    view = daemon.tune(write_scenario(tmp_path, script), strategy="random")
    assert view["state"] == "finished" and view["spent"]["failed"] > 10
