import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.init import starter
from tests.scenarios.targets import SOLVERS

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def files(project):
    project.script("solve", "print(*sys.argv[1:]); sys.exit(20)")
    for k in range(10):
        project.write(f"cnf/{k}.cnf", "p cnf 1 2\n1 0\n-1 0\n")


def start(project, *command, to="scenario.toml", solver=None, space=None, instances="cnf"):
    options = {"solver": solver, "space": space, "instances": instances, "cwd": project.folder}
    text, todo = starter(
        command=command, destination=project.folder / to, solvers=SOLVERS, **options
    )
    return project.read(project.write(to, text)), text, todo


async def test_a_bare_command_works_at_once(project):
    scenario, text, todo = start(project, "./solve", "-q", to="tuning/s.toml")
    result = await project.run(scenario)
    assert (result.answer, result.stdout) == ("UNSAT", f"-q {scenario.train[0].name}\n")
    assert (len(scenario.train), len(scenario.test), scenario.notes) == (7, 3, ())
    assert "example" in todo[0]
    assert str(project.folder) not in text


async def test_options_in_the_command_become_parameters(project):
    command = ["./solve", "-rnd-seed=1", "-first=100", "-decay=0.9", "-mode={mode}", "cnf/3.cnf"]
    scenario, _, _ = start(project, *command)
    result = await project.run(scenario, first=10)
    assert result.stdout == f"-rnd-seed=7 -first=10 -decay=0.9 -mode=0 {scenario.train[0].name}\n"
    assert not scenario.target.deterministic


async def test_with_a_space_it_is_short(project):
    scenario, text, _ = start(project, "./solve", space="space.pcs")
    assert "--mode=safe" in (await project.run(scenario)).stdout
    assert len([line for line in text.splitlines() if line]) <= 20


async def test_a_bundled_solver_takes_the_files_that_it_can_read(project):
    project.write("cnf/other.mps")
    scenario, _, _ = start(project, solver="clasp")
    assert len(scenario.train) + len(scenario.test) == 10
    assert (await project.run(scenario)).answer == "UNSAT"


async def test_models_may_be_named_as_miplib_ships_them(project):
    for name in ("lp/a", "lp/b.mps"):
        project.write(name, "NAME a\nROWS\n N cost\n")
    project.write("lp/about", "Two models\n")
    scenario, _, _ = start(project, solver="HiGHS", instances="lp")
    assert sorted(each.name[-4:] for each in scenario.instances) == [".mps", "lp/a"]
    assert [objective.name for objective in scenario.objectives] == ["time_then_gap"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"solver": "hihgs"}, "did you mean 'highs'"),
        ({"solver": "highs"}, "highs does not read"),
        ({"solver": "clasp", "instances": "gone"}, "no such folder"),
    ],
)
async def test_refusals(project, options, cause):
    with pytest.raises(InputError, match=cause):
        start(project, **options)
