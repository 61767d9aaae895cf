"""Every action, against a real daemon."""

import shlex

import pytest

from paretune.protocol.launch import find_daemon
from tests.daemon.sessions.test_ask_tell import Caller
from tests.daemon.sessions.test_learn import scenario_in
from tests.daemons import TRADE_OFF, ledger, wait_until, write_scenario
from tests.tui.dashboard.driver import dashboard

pytestmark = pytest.mark.anyio

GATED = "while [ ! -e open ]; do sleep 0.05; done\n" + TRADE_OFF
CRASHING = '[ $x = 5 ] && { echo "[red]out of[/] licences" >&2; exit 3; }\n' + TRADE_OFF


def state(daemon, session=1):
    return daemon.call("session.get", session=session)["state"]


async def test_a_newcomer_is_led_past_mistakes_to_a_first_front(own_daemon, tmp_path):
    own_daemon.start()
    write_scenario(tmp_path / "mine")
    (tmp_path / "broken.toml").write_text('"[b]spaec" = 1\n')
    async with dashboard(own_daemon.home) as user:
        await user.sees("No sessions yet", "Press n")
        await user.click("n New")
        await user.sees("regions bundled", "broken.toml:1", "[b]spaec")
        await user.click("mine/", times=2)
        await user.sees("2 parameters", "4 training")
        assert not ledger(tmp_path / "mine")
        await user.press("t", "Tune a scenario")
        await user.enter(time="5x")
        await user.sees("'5x' is not a duration")
        await user.enter(time="", strategy="magic")
        await user.sees("unknown strategy 'magic'")
        await user.enter(strategy="focused", runs=20, seed=7, cores=1)
        await user.sees("Session 1 (mine): finished", "#1", "◆ default")
    found = own_daemon.call("session.get", session=1)
    assert (found["budget"]["runs"], found["seed"], found["cores"]) == (20, 7, 1)


async def test_steering_a_session_from_start_to_removal(own_daemon, tmp_path):
    daemon = own_daemon.start(cores=1)
    daemon.create(write_scenario(tmp_path / "gated", GATED, cutoff=600, budget="runs = 12"))
    async with dashboard(daemon.home) as user:
        await user.sees("searching", "1/1 cores busy", "1 gated", "10m")
        await user.press("c", "The daemon's cores")
        await user.enter(cores=99999)
        await user.sees("4096")
        await user.enter(cores=3)
        await user.sees("/3 cores busy", "s Stop")
        await user.press("s", "Stop session 1 (gated)?")
        await user.press("enter", "s Stop")  # a stray Enter cancels
        await user.misses("Cancel")
        assert state(daemon) == "running"
        await user.press("P", "Pause session 1 (gated) now?")
        await user.press("y", "1 paused", "0/3 cores busy", "r Resume")
        await user.press("r", "1 running", "1 gated")
        await user.press("s", "Stop (y)")
        await user.click("Stop (y)")
        await user.sees("1 stopped", "r Resume")
        await user.press("r", "1 running", "1 gated")
        await user.until(lambda: user.app.shared.snapshot.sessions[1].running)
        await user.press("p")
        await user.until(lambda: user.app._notifications)  # that it waits for them
        await user.press("e", "Extend session 1")
        await user.enter()
        await user.sees("say how much")
        assert state(daemon) == "running"  # its runs are still in flight
        (tmp_path / "gated" / "open").touch()
        await user.until(lambda: state(daemon) == "paused")
        await user.enter(runs=8)
        await user.sees("1 finished", "d Remove")
        assert daemon.call("session.get", session=1)["budget"]["runs"] == 20
        await user.press("enter", "Session 1 (gated)", "d Remove")
        await user.press("d", "Remove session 1 (gated)?")
        await user.press("y", "No sessions yet")
    assert daemon.call("session.list")["sessions"] == []


async def test_exploring_a_front_and_its_runs(daemon, tmp_path):
    scenario = write_scenario(tmp_path / "s", CRASHING, budget="runs = 120")
    found = daemon.tune(scenario)
    spent = found["spent"]
    assert 0 < spent["failed_time"] < spent["target_time"]
    async with dashboard(daemon.home, found["session"], (160, 50)) as user:
        await user.sees("↑ error (mean)  → size (mean)", "From the default to #1", "Arguments")
        await user.press("x", "↑ size (mean)  → error (mean)")
        await user.press("y", "↑ error (mean)  → size (mean)")
        await user.press("l", "↑ log error")
        await user.click("#2")
        await user.sees("From the default to #2", "■ #2")
        await user.press("a")
        assert user.app.clipboard == shlex.join(found["front"][1]["arguments"])
        await user.click("Progress")
        await user.sees("Where the budget went", "↑ size (mean)  → runs")
        await user.until(lambda: user.app.shared.snapshot.trajectory)
        await user.press("y", "↑ error (mean)  → runs")
        await user.press("3", f"1-50 of {spent['runs']}", "] Older")
        await user.press("right_square_bracket", " 51-", "[ Newer")
        await user.press("left_square_bracket", " 1-50 of")
        await user.press("f", f"of {spent['failed']} ", "crashed", "[red]out of[/] licences")
        await user.press("a")
        assert "sh solver.sh" in user.app.clipboard
        await user.press("4", "Changes from the default")
        await user.press("escape", "SCENARIO")


async def test_learning_and_asking_for_a_recommendation(daemon, tmp_path):
    scenario = scenario_in(tmp_path / "kinds")
    async with dashboard(daemon.home) as user:
        await user.sees("n New")
        await user.press("n", "bundled")
        await user.press("l", "Learn a configuration")
        await user.enter(scenario=scenario, weights="error=1")
        await user.sees("(kinds): finished", "Cross-validated", "best single", "log predicted")
        await user.press("2", "Press Enter")
        await user.press("enter")
        await user.enter(instance="broken")
        await user.sees("could not be computed")
        await user.enter(instance="i19", pins="x=2")
        await user.sees("i19: predicted", "2 c", "a Copy")
        await user.press("a")
        assert user.app.clipboard == "2 c"


async def test_it_reconnects_and_looking_sets_nothing_going(own_daemon, tmp_path):
    daemon, folder = own_daemon.start(cores=1), tmp_path / "gated"
    daemon.create(write_scenario(folder, GATED, cutoff=600))
    wait_until(lambda: ledger(folder))
    daemon.stop()
    async with dashboard(daemon.home, 1) as user:
        await user.sees("1 interrupted; w carries on", "(gated): queued")
        assert len(ledger(folder)) == 1 and find_daemon(daemon.home).dormant
        daemon.call("daemon.stop")
        await user.sees("Reconnecting", "w Wake")
        assert not find_daemon(daemon.home)
        await user.press("w", "1 running", "(gated): searching")
        await user.press("q")


def test_without_a_terminal_it_says_so(paretune):
    outcome = paretune("tui")
    assert outcome.status == 2 and "needs a terminal" in outcome.err


async def test_a_study_is_shown_paused_and_resumed_with_a_trial_open(daemon):
    caller = Caller(daemon, strategy="random")
    caller.tell(caller.ask())
    trial = caller.ask()
    async with dashboard(daemon.home, caller.session) as user:
        await user.sees("by ask and tell")
        await user.press("p", "paused")
        caller.tell(trial)
        await user.press("r", "running")
    assert caller.ask() and caller.call("session.stop")["spent"]["runs"] == 2
