import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.instances.lists import numbered
from paretune.daemon.space import Space

BASE = """\
name = "first"
description = "The base"
space = "../space.pcs"
[target]
command = ["./solver", "{params}", "{instance}"]
cutoff = 10
memory_limit = 500
[instances]
train = "train.txt"
[objectives]
gap = "mean"
runtime = "par10"
[budget]
runs = 50
"""


@pytest.fixture
def extend(project):
    project.script("base/solver", "")
    project.write("base/train.txt", "a\nb\n")
    project.write("base/scenario.toml", BASE)

    def read(rest="", base="../base"):
        return project.read(project.write("mine/more.toml", f'extends = "{base}"\n{rest}'))

    return read


def test_what_is_inherited_keeps_its_paths(project, extend):
    base, mine = project.read("base"), extend()
    for part in ("space", "target", "train", "objectives", "budget"):
        assert getattr(mine, part) == getattr(base, part)
    assert (mine.name, mine.description) == ("more", "")


def test_the_target_changes_by_key_and_other_tables_as_a_whole(project, extend):
    project.write("mine/train.txt", "c\n")
    mine = extend(
        '[target]\ncutoff = 3\n[instances]\ntrain = "train.txt"\n'
        '[objectives]\nmemory = "mean"\n[budget]\ntarget_time = 9'
    )
    assert (mine.target.cutoff, mine.target.memory_limit) == (3, 500)
    assert mine.target.folder == str(project.folder / "base")
    assert [each.name for each in (*mine.train, *mine.objectives)] == ["c", "memory"]
    assert (mine.budget.target_time, mine.budget.runs) == (9, None)


def test_an_alternative_displaces_what_the_base_has(project, extend):
    project.write("mine/own.py")
    mine = extend('[target]\nfunction = "own.py:run"\n[parameters]\nx = { range = [1, 9] }')
    assert (mine.target.command, mine.target.folder) == ((), str(project.folder / "mine"))
    assert [each.name for each in mine.space.parameters] == ["x"]


def test_a_chain_keeps_each_key_with_its_file(project, extend):
    project.write("middle/data.txt")
    project.write("middle/m.toml", 'extends = "../base"\n[target]\nfiles = ["data.txt"]')
    for rest in "", "[target]\ncutoff = 3":
        target = extend(rest, "../middle/m.toml").target
        assert target.files == (str(project.folder / "middle/data.txt"),)
        assert target.folder == str(project.folder / "base")


def test_a_bundled_scenario_can_be_extended(project, extend):
    for name in "queens", "paretune:queens/scenario.toml":
        mine = extend('[instances]\ntrain = "queens-50-9-{1..3}"', name)
        assert mine.target == project.read("queens").target
        assert [each.name for each in mine.train] == [f"queens-50-9-{n}" for n in (1, 2, 3)]


def test_a_mistake_is_blamed_on_the_file_that_holds_it(project, extend):
    with pytest.raises(InputError, match=r"more\.toml:3: unknown key 'cutof'"):
        extend("[target]\ncutof = 3")
    project.write("base/scenario.toml", BASE.replace("= 500", "= -1"))
    with pytest.raises(InputError, match=r"base/scenario\.toml:7: memory_limit"):
        extend("[target]\ncutoff = 3")


@pytest.mark.parametrize(
    ("base", "cause"),
    [
        ("more.toml", "in a circle"),
        ("gone.toml", "gone.toml: no such file"),
        ("quens", "did you mean 'queens'"),
        ("../space.pcs", "not a scenario"),
        ("", "must name one scenario"),
    ],
)
def test_a_base_that_cannot_be_had(extend, base, cause):
    with pytest.raises(InputError, match=rf"more\.toml:1: extends.*{cause}"):
        extend(base=base)


def test_a_chain_has_a_limit(project):
    for number in range(20):
        project.write(f"{number}.toml", f'extends = "{number + 1}.toml"')
    with pytest.raises(InputError, match="limit of 16 scenarios"):
        project.read("0.toml")


@pytest.mark.anyio
async def test_promised_metrics_are_required_and_let_scenarios_share_runs(project, extend):
    project.script("base/solver", """print('{"gap": 1}')""")

    def identity(scenario):
        return scenario.target_runner(Space(scenario.space)).identity()

    promising = extend('[target]\nmetrics = ["nodes"]')
    assert (await project.run(promising)).cause == "it reported no nodes"
    both = extend('[objectives]\ngap = "mean"\nnodes = "mean"')
    # Without an objective of its own, a target that overruns the cutoff is judged differently.
    timed = extend('[target]\nmetrics = ["gap", "nodes"]\n[objectives]\nruntime = "mean"')
    assert identity(promising) == identity(both) not in (identity(extend()), identity(timed))


@given(st.integers(0, 120), st.integers(0, 30), st.integers(0, 4))
def test_a_range_counts_from_end_to_end(first, more, width):
    names = list(numbered(f"p{{{first:0{width}}..{first + more}}}.lp"))
    assert names == [f"p{str(n).zfill(width)}.lp" for n in range(first, first + more + 1)]


def test_a_range_names_files_too(project):
    for name in "a09.cnf", "a10.cnf", "b{1..2}.cnf":
        project.write(name)
    scenario = project.load(rest='[instances]\ntrain = ["a{09..10}.cnf", "b{1..2}.cnf"]')
    assert [each.listed for each in scenario.train] == ["a09.cnf", "a10.cnf", "b{1..2}.cnf"]
    with pytest.raises(InputError, match=r"'a11\.cnf' does not exist"):
        project.load(rest='[instances]\ntrain = "a{09..11}.cnf"')


@pytest.mark.parametrize(
    ("name", "cause"),
    [("i{5..1}", "lower end"), ("i{1..2}{1..2}", "one range"), ("i{1..9999999999999}", "200,000")],
)
def test_a_range_that_is_refused(project, name, cause):
    with pytest.raises(InputError, match=rf"scenario\.toml:6: .*{cause}"):
        project.load(rest=f'[instances]\ntrain = "{name}"')
