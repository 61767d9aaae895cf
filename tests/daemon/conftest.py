import os
import sys
from textwrap import dedent

import pytest

from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space

SPACE = """\
mode categorical {fast, safe, a b} [safe]
depth integer [1, 100] [3]
decay real [0.00000001, 1] [0.00001] log
boost categorical {on, off} [on]
boost | mode == fast
"""


class Project:
    """A user's folder, with a space in it."""

    def __init__(self, folder):
        self.folder = folder
        self.write("space.pcs", SPACE)

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), newline="")
        return path

    def script(self, name, code):
        path = self.write(name, f"#!{sys.executable} -S\nimport sys\n{dedent(code)}")
        path.chmod(0o755)
        return path

    def read(self, name="scenario.toml", cwd=None, objectives=()):
        return load_scenario(str(name), cwd or self.folder, env=os.environ, objectives=objectives)

    def load(self, target='command = ["true", "{params}", "{instance}"]', rest="", cutoff=10):
        head = f'space = "space.pcs"\n[target]\ncutoff = {cutoff}\n'
        self.write("scenario.toml", f"{head}{dedent(target)}\n{dedent(rest)}")
        return self.read()

    async def run(self, scenario, limit=None, execute=None, seed=7, **values):
        space = Space(scenario.space)
        runner = scenario.target_runner(space)
        run = space.config(values), scenario.train[0], seed, limit or scenario.target.cutoff
        if execute:
            return await runner.perform(execute, *run)
        async with LocalExecutor(runner.context(sys.executable, os.environ)) as executor:
            return await runner.perform(executor.execute, *run)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
