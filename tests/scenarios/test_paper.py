import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import product
from pathlib import Path

import highspy
import psutil
import pytest

from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from paretune.scenarios.paper import highs_target, models
from tests.benchmarks.bundled import rejections
from tests.scenarios.targets import forking, needs_cplex

SOLVERS = ["highs", pytest.param("cplex", marks=needs_cplex)]


def load(name):
    return load_scenario(name, Path(__file__).parent, env=os.environ)


@pytest.fixture(scope="module", params=SOLVERS)
def target(request):
    with forking(f"paretune.scenarios.paper.{request.param}_target:run") as measurer:
        yield measurer


@pytest.mark.parametrize(
    ("family", "solver", "size"),
    list(product(["regions", "corridors"], ["", "-cplex"], ["", "-full"])),
)
def test_the_two_scenarios_of_a_family_differ_in_one_objective_only(family, solver, size):
    first, second = (load(f"{family}-{kind}{solver}{size}") for kind in ("cutoff", "runtime"))
    assert [o.name for o in first.objectives + second.objectives] == [
        "gap",
        "cutoff",
        "gap",
        "runtime",
    ]
    assert (first.space, first.train, first.test) == (second.space, second.train, second.test)
    space = Space(first.space)
    assert first.target_runner(space).identity() == second.target_runner(space).identity()
    assert ("cplex" in first.target.function) == ("emphasis.mip" in space.index) == bool(solver)
    assert first.train[0].name.startswith(family)
    assert (len(first.train), len(first.test)) == ((1000, 1000) if size else (100, 25))
    assert first.budget.target_time == (86400 if size else 180)
    cutoffs = list(map(float, space.parameters[space.index[first.compare.cutoff_parameter]].values))
    assert [each / cutoffs[0] for each in cutoffs] == pytest.approx([1, 2, 3, 5, 10])
    assert cutoffs[-1] < first.target.cutoff


def test_full_queens_is_the_same_problem_on_more_and_larger_boards():
    small, full = load("queens"), load("queens-full")
    assert (full.space, full.objectives) == (small.space, small.objectives)
    assert (len(full.train), len(full.test), full.target.cutoff) == (1000, 1000, 300)


def test_a_run_that_is_cut_off_reports_its_gap_and_no_answer(target):
    result = target.run({"cutoff": "0.2"}, "corridors-12-50-1", 1)
    assert (result["status"], result["cutoff"]) == ("success", 0.2)
    assert 0 < result["gap"] <= 100
    assert "answer" not in result


@pytest.mark.parametrize("solver", SOLVERS)
def test_no_solution_at_the_cutoff_is_unsolved(solver, tmp_path):
    (tmp_path / "a.lp").write_text("".join(models.named("corridors-10-0-1")[0]))
    with forking(f"paretune.scenarios.solvers.{solver}_timed:run") as timed:
        assert timed.run({"cutoff": "0.001"}, str(tmp_path / "a.lp"), 1)["status"] == "timeout"


def test_time_without_the_cpu_does_not_count(target):
    """The run is frozen, well into its solve, for longer than its whole cutoff."""
    helper = psutil.Process(target.helper.pid)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(target.run, {"cutoff": "0.5"}, "corridors-12-50-1", 1)
        while not (runs := [run for run in helper.children() if sum(run.cpu_times()) > 0.15]):
            assert not running.done()
            time.sleep(0.005)
        runs[0].send_signal(signal.SIGSTOP)
        time.sleep(0.6)
        runs[0].send_signal(signal.SIGCONT)
    assert running.result()["runtime"] >= 0.45


def test_an_unknown_option_or_instance_is_a_crash(target):
    assert target.run({"nonsense": 1}, "corridors-3-0-1", 1)["status"] == "crashed"
    with pytest.raises(ValueError, match="neither regions-GOODS-BIDS-NUMBER nor"):
        models.named("corridors-3")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Maximize\n obj: x\nSubject To\n a: 2 x <= 3\nEnd\n", 1.5),
        ("Maximize\n obj: x\nSubject To\n a: 2 x <= 3\nGeneral\n x\nEnd\n", 1),
        ("Maximize\n obj: x\nSubject To\n a: 2 x = 3\nGeneral\n x\nEnd\n", "UNSAT"),
    ],
    ids=["linear", "integer", "infeasible"],
)
def test_timed_highs_takes_any_file(tmp_path, text, answer):
    (tmp_path / "a.lp").write_text(text)
    with forking("paretune.scenarios.solvers.highs_timed:run") as target:
        assert target.run({}, str(tmp_path / "a.lp"), 1)["answer"] == answer


def test_the_option_file_holds_the_cutoff_as_a_time_limit(tmp_path):
    (tmp_path / "options").write_text(highs_target.option_file({"cutoff": "0.3"}))
    solver = highspy.Highs()
    assert solver.readOptions(str(tmp_path / "options")) == highspy.HighsStatus.kOk
    assert solver.getOptionValue("time_limit")[1] == 0.3


@needs_cplex
def test_the_community_edition_says_when_a_model_is_too_large():
    cplex_target = import_module("paretune.scenarios.paper.cplex_target")
    result = cplex_target.run({"cutoff": "0.01"}, "corridors-16-50-1", 1, 1)
    if result.get("status") != "abort":
        pytest.skip("this CPLEX is licensed")
    assert "takes 1000 variables and 1000 constraints, and this model has 1214" in result["cause"]


@pytest.mark.parametrize(
    "name", ["regions-cutoff", pytest.param("regions-cutoff-cplex", marks=needs_cplex)]
)
def test_random_configurations_are_legal(name):
    assert rejections.of_scenario(name, 10) == {"accepted": 10}


def test_an_illegal_value_counts_as_a_rejection(tmp_path):
    (tmp_path / "bad.toml").write_text(
        'extends = "regions-cutoff"\n[parameters]\npresolve = { values = ["never", "no"] }\n'
        "cutoff = { values = [1] }"
    )
    scenario = load(str(tmp_path / "bad.toml"))
    space, function = Space(scenario.space), scenario.target.function
    assert rejections.verdicts(space, function, ["corridors-3-0-1"], 2) == {"rejected": 2}
