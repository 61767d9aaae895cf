"""Pausing, extending, stopping, crashing and carrying on."""

import json
import subprocess

import psutil
import pytest

from tests.daemons import TRADE_OFF, Refused, ask, ledger, own_runs, wait_until, write_scenario

SLOW = "sleep 0.03\n" + TRADE_OFF
STUCK = "[ -e go ] || { echo $$ >> pids; sleep 600; }\n" + TRADE_OFF


def stuck_targets(folder, count=1):
    pids = folder / "pids"
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) >= count)
    return [psutil.Process(int(pid)) for pid in pids.read_text().split()]


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))


def test_pause_lets_runs_finish_and_resume_repeats_none(daemon, tmp_path):
    session = daemon.create(write_scenario(tmp_path, SLOW))
    daemon.wait_for_runs(session, 5)
    paused = daemon.call("session.pause", session=session)
    assert (paused["state"], paused["running"]) == ("paused", 0)
    assert paused["spent"]["runs"] == len(ledger(tmp_path)) < 60

    daemon.call("session.resume", session=session)
    view = daemon.call("session.wait", session=session)
    assert view["state"] == "finished"
    assert view["spent"]["runs"] == len(ledger(tmp_path)) <= 60
    assert len(set(ledger(tmp_path))) == own_runs(view)


def test_resume_overtakes_a_pause_that_waits_for_a_run(daemon, tmp_path):
    script = "echo $$ >> pids; until [ -e go ]; do sleep 0.02; done\n" + TRADE_OFF
    session = daemon.create(write_scenario(tmp_path, script, budget="runs = 9"))
    stuck_targets(tmp_path)
    with daemon.connect() as stream:
        pause = {"jsonrpc": "2.0", "method": "session.pause", "params": {"session": session}}
        stream.write(json.dumps(pause).encode() + b"\n")
        ask(stream, "daemon.info")
        ask(stream, "session.resume", session=session)
        (tmp_path / "go").touch()
        assert ask(stream, "session.wait", session=session)["state"] == "finished"


def test_pause_now_kills_runs_and_charges_nothing(daemon, tmp_path):
    session = daemon.create(write_scenario(tmp_path, STUCK))
    targets = stuck_targets(tmp_path)
    paused = daemon.call("session.pause", session=session, now=True)
    assert paused["spent"]["runs"] == 0 and all_gone(targets)

    (tmp_path / "go").touch()
    daemon.call("session.resume", session=session)
    assert daemon.call("session.wait", session=session)["spent"]["failed"] == 0


@pytest.mark.parametrize("strategy", ["focused", "guided"])
def test_finished_session_is_extended_by_more_budget(daemon, tmp_path, strategy):
    scenario = write_scenario(tmp_path, budget="runs = 30")
    session = daemon.tune(scenario, strategy=strategy)["session"]
    scenario.unlink()  # a session has its own copy
    with pytest.raises(Refused, match="more budget"):
        daemon.call("session.resume", session=session)

    daemon.call("session.resume", session=session, budget={"runs": 40})
    view = daemon.call("session.wait", session=session)
    assert view["budget"]["runs"] == 70 and 55 <= view["spent"]["runs"] <= 70
    assert len(set(ledger(tmp_path))) == own_runs(view)


def test_stop_keeps_a_front_and_remove_forgets_the_session(daemon, tmp_path):
    session = daemon.create(write_scenario(tmp_path, SLOW, budget="runs = 9999"))
    daemon.wait_for_runs(session, 12)
    with pytest.raises(Refused, match="stop it first"):
        daemon.call("session.remove", session=session)

    view = daemon.call("session.stop", session=session)
    assert view["state"] == "stopped" and view["front"] and view["default"]
    daemon.call("session.remove", session=session)
    with pytest.raises(Refused, match="no session"):
        daemon.call("session.get", session=session)


def test_a_later_session_gets_its_share_of_the_cores(daemon, tmp_path):
    long = daemon.create(write_scenario(tmp_path / "long", SLOW, budget="runs = 99999"))
    daemon.wait_for_runs(long, 4)
    assert daemon.tune(write_scenario(tmp_path / "short", SLOW, budget="runs = 20"))["front"]
    assert daemon.call("session.stop", session=long)["state"] == "stopped"


@pytest.mark.parametrize("limit", [{"cores": 1}, {"target": "max_parallel = 1"}])
def test_runs_in_flight_stay_within_the_sessions_limit(daemon, tmp_path, limit):
    script = "mkdir busy || exit 1\nsleep 0.01\nrmdir busy\n" + TRADE_OFF
    scenario = write_scenario(tmp_path, script, budget="runs = 20", target=limit.get("target", ""))
    assert daemon.tune(scenario, cores=limit.get("cores"))["spent"]["failed"] == 0


def test_killed_daemon_leaves_no_target_and_looking_starts_none(own_daemon, tmp_path):
    daemon = own_daemon.start()
    paused = daemon.create(write_scenario(tmp_path / "paused", STUCK))
    daemon.call("session.pause", session=paused, now=True)
    interrupted = daemon.create(write_scenario(tmp_path, STUCK))
    targets = stuck_targets(tmp_path)
    daemon.kill()
    wait_until(lambda: all_gone(targets))

    (tmp_path / "go").touch()
    daemon.start("--dormant")
    assert [s["state"] for s in daemon.call("session.list")["sessions"]] == ["paused", "queued"]
    assert daemon.call("daemon.info")["busy"] == 0
    daemon.call("daemon.wake")
    daemon.wait_for_runs(interrupted, 1)
    assert daemon.call("session.get", session=paused)["state"] == "paused"


def test_targets_terminated_along_with_the_daemon_have_not_crashed(own_daemon, tmp_path):
    session = own_daemon.start().create(write_scenario(tmp_path, STUCK), cores=1)
    [target] = stuck_targets(tmp_path)
    target.terminate()
    wait_until(lambda: all_gone([target]))
    own_daemon.stop()
    assert own_daemon.start("--dormant").runs(session) == []


def test_second_daemon_leaves_the_first_alone(daemon):
    second = subprocess.run(daemon.command(), capture_output=True, text=True)
    assert second.returncode == 3 and str(daemon.process.pid) in second.stderr
    assert daemon.call("daemon.info")["pid"] == daemon.process.pid


@pytest.mark.parametrize("strategy", ["focused", "guided"])
def test_a_seed_fixes_a_simulated_session_on_one_core(own_daemon, tmp_path, monkeypatch, strategy):
    script = 'echo "{\\"runtime\\": $((1 + x + seed % 3)), \\"size\\": $((9 - x + seed % 2))}"'
    scenario = write_scenario(
        tmp_path, script, objectives=["runtime", "size"], target="simulated = true"
    )
    sessions = []
    for hash_seed in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        front = own_daemon.start().tune(scenario, strategy=strategy, cores=1, seed=5)["front"]
        sessions.append((front, ledger(tmp_path)))
        own_daemon.stop()
        own_daemon.home.database.unlink()
        (tmp_path / "ledger").unlink()
    assert sessions[0] == sessions[1]


def test_new_cores_are_used_before_any_run_has_ended(own_daemon, tmp_path):
    scenario = write_scenario(tmp_path, STUCK, cutoff=600)
    own_daemon.start(cores=1).create(scenario)
    stuck_targets(tmp_path)
    own_daemon.call("daemon.set_cores", cores=3)
    assert len(stuck_targets(tmp_path, 3)) == 3
