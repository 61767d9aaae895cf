"""Learning from runs made elsewhere."""

from random import Random

import pytest

from tests.daemon.sessions.test_learn import paretune, scenario_in

SCENARIO = """\
[parameters]
mode = { values = ["a", "b", "c"], default = "a" }
x = { range = [0.0, 1.0], default = 0.5 }
[target]
cutoff = 100
[instances]
train = "i{0..39}"
test = "i{40..49}"
features = "features.csv"
[objectives]
runtime = "par10"
"""


def seconds(number, mode, x):
    return (1 + number % 5) * (1 + x) * {"a": 3, "bc"[number % 2]: 1}.get(mode, 5)


def learnt_from(daemon, folder, runs, **options):
    (path := folder / "scenario.toml").write_text(SCENARIO)
    features = "".join(f"i{n},{n % 2},{n % 5}\n" for n in range(50))
    (folder / "features.csv").write_text(f"instance,kind,size\n{features}")
    if runs:
        rows = "".join(f"i{n},{mode},{x},{seconds(n, mode, x)}\n" for n, mode, x in runs)
        (folder / "runs.csv").write_text(f"instance,mode,x,runtime\n{rows}")
        daemon.call("scenario.import", scenario=str(path), table=str(folder / "runs.csv"))
    return daemon.tune(path, kind="learn", **{"strategy": None} | options)


def test_a_full_table_is_learnt_and_judged_by_its_own_runs(daemon, tmp_path):
    configs = ("a", 0.5), ("b", 0.123), ("c", 0.123)
    view = learnt_from(daemon, tmp_path, [(n, *config) for n in range(50) for config in configs])
    found = view["learning"]
    assert (view["state"], view["spent"]["runs"], found["policy"]) == ("finished", 0, "model")
    assert "not on this machine" in view["verdict"]
    assert found["validation"]["estimated"] == found["test"]["estimated"] == 0
    assert found["test"]["model"]["costs"]["runtime"] == pytest.approx(3 * 1.123)
    assert found["test"]["default"]["costs"]["runtime"] == pytest.approx(3 * 1.5 * 3)
    advice = daemon.call("model.recommend", session=view["session"], instances=["i41"])
    assert advice["recommendations"][0]["config"] == {"mode": "c", "x": 0.123}
    refused = paretune(daemon, "recommend", view["session"], "i41", "--run")
    assert refused.returncode == 2 and "no target to run" in refused.stderr


def test_a_table_of_random_runs_is_judged_by_estimates_and_says_so(daemon, tmp_path):
    rng = Random(1)
    view = learnt_from(
        daemon, tmp_path, [(n % 40, rng.choice("abc"), rng.random()) for n in range(240)]
    )
    assert view["learning"]["policy"] == "model" and "are estimates" in view["verdict"]
    assert view["learning"]["test"] is None  # the table has no run on a test instance
    advice = daemon.call("model.recommend", session=view["session"], instances=["i40", "i41"])
    configs = [each["config"] for each in advice["recommendations"]]
    assert [each["mode"] for each in configs] == ["b", "c"] and configs[0]["x"] < 0.3


def test_with_neither_target_nor_runs_the_session_says_what_to_do(daemon, tmp_path):
    view = learnt_from(daemon, tmp_path, [])
    assert view["state"] == "failed" and "paretune import" in view["reason"]


def test_beside_a_target_imported_runs_train_but_own_runs_judge(daemon, tmp_path):
    path = scenario_in(tmp_path, budget="runs = 60")
    rows = "".join(
        f"i{n},{mode},0,{100 if mode == 'bc'[n >= 10] else 800}\n"
        for n in range(20)
        for mode in "abc"
    )
    (tmp_path / "runs.csv").write_text(f"instance,mode,x,error\n{rows}")
    daemon.call("scenario.import", scenario=str(path), table=str(tmp_path / "runs.csv"))
    view = daemon.tune(path, kind="learn", strategy=None)
    tested = view["learning"]["test"]
    assert tested["estimated"] is None and tested["model"]["costs"]["error"] < 8
    assert any("Imported runs train the model (54)" in each for each in view["notices"])
