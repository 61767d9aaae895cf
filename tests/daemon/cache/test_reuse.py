"""What one session reuses of another, and what it must not."""

import pytest

from tests.daemons import TRADE_OFF, ledger, own_runs, write_scenario

EXHAUSTIVE = {"budget": "runs = 1000", "target": "deterministic = true"}


def default_size(view):
    return view["default"]["costs"]["size"]


@pytest.mark.parametrize("strategy", ["focused", "guided"])
def test_a_second_search_pays_for_no_run_of_the_first(daemon, tmp_path, strategy):
    scenario = write_scenario(tmp_path)
    first, second = (daemon.tune(scenario, strategy=strategy) for _ in range(2))

    assert second["spent"]["cached"] > 0
    assert len(ledger(tmp_path)) == first["spent"]["runs"] + second["spent"]["runs"] <= 120
    searched = daemon.searched(first) + daemon.searched(second)
    assert len(set(searched)) == len(searched) > 60


def test_sessions_at_once_share_their_runs_in_flight(daemon, tmp_path):
    scenario = write_scenario(tmp_path, "sleep 0.02\n" + TRADE_OFF, budget="runs = 25")
    sessions = [daemon.create(scenario) for _ in range(3)]
    views = [daemon.call("session.wait", session=session) for session in sessions]

    searched = [start for view in views for start in daemon.searched(view)]
    assert len(set(searched)) == len(searched) > 25
    assert len(ledger(tmp_path)) == sum(view["spent"]["runs"] for view in views)


def test_edited_solver_misses(daemon, tmp_path):
    assert default_size(daemon.tune(write_scenario(tmp_path, **EXHAUSTIVE))) == 4
    edited = write_scenario(tmp_path, TRADE_OFF.replace("extra=1", "extra=2"), **EXHAUSTIVE)
    assert default_size(daemon.tune(edited)) == 5


def test_edited_instance_misses_and_the_others_hit(daemon, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / "in" / name).write_text("1")
    script = 'echo "{\\"size\\": $((x + $(cat "$instance")))}"'
    scenario = write_scenario(
        tmp_path, script, objectives=["size"], instances='train = "in"', **EXHAUSTIVE
    )
    assert default_size(daemon.tune(scenario, strategy="basic")) == 4
    (tmp_path / "in" / "b").write_text("3")
    view = daemon.tune(scenario, strategy="basic")

    assert default_size(view) == 5 and view["spent"]["cached"] > 0


def test_instance_behind_a_suffix_is_part_of_the_key(daemon, tmp_path):
    script = 'echo "{\\"size\\": $(cat "$instance")}"'
    scenario = write_scenario(tmp_path, script, objectives=["size"], instances='train = ["a"]')
    scenario.write_text(scenario.read_text().replace("{instance}", "{instance}.dat"))
    for size in (1, 100):
        (tmp_path / "a.dat").write_text(str(size))
        assert default_size(daemon.tune(scenario)) == size


def test_runs_of_a_solver_that_was_edited_for_a_while_are_not_reused(daemon, tmp_path):
    slow = "sleep 0.02\n" + TRADE_OFF
    scenario = write_scenario(tmp_path, slow, budget="runs = 9999")
    session = daemon.create(scenario)
    runs = daemon.wait_for_runs(session, 2)["spent"]["runs"]
    write_scenario(tmp_path, 'sleep 0.02; echo \'{"size": -9, "error": -9}\'')
    daemon.wait_for_runs(session, runs + 10)
    assert "solver.sh" in daemon.call("session.stop", session=session)["reason"]

    view = daemon.tune(write_scenario(tmp_path, slow, budget="runs = 30"))
    assert default_size(view) == 4 and view["best"]["size"] >= 0


def test_edited_file_that_an_argument_names_misses(daemon, tmp_path):
    script = 'echo "{\\"size\\": $(cat "$5")}"'
    scenario = write_scenario(tmp_path, script, objectives=["size"], budget="runs = 5")
    scenario.write_text(scenario.read_text().replace('"{seed}"', '"{seed}", "results.log"'))
    for size in (1, 22):
        (tmp_path / "results.log").write_text(str(size))
        assert default_size(daemon.tune(scenario)) == size


def test_key_finds_a_session_only_while_its_files_hold(daemon, tmp_path):
    scenario, key = write_scenario(tmp_path, budget="runs = 9"), str(tmp_path)
    first = daemon.tune(scenario, key=key)
    assert daemon.tune(scenario, key=key) == first
    write_scenario(tmp_path, TRADE_OFF.replace("extra=1", "extra=2"), budget="runs = 9")
    assert default_size(daemon.tune(scenario, key=key)) == 5
    assert daemon.call("session.get", session=first["session"]) == first


def test_failed_session_costs_others_none_of_their_runs(daemon, tmp_path):
    script = '[ "$instance" = bad ] && exit 1\n' + TRADE_OFF
    daemon.tune(write_scenario(tmp_path, script, **EXHAUSTIVE))
    bad = write_scenario(tmp_path, script, instances='train = ["bad"]', **EXHAUSTIVE)
    assert daemon.tune(bad)["state"] == "failed"
    again = daemon.tune(write_scenario(tmp_path, script, **EXHAUSTIVE))
    assert own_runs(again) == 7 * 4  # to validate the front and the default


def test_declared_environment_variable_is_part_of_the_key(daemon, tmp_path):
    scenario = write_scenario(
        tmp_path, 'echo "{\\"size\\": $SIZE}"', objectives=["size"], target='env = ["SIZE"]'
    )
    for size in (1, 2):
        view = daemon.tune(scenario, caller={"env": daemon.env | {"SIZE": str(size)}})
        assert default_size(view) == size


def test_module_that_a_function_imports_late_is_part_of_the_key(daemon, tmp_path):
    (tmp_path / "target.py").write_text(
        "import importlib\n"
        "def run(config, instance, seed, cutoff):\n"
        "    return {'size': importlib.import_module('en' + 'gine').SIZE}\n"
    )
    (tmp_path / "scenario.toml").write_text(
        '[parameters.x]\nvalues = ["a", "b"]\ndefault = "a"\n'
        '[target]\nfunction = "target.py:run"\ncutoff = 5\ndeterministic = true\n'
        '[instances]\ntrain = ["i"]\n[objectives]\nsize = {}\n[budget]\nruns = 9\n'
    )
    for size in (1, 22):
        (tmp_path / "engine.py").write_text(f"SIZE = {size}\n")
        assert default_size(daemon.tune(tmp_path / "scenario.toml")) == size


def test_results_carry_over_to_another_cutoff_only_where_it_cannot_change_them(daemon, tmp_path):
    def tune(cutoff):
        scenario = write_scenario(
            tmp_path,
            'echo "{\\"runtime\\": $((x + 1)), \\"size\\": 1}"',
            objectives=["runtime", "size"],
            cutoff=cutoff,
            budget="runs = 1000",
            target="deterministic = true\nsimulated = true",
            instances='train = ["i1"]',
        )
        view = daemon.tune(scenario, strategy="basic")
        default = view["default"]
        return default["unsolved"], default["costs"]["runtime"], len(daemon.searched(view))

    assert tune(3.5) == (1, 3.5, 18)
    assert tune(10) == (0, 4, 9)  # only those that had timed out run again
    assert tune(2.5) == (1, 2.5, 0)
