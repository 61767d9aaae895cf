"""Spaces drafted from what programs say of their options."""

import os
import shutil
import sys
from functools import partial

import anyio
import click
import pytest

from paretune.daemon.runner.jobs import RunContext
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.drafting.draft import Draft
from paretune.daemon.scenario.drafting.help_text import read_help
from paretune.daemon.scenario.drafting.program import TrialRunner
from paretune.daemon.scenario.init import starter
from paretune.protocol.runs import RunStatus
from tests.scenarios.targets import SOLVERS, random_formula

pytestmark = pytest.mark.anyio

ARGPARSE = """
import argparse
parser = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)
add = parser.add_argument
add("instance")
add("-d", "--depth", type=int, default=4, help="how deep to look")
add("-k", type=float, default=0.25, help="share to keep")
add("--mode", choices=["fast", "safe", "broken"], default="safe", help="how to search")
add("--greedy", action="store_true", help="never look back")
add("--seed", type=int, default=0, help="of the generator")
add("--time-limit", type=float, default=10.0, help="seconds")
add("--verbose", action="store_true", help="say more")
given = parser.parse_args()
print(*sys.argv[1:-1])
sys.exit(given.mode == "broken" or given.depth > 25)
"""
MIXED_FORMS = """\
  --size=1..2e9      of a block [1e3]
  --split=bool       split blocks [true]
  -decay = <double> (   0 ..    1) (default: 0.95)
  -tidy, -no-tidy                  (default: on)
  -p [ --pick ] arg (=auto)  {auto, first} Which one
                             to pick
  --merge arg (=1)           Merge blocks
  --passes arg (=1)          Number of passes
  -r [ --random ] arg (=0)   [0..] Random seed
  --maxtime arg (=9)         Stop after this long
  --drat arg (=0)            Emit a proof
"""


def domains(parameters):
    return {p.name: (p.values or (p.low, p.high), p.default) for p in parameters}


async def drafted(project, *command):
    random_formula(project.write("in/a").parent, 20, 60, name="a")
    folder = project.folder
    context = RunContext(python=sys.executable, env=dict(os.environ), folder=str(folder))
    places = {"instances": "in", "cwd": folder, "destination": folder / "scenario.toml"}
    start = partial(starter, command=command, solver=None, space=None, solvers=SOLVERS, **places)
    async with LocalExecutor(context) as executor:
        program = TrialRunner(executor, context)
        text, todo = await anyio.to_thread.run_sync(partial(start, program=program))
    return project.read(project.write("scenario.toml", text)), text, todo


def test_the_forms_of_sat_solvers():
    draft = Draft(read_help(MIXED_FORMS), [])
    assert domains(draft.parameters.values()) == {
        "size": ((100, 10000), 1000),
        "split": (("false", "true"), "true"),
        "decay": ((0.5, 0.995), 0.95),
        "tidy": (("false", "true"), "true"),
        "pick": (("auto", "first"), "auto"),
        "merge": (("0", "1"), "1"),
        "passes": ((1, 10), 1),
    }
    assert draft.seed_words == ["--random", "{seed}"]


def test_click():
    options = [
        click.Option(["-n", "--count"], type=click.IntRange(1, 64), default=8, help="Many " * 9),
        click.Option(["--rate"], type=click.FloatRange(0, min_open=True), default=2.0),
        click.Option(["--mode"], type=click.Choice(["a", "b"]), default="b"),
        click.Option(["--warm/--cold"], default=False),
        click.Option(["--cache/--no-cache"], default=True),
        click.Option(["--table"], type=click.Path(), default="7"),
    ]
    command = click.Command("solve", params=options)
    text = command.get_help(click.Context(command, show_default=True, terminal_width=60))
    found = Draft(read_help(text), []).parameters
    assert domains(found.values()) == {
        "count": ((1, 64), 8),
        "rate": ((0.2, 20.0), 2.0),
        "mode": (("a", "b"), "b"),
        "warm": (("false", "true"), "false"),
        "cache": (("false", "true"), "true"),
    }
    assert found["warm"].format_for("false") == "--cold"


async def test_argparse_is_narrowed_to_what_works(project):
    project.script("solve", ARGPARSE)
    scenario, text, _ = await drafted(project, "./solve")
    assert domains(scenario.space.parameters) == {
        "depth": ((1, 22), 4),
        "k": ((0.025, 1.0), 0.25),
        "mode": (("fast", "safe"), "safe"),
        "greedy": (("false", "true"), "false"),
    }
    assert "#   time-limit" in text and "#   verbose" in text
    result = await project.run(scenario, greedy=True)
    assert result.stdout == "--seed 7 --depth 4 -k 0.25 --mode safe --greedy\n"


async def test_it_says_when_nothing_can_be_read(project):
    project.script("solve", "print('usage: solve FILE')")
    _, _, todo = await drafted(project, "./solve")
    assert "could be read" in todo[0]


@pytest.mark.parametrize(
    ("command", "least"), [(["cadical", "-q"], 100), (["minisat"], 15), (["cryptominisat5"], 80)]
)
async def test_real_solvers(project, command, least):
    if not shutil.which(command[0]):
        pytest.skip("not installed")
    scenario, _, _ = await drafted(project, *command)
    assert len(scenario.space.parameters) >= least and not scenario.target.deterministic
    result = await project.run(scenario)
    assert (result.status, result.answer) == (RunStatus.SUCCESS, "SAT")
