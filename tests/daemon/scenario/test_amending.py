"""Fixed and redeclared parameters, and a function's own Python."""

import os
import sys
from random import Random

import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from tests.scenarios.targets import SOLVERS

SPACE = """\
mode {fast, safe, off} [safe]
level {1, 2, 3} [1]
depth [1, 9] [2]i
depth | mode != off
{level == 3 && depth > 5}
"""
REST = """\
[target]
command = ["echo", "{params}"]
cutoff = 1
[instances]
train = ["a"]
"""
HIGHS = 'target.solver = "highs"\ninstances.train = ["a"]\n'


@pytest.fixture
def read(project):
    project.write("base.pcs", SPACE)

    def read(more="", top=f'space = "base.pcs"\n{REST}', **fixed):
        path = project.write("s.toml", top + more)
        return load_scenario(str(path), project.folder, env=os.environ, fixed=fixed)

    return read


def samples(scenario):
    space, rng = Space(scenario.space), Random(0)
    return [space.values(each) for each in (space.default, *map(space.sample, [rng] * 60))]


def test_rules_and_initial_configurations_honour_fixed_values(read):
    scenario = read('[fixed]\nlevel = 3\n[search]\ninitial = [{ level = 2, mode = "fast" }]')
    assert {each["level"] for each in samples(scenario)} == {"3"}
    assert max(each.get("depth", 0) for each in samples(scenario)) == 5
    assert scenario.search.initial == ({"mode": "fast", "level": "3", "depth": 2},)
    assert not any("depth" in each for each in samples(read(mode="off")))


def test_the_request_overrides_the_file_which_overrides_its_base(project, read):
    project.write(
        "b.toml", f'space = "base.pcs"\n{REST}[fixed]\nlevel = 2\ndepth = 3\nmode = "off"'
    )
    scenario = read('[fixed]\nmode = "fast"\ndepth = 4', top='extends = "b.toml"\n', depth="7")
    assert all(each == {"mode": "fast", "level": "2", "depth": 7} for each in samples(scenario))


def test_a_redeclared_parameter_keeps_its_default_and_rules(project, read):
    project.write("mine.pcs", "mode {safe, new} [safe]")
    for scenario in (
        read('[parameters]\nmode = ["new", "safe"]'),
        read(top=f'space = ["base.pcs", "mine.pcs"]\n{REST}'),
    ):
        found = samples(scenario)
        assert found[0] == {"mode": "safe", "level": "1", "depth": 2}
        assert {each["mode"] for each in found if "depth" in each} == {"new", "safe"}


def test_a_solvers_space_is_amended(read):
    more = '[parameters]\nmip_heuristic_effort = [0.01, 0.05]\n[fixed]\npresolve = "off"'
    found = samples(read(more, top=HIGHS, mip_rel_gap="0.02"))
    assert len(found[0]) > 10 and found[0]["mip_heuristic_effort"] == 0.05
    [exported] = SOLVERS.export("highs", found[:1])
    assert exported.options == {"threads": 1, "presolve": "off", "mip_rel_gap": 0.02}
    with pytest.raises(InputError, match=r"--fix: .*did you mean 'mip_rel_gap'"):
        read(top=HIGHS, mip_relgap="0")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("[fixed]\nlevle = 2", r"s\.toml:8: .*did you mean 'level'"),
        ("[fixed]\nmip.cuts = 2", ":8: there is no parameter 'mip.cuts'"),
        ("[fixed]\ndepth = 10", ":8: 10 is outside the range"),
        ("[fixed]\ndepth = 6\nlevel = 3", r"base\.pcs:5: .*forbidden.*fixed values"),
        ("[parameters]\nx = { range = [0, 9], step = 3, default = 4 }", ":8: .*steps of 3"),
        ("[parameters]\nx = { range = [0, 9], step = 0 }", ":8: .*above 0"),
    ],
)
def test_refusals(read, more, cause):
    with pytest.raises(InputError, match=cause):
        read(more)


@pytest.mark.anyio
async def test_a_function_runs_in_the_python_that_it_names(project, read):
    (link := project.folder / "other-python").symlink_to(sys.executable)
    project.write("t.py", "import sys\ndef run(*_): return {'answer': sys.executable}")
    target = 'function = "t.py:run"\npython = "./other-python"'
    scenario = read(top='space = "base.pcs"\n' + REST.replace(REST.split("\n")[1], target))
    assert (await project.run(scenario)).answer == str(link)
