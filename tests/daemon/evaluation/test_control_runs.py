"""Changes that no key shows, outages and lost runs, through a real daemon."""

import pytest

from tests.daemons import TRADE_OFF, ledger, own_runs, write_scenario

EXHAUSTIVE = {
    "budget": "runs = 1000",
    "target": "deterministic = true",
    "instances": 'train = ["i1", "i2"]',
}
PARETO_SET = [{"x": x, "mode": "b"} for x in "012345"]
WIDE = "x integer [1, 1000] [500]\nmode categorical {a} [a]\n"


def resume(daemon, view):
    daemon.call("session.resume", session=view["session"])
    return daemon.call("session.wait", session=view["session"])


def is_unharmed(view):
    points = [view["default"], *view["front"]]
    configs = [point["config"] for point in view["front"]]
    return configs == PARETO_SET and not any(point["unsolved"] for point in points)


@pytest.mark.parametrize(
    ("source", "deterministic"),
    [("$BEST", "true"), ("$BEST", "false"), ("$(cat best.dat)", "true")],
)
def test_an_undeclared_change_between_sessions_retires_the_stored_runs(
    daemon, tmp_path, source, deterministic
):
    script = f'best={source}; echo "{{\\"size\\": $((best + (x - best) * (x - best)))}}"'
    scenario = write_scenario(
        tmp_path,
        script,
        objectives=["size"],
        budget="runs = 30",
        target=f"deterministic = {deterministic}",
        instances='train = ["i1"]',
        space="x ordinal {1, 3, 5} [3]\nmode categorical {a} [a]\n",
    )
    for best in ("1", "5"):
        (tmp_path / "best.dat").write_text(best)
        view = daemon.tune(scenario, caller={"env": daemon.env | {"BEST": best}})
        assert view["recommended"]["changes"] == {"x": best}
    assert view["spent"]["cached"] == 0 and "Earlier runs are not reused" in view["notices"][-1]


@pytest.mark.parametrize("deterministic", ["true", "false"])
def test_an_undeclared_change_within_a_session_is_found_and_is_no_gain(
    daemon, tmp_path, deterministic
):
    script = """\
[ -e edited ] || [ $(wc -l < ledger) -lt 12 ] || { : > edited; echo 50 > prices.dat; }
read price < prices.dat || price=50; echo "{\\"size\\": $price}"
"""
    options = {"objectives": ["size"], "space": WIDE, "budget": "runs = 120"}
    scenario = write_scenario(
        tmp_path, script, target=f"deterministic = {deterministic}", **options
    )
    (tmp_path / "prices.dat").write_text("100\n")
    view = daemon.tune(scenario, cores=1, strategy="random")
    if deterministic == "true":
        assert view["state"] == "paused" and "gives size 50 where it gave 100" in view["reason"]
        view = resume(daemon, view)
    else:
        assert "gives size 50 where it gave 100" in view["notices"][-1]
    assert view["state"] == "finished" and view["default"]["costs"] == {"size": 50}
    assert view["recommended"]["changes"] == {}


@pytest.mark.parametrize("failure", ["exit 1", """echo '{"status": "timeout"}' && exit"""])
def test_an_outage_pauses_the_session_and_is_held_against_nothing(daemon, tmp_path, failure):
    script = f"[ -e down ] && [ $(wc -l < ledger) -gt 8 ] && {failure}\n{TRADE_OFF}"
    scenario = write_scenario(tmp_path, script, **EXHAUSTIVE)
    (tmp_path / "down").touch()
    paused = daemon.tune(scenario)
    assert paused["state"] == "paused" and "a run that worked fails now" in paused["reason"]

    (tmp_path / "down").unlink()
    view = resume(daemon, paused)
    assert is_unharmed(view)
    runs = daemon.runs(view["session"])
    solved = {run["command"] for run in runs if run["status"] == "success"}
    assert {run["command"] for run in runs if run["config"] in PARETO_SET} <= solved
    assert is_unharmed(daemon.tune(scenario, seed=2))


@pytest.mark.parametrize("mishap", ["kill -KILL $$", "kill -STOP $$"])
def test_a_run_that_is_killed_or_frozen_once_is_made_again(daemon, tmp_path, mishap):
    script = f'[ "$x$mode" = 0b ] && mkdir once && {mishap}\n{TRADE_OFF}'
    view = daemon.tune(write_scenario(tmp_path, script, cutoff=0.1, **EXHAUSTIVE))
    assert (tmp_path / "once").exists() and view["spent"]["failed"] == 0 and is_unharmed(view)


def test_a_crash_that_repeats_counts_and_is_stored(daemon, tmp_path):
    scenario = write_scenario(tmp_path, f'[ "$x$mode" = 0b ] && exit 1\n{TRADE_OFF}', **EXHAUSTIVE)
    view = daemon.tune(scenario)
    assert view["state"] == "finished" and PARETO_SET[0] not in [p["config"] for p in view["front"]]
    crashes = [start for start in ledger(tmp_path) if start.startswith("0 b")]
    assert len(crashes) == 2 * view["spent"]["failed"] > 0
    assert daemon.tune(scenario)["spent"]["failed"] == 0


def test_a_second_session_on_an_exhausted_space_pays_only_for_its_evidence(daemon, tmp_path):
    scenario = write_scenario(tmp_path, **EXHAUSTIVE)
    first, second = daemon.tune(scenario), daemon.tune(scenario)
    assert second["front"] == first["front"] and daemon.searched(second) == []
    assert own_runs(second) == 2 * (len(PARETO_SET) + 1) and second["spent"]["control"] >= 3
