"""Whole sessions through the socket, with real shell targets."""

import json
import subprocess

import pytest

from tests.daemons import TRADE_OFF, Refused, ledger, own_runs, write_scenario

STRATEGIES = ["basic", "focused", "guided"]


def configs(view):
    return [(point["config"]["x"], point["config"]["mode"]) for point in view["front"]]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_small_deterministic_space_ends_early_with_its_pareto_set(daemon, tmp_path, strategy):
    scenario = write_scenario(
        tmp_path,
        budget="runs = 1000",
        target="deterministic = true",
        instances='train = ["i1", "i2"]\ntest = ["t1", "t2", "t3"]',
    )
    view = daemon.tune(scenario, strategy=strategy)

    assert (view["state"], view["phase"]) == ("finished", "done")
    assert configs(view) == [(x, "b") for x in "012345"]
    assert view["front"][0]["costs"] == view["front"][0]["test_costs"] == {"size": 0, "error": 5}
    assert view["default"]["costs"] == {"size": 4, "error": 3}
    assert {point["runs"] for point in view["front"]} == {view["default"]["runs"]}
    assert own_runs(view) <= 36 + 3 and view["reason"]
    assert view["test_spent"]["runs"] == 7 * 3
    assert len(ledger(tmp_path)) == view["spent"]["runs"] + 21
    assert len(set(ledger(tmp_path))) == own_runs(view) - 3 + 21  # three show that it is exact


def test_budget_of_runs_is_never_exceeded(daemon, tmp_path):
    view = daemon.tune(write_scenario(tmp_path, budget="runs = 50"))
    assert 40 <= view["spent"]["runs"] == len(ledger(tmp_path)) <= 50

    # Each failure in validation calls for a control run, the last one too.
    script = '[ "$x$mode" = 3a ] && exit 1\n' + TRADE_OFF
    controls = 0
    for runs in (20, 21, 22):
        view = daemon.tune(write_scenario(tmp_path / str(runs), script, budget=f"runs = {runs}"))
        assert view["spent"]["runs"] <= runs
        controls += view["spent"]["control"]
    assert controls


def test_target_time_overshoots_by_at_most_the_runs_in_flight(daemon, tmp_path):
    script = 'echo "{\\"runtime\\": 1, \\"size\\": $x}"'
    scenario = write_scenario(
        tmp_path,
        script,
        objectives=["runtime", "size"],
        budget="target_time = 40",
        target="simulated = true",
    )
    assert 30 <= daemon.tune(scenario)["spent"]["target_time"] == len(ledger(tmp_path)) <= 41


def test_budget_that_can_never_be_spent_is_refused_in_time(daemon, tmp_path):
    script = 'echo "{\\"runtime\\": 0, \\"size\\": $((seed % 7))}"'
    scenario = write_scenario(
        tmp_path, script, objectives=["size"], budget="target_time = 9", target="simulated = true"
    )
    assert "never end" in daemon.tune(scenario, strategy="basic")["reason"]


def test_wall_time_ends_a_session_whose_target_uses_no_cpu(daemon, tmp_path):
    view = daemon.tune(write_scenario(tmp_path, "sleep 0.05\n" + TRADE_OFF, budget="wall_time = 1"))
    assert view["state"] == "finished" and view["spent"]["wall_time"] >= 0.7


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_target_that_always_fails_stops_early_and_shows_how(daemon, tmp_path, strategy):
    scenario = write_scenario(tmp_path, "echo no module named x >&2; exit 3", budget="runs = 9999")
    view = daemon.tune(scenario, strategy=strategy)

    assert view["state"] == "failed" and view["spent"]["runs"] <= 202
    for part in ("solver.sh", str(tmp_path), "no module named x"):
        assert part in view["reason"]


def test_failures_of_a_failed_session_are_not_reused(daemon, tmp_path):
    scenario = write_scenario(tmp_path, '[ "$LICENCE" ] || exit 1\n' + TRADE_OFF)
    assert daemon.tune(scenario)["state"] == "failed"
    view = daemon.tune(scenario, caller={"env": daemon.env | {"LICENCE": "yes"}})
    assert view["state"] == "finished" and view["default"]["unsolved"] == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_search_goes_on_when_only_the_default_crashes(daemon, tmp_path, strategy):
    script = '[ "$x$mode" = 3a ] && exit 1\n' + TRADE_OFF
    scenario = write_scenario(tmp_path, script, budget="runs = 200", target="deterministic = true")
    view = daemon.tune(scenario, strategy=strategy)

    assert view["state"] == "finished" and view["default"]["unsolved"] == 1
    assert configs(view) and ("3", "a") not in configs(view)
    assert any("default" in notice for notice in view["warnings"])


