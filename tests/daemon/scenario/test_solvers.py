"""Solver plug-ins as scenarios and the daemon meet them."""

import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space
from tests.scenarios.targets import SOLVERS

KNAPSACK = "Maximize\n obj: 5 x + 4 y\nSubject To\n a: 6 x + 4 y <= 25\nGeneral\n x y\nEnd\n"


@pytest.mark.anyio
async def test_a_name_is_enough(project):
    project.write("models/a", KNAPSACK)
    scenario = project.read(
        project.write("s.toml", 'target.solver = "highs"\ninstances.train = "models"')
    )
    names = {parameter.name for parameter in scenario.space.parameters}
    assert "mip_heuristic_effort" in names and "simplex_strategy" not in names
    assert scenario.learn.feature_function
    assert (await project.run(scenario)).answer == 24


def test_the_files_tell_the_solver(project):
    files = [str(project.write(*file)) for file in [("a.lp", KNAPSACK), ("b.txt", "Maximize it")]]
    assert SOLVERS.recognise(files) == ("highs", files[:1])


def test_virtual_parameters_become_real_options_and_back(project):
    space = Space(SOLVERS.describe("highs").space())
    changes = {"presolve_probing": "off", "mip_allow_restart": False}
    [exported] = SOLVERS.export("highs", [space.values(space.config(changes))])
    assert exported.options == {
        "threads": 1,
        "presolve_rule_off": 2**15,
        "mip_allow_restart": False,
    }
    assert SOLVERS.read("highs", project.write("highs.opt", exported.file)) == changes
    with pytest.raises(InputError, match=r"bad\.opt: line 2: .* no option 'presolv'"):
        SOLVERS.read("highs", project.write("bad.opt", "\npresolv = off\n"))
