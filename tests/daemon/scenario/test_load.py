import os

import msgspec
import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.load import bundled_scenarios, load_file
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space import SpaceSpec
from paretune.protocol.sessions import Budget

FULL = """\
description = "all of it"
space = "space.pcs"
forbidden = ["mode == 'fast' && depth > 50"]

[target]
command = ["true", "--seed={seed}", "{params}", "{instance}"]
cutoff = "5m"
memory_limit = 2000
answer_codes = { 10 = "SAT", 20 = "UNSAT" }

[instances]
train = ["a", { name = "b", seed = 4, answer = "satisfiable" }]
test = ["c"]

[objectives]
runtime = { statistic = "par10" }
score = { statistic = "q90", maximize = true, pattern = 'score (\\d+)' }

[budget]
target_time = "12h"
runs = 500

[search]
strategy = "basic"
initial = [{ mode = "fast", depth = 9 }]
"""


def test_a_full_scenario(project):
    project.write("scenario.toml", FULL)
    scenario = project.read(project.folder, cwd=project.folder.parent)
    assert (scenario.name, scenario.notes) == (project.folder.name, ())
    assert (scenario.target.cutoff, scenario.target.success_codes) == (300, (10, 20))
    assert scenario.budget == Budget(target_time=43200, runs=500)
    assert [(i.name, i.seed, i.answer) for i in scenario.train] == [
        ("a", None, None),
        ("b", 4, "SAT"),
    ]
    assert scenario.objectives[1].maximize
    assert scenario.space.forbidden_clauses == 1
    assert scenario.search.initial == ({"mode": "fast", "depth": 9, "decay": 1e-5, "boost": "on"},)
    assert msgspec.json.decode(msgspec.json.encode(scenario), type=Scenario) == scenario


def test_windows_saves_the_same_scenario(project):
    project.write("scenario.toml", FULL)
    clean = project.read()
    project.write("scenario.toml", "\ufeff" + FULL.replace("\n", "\r\n"))
    assert project.read() == clean


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("memory_limit", "memory_limt", 8, "did you mean 'memory_limit'"),
        ("[budget]", "[bugdet]", 19, "did you mean 'budget'"),
        ("maximize", "maximise", 17, "did you mean 'maximize'"),
        ('cutoff = "5m"', "", 5, "needs 'cutoff'"),
        ('"5m"', "nan", 7, "not a duration"),
        ('"5m"', "true", 7, "expected a number or text"),
        ("2000", "nan", 8, "expected a number >"),
        ("2000", "2,000", 8, "not valid TOML"),
        ('"12h"', '"12 parsecs"', 20, "not a duration"),
        ('"true"', '"no-such-solver"', 6, "not on PATH"),
        ('"true"', '"./space.pcs"', 6, "not executable"),
        ('"true"', '"sh", "gone.sh"', 6, "gone.sh does not exist"),
        ('"{instance}"', '"{instance}", "|", "tail"', 6, "no shell"),
        ("{seed}", "{sead}", 6, "did you mean {seed}"),
        ("command = [", 'function = "gone.py:run" #', 6, "gone.py does not exist"),
        ("command = [", 'function = "run" #', 6, "target.py:run"),
        ("space.pcs", "gone.pcs", 2, "gone.pcs does not exist"),
        ("depth > 50", "dpth > 50", 3, "depth"),
        ('"q90"', '"average"', 17, "unknown statistic"),
        ('"q90"', '"par2"', 17, "runtime, wall_time and time_to"),
        ("(\\d+)", "(\\d+", 17, "no regular expression"),
        ('"par10" }', "\"par10\", pattern = 't' }", 16, "measures runtime itself"),
        ('["c"]', '["c.cnf"]', 13, "does not exist"),
        ('["c"]', '"gone.txt"', 13, "no list file"),
        ('"basic"', '"focussed"', 24, "did you mean 'focused'"),
        ("depth = 9", "depth = 900", 25, "outside the range"),
        ("[search]", "[search" + ".a" * 50 + "]", 23, "limit of 16"),
    ],
)
def test_an_error_names_file_line_and_cause(project, old, new, line, cause):
    path = project.write("scenario.toml", FULL.replace(old, new))
    with pytest.raises(InputError) as caught:
        project.read()
    assert (caught.value.file, caught.value.line) == (path, line)
    assert cause in caught.value.cause


def test_the_least_that_will_do(project):
    scenario = project.load()
    assert [(goal.name, goal.statistic) for goal in scenario.objectives] == [("runtime", "par10")]
    assert (len(scenario.train), scenario.test, scenario.budget) == (1, (), Budget())


def test_objectives_can_be_added(project):
    project.load()
    goals = project.read(objectives=["memory:q90", "runtime:mean"]).objectives
    assert [(goal.name, goal.statistic) for goal in goals] == [
        ("runtime", "mean"),
        ("memory", "q90"),
    ]
    with pytest.raises(InputError, match="added objective 'memory:big'"):
        project.read(objectives=["memory:big"])


def test_a_command_that_ignores_parameters_is_noted(project):
    assert "never given mode" in project.load('command = "true {depth}"').notes[0]


def test_files_are_told_apart_by_content(project):
    project.write("odd.txt", "algo {a, b} [a]\ncutoff [1, 9] [2]\ninstances {1, 2} [1]")
    project.write("space.toml", "[parameters]\nx = { range = [1, 9], default = 2 }")
    project.write("toml.txt", FULL)
    kinds = {"odd.txt": SpaceSpec, "space.toml": SpaceSpec, "toml.txt": Scenario}
    for name, kind in kinds.items():
        assert type(load_file(name, project.folder, env=os.environ)) is kind
    with pytest.raises(InputError, match="not a scenario"):
        project.read("space.pcs")


def test_bundled_scenarios_load_by_name(project):
    bundled = bundled_scenarios()
    assert "regions" in [each.name for each in bundled]
    for each in bundled:
        scenario = project.read(each.name)
        assert (scenario.description, scenario.notes) == (each.description, ())
    with pytest.raises(InputError, match="did you mean 'regions'"):
        project.read("region")
