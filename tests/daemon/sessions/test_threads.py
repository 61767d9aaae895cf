"""Runs with several threads, which the wall clock limits and whose CPU time the budget pays."""

import pytest

from tests.daemons import Refused, ledger, write_scenario

# Two busy processes, which say so when they are asked to stop. With x = 0 it ends at once.
BUSY = """\
[ "$x" = 0 ] && exit 0
trap 'echo asked >> stops; exit' TERM
for each in 1 2; do while :; do :; done & done; wait"""
TWO = "x ordinal {0, 1} [0]\nmode categorical {a} [a]\n"
ONCE = {"instances": 'train = ["i1"]', "objectives": (), "space": TWO}


def own_runs(daemon, view):
    return [run for run in daemon.runs(view["session"]) if not run["control"]]


def test_the_wall_clock_stops_a_run_and_the_budget_pays_its_cpu_time(daemon, tmp_path):
    scenario = write_scenario(tmp_path, BUSY, cutoff=0.3, target="deterministic = true", **ONCE)
    view = daemon.tune(scenario, threads=2, strategy="guided")

    assert [(o["name"], o["statistic"]) for o in view["objectives"]] == [("wall_time", "par10")]
    runs = daemon.runs(view["session"])
    stopped = [run for run in runs if run["status"] in ("capped", "timeout")]
    assert stopped and (tmp_path / "stops").exists()
    for run in stopped:
        assert "wall limit" not in run["cause"]
        assert run["runtime"] == run["metrics"]["runtime"] or run["status"] == "timeout"
        assert run["metrics"]["cores"] == 2
    assert view["spent"]["target_time"] >= sum(run["runtime"] for run in runs) - 1e-9


def test_stored_runs_answer_a_shorter_cutoff_on_their_own_clock_only(daemon, tmp_path):
    def tune(cutoff, objective):
        settings = ONCE | {"objectives": [objective, "memory"], "target": "deterministic = true"}
        script = '[ "$x" = 0 ] || sleep 0.4'
        view = daemon.tune(write_scenario(tmp_path, script, cutoff=cutoff, **settings))
        assert view["state"] == "finished"
        return view, [run for run in own_runs(daemon, view) if run["config"]["x"] == "1"]

    assert tune(5, "wall_time")[1][0]["status"] == "success"
    view, fresh = tune(0.3, "wall_time")
    assert view["spent"]["cached"] == 2 and all(run["status"] != "success" for run in fresh)
    assert [point["config"]["x"] for point in view["front"]] == ["0"]
    view, fresh = tune(0.3, "runtime")
    assert view["spent"]["cached"] == 0 and fresh[0]["status"] == "success"


def test_tuned_threads_take_their_cores_and_give_a_front(daemon, tmp_path):
    script = """\
mkdir "running-$x-$$"; ls -d running-* | xargs >> together
sleep "0.$((x == 1 ? 2 : 0))"; rmdir "running-$x-$$" """
    scenario = write_scenario(
        tmp_path,
        script,
        objectives=("wall_time", "cores"),
        target='threads = "x"\ndeterministic = true',
        instances='train = ["i1", "i2", "i3"]',
        space="x integer [1, 2] [1]\nmode categorical {a} [a]\n",
    )
    view = daemon.tune(scenario)

    assert {p["config"]["x"]: p["costs"]["cores"] for p in view["front"]} == {1: 1, 2: 2}
    together = (tmp_path / "together").read_text().splitlines()
    assert {len(line.split()) for line in together if "running-2" in line} == {1}
    assert any(line.count("running-1") == 2 for line in together)

    (tmp_path / "ledger").write_text("")
    daemon.tune(scenario, threads=2, budget={"runs": 4})
    assert {line[0] for line in ledger(tmp_path)} == {"2"}


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("", {"threads": 3}, "3 threads, but the daemon has cores for 2"),
        ("threads = 2", {"cores": 1}, "--cores is 1"),
        ('threads = "mod"', {}, "scenario.toml:5: threads needs a number or a parameter"),
        ('threads = "x"', {}, "whole numbers from 1"),
    ],
)
def test_threads_that_cannot_be_had_are_refused(daemon, tmp_path, target, options, words):
    with pytest.raises(Refused, match=words):
        daemon.create(write_scenario(tmp_path, target=target), **options)


def test_a_known_solver_gets_its_threads_and_its_parameter_file_keeps_them(daemon, tmp_path):
    pytest.importorskip("ortools")
    scenario = tmp_path / "scenario.toml"
    scenario.write_text('extends = "paretune:jobshop"\n[instances]\ntrain = ["jobshop-4-4-1"]\n')
    view = daemon.tune(scenario, threads=2, budget={"runs": 4}, test=False, strategy="guided")

    assert {run["config"]["threads"] for run in own_runs(daemon, view)} == {2}
    picked = daemon.call("session.pick", session=view["session"], format="options")
    assert "num_workers: 2" in picked["text"]