def test_listed_command_repeats_a_failed_run(daemon, tmp_path):
    script = '[ "$mode" = c ] && { echo "broke on $instance" >&2; exit 7; }\n' + TRADE_OFF
    name = "a b'$(touch pwned)"
    view = daemon.tune(write_scenario(tmp_path, script, instances=f'train = ["{name}"]'))
    failed = daemon.runs(view["session"], statuses=["crashed"])

    assert len(failed) == view["spent"]["failed"] > 0
    again = subprocess.run(
        failed[0]["command"], shell=True, cwd=failed[0]["folder"], capture_output=True, text=True
    )
    assert again.returncode == 7 and again.stderr == failed[0]["stderr"] == f"broke on {name}\n"
    assert not (tmp_path / "pwned").exists()


CHEAT = """\
if [ "$mode" = c ]; then echo '{"size": 0, "answer": "UNSAT"}'
else echo "{\\"size\\": $((x + 1)), \\"answer\\": \\"SAT\\"}"; fi
"""


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_quick_wrong_answers_stay_off_the_front(daemon, tmp_path, strategy):
    scenario = write_scenario(
        tmp_path, CHEAT, objectives=["size"], budget="runs = 150", target="deterministic = true"
    )
    view = daemon.tune(scenario, strategy=strategy)

    assert configs(view) and all(mode != "c" for _, mode in configs(view))
    assert any("DISAGREE" in notice for notice in view["warnings"])


def test_overruled_runs_are_shown_as_wrong_and_their_values_named(daemon, tmp_path):
    scenario = write_scenario(
        tmp_path, CHEAT, objectives=["size"], budget="runs = 150", target="deterministic = true"
    )
    view = daemon.tune(scenario, strategy="random")
    session = view["session"]
    assert any("WRONG ANSWERS come with mode=c." in each for each in view["warnings"])

    runs, wrong = daemon.runs(session), daemon.runs(session, statuses=["wrong"])
    assert wrong and wrong == [run for run in runs if run["config"]["mode"] == "c"]
    assert all("UNSAT is overruled" in run["cause"] for run in wrong)
    right = daemon.call("session.runs", session=session, statuses=["success"])
    assert right["total"] == len(runs) - len(wrong)
    daemon.call("session.export", session=session, folder=str(tmp_path / "out"))
    exported = json.loads((tmp_path / "out" / "runs.json").read_text())
    assert {r["run"] for r in exported if r["status"] == "wrong"} == {r["run"] for r in wrong}


def test_answer_against_the_known_one_is_marked_wrong(daemon, tmp_path):
    (tmp_path / "answers.txt").write_text("i1 SAT\n")
    instances = 'train = ["i1"]\nanswers = "answers.txt"'
    view = daemon.tune(write_scenario(tmp_path, CHEAT, objectives=["size"], instances=instances))
    wrong = daemon.runs(view["session"], statuses=["wrong"])

    assert {run["config"]["mode"] for run in wrong} == {"c"}
    assert "known answer is SAT" in wrong[0]["cause"]


def test_targets_get_the_submitters_environment_which_stays_private(daemon, tmp_path):
    secret = "s3cr3t-t0ken"
    scenario = write_scenario(tmp_path, f"[ ${{#TOKEN}} = {len(secret)} ] || exit 1\n" + TRADE_OFF)
    view = daemon.tune(scenario, caller={"env": daemon.env | {"TOKEN": secret}})

    assert view["state"] == "finished" and view["spent"]["failed"] == 0
    assert secret not in f"{view}{daemon.runs(view['session'])}{daemon.home.log.read_text()}"
    assert {path.stat().st_mode & 0o077 for path in daemon.home.folder.iterdir()} == {0}


def test_bad_submissions_are_refused_and_leave_no_session(daemon, tmp_path):
    before = daemon.call("session.list")["sessions"]
    with pytest.raises(Refused, match="choose from"):
        daemon.create(write_scenario(tmp_path), strategy="best")
    with pytest.raises(Refused, match="no budget"):
        daemon.create(write_scenario(tmp_path, budget=""))
    with pytest.raises(Refused, match=r"scenario\.toml:\d+:.*cutoff"):
        daemon.create(write_scenario(tmp_path, target="cutof = 3"))
    assert len(daemon.call("session.list")["sessions"]) == len(before)


def test_check_tries_the_default_once(daemon, tmp_path):
    report = daemon.call("scenario.check", scenario=str(write_scenario(tmp_path)))

    assert report["ok"] and report["space"]["parameters"] == 2
    assert (
        report["trial"]["metrics"]["size"] == 4 and "solver.sh 3 a i1" in report["trial"]["command"]
    )
    assert len(ledger(tmp_path)) == 1
