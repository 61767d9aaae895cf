"""Listed values keep their type for functions and in JSON, and their text for commands."""

import json
import subprocess
import sys

import msgspec
import pytest

from paretune.daemon.space import Space, SpaceSpec

PARAMETERS = """
forbidden = ["odd == true and depth == 4"]
objectives.loss = "mean"
[parameters]
fast = { type = "boolean", default = false }
depth = { values = [1, 2, 4], default = 2 }
odd = { values = [1, 1.0, true, "one", inf], default = 1 }
extra = { values = ["0", "1"], default = "0", when = "odd == 1.0" }
"""
FUNCTION = 'target = { function = "f.py:run", cutoff = 5 }'
CODE = "def run(config, *_):\n    open('seen', 'w').write(repr(config))\n    return {'loss': 0}"


def load(project, target=FUNCTION, rest=PARAMETERS):
    project.write("f.py", CODE)
    return project.read(project.write("s.toml", f"{target}\n{rest}"))


@pytest.mark.anyio
async def test_a_function_gets_the_types_and_so_does_its_command_line(project):
    scenario, seen = load(project), project.folder / "seen"
    await project.run(scenario, odd=1.0)
    expected = "{'fast': False, 'depth': 2, 'odd': 1.0, 'extra': '0'}"
    assert seen.read_text() == expected
    seen.unlink()
    space = Space(scenario.space)
    runner = scenario.target_runner(space)
    runner.context(sys.executable, {})
    line = runner.command_line(space.config({"odd": 1.0}), scenario.train[0], 1, 5)
    subprocess.run(line, shell=True, check=True, capture_output=True)
    assert seen.read_text() == expected


def test_values_that_python_takes_for_equal_stay_apart(project):
    space = Space(load(project).space)
    configs = space.all_configs(100)
    assert len(set(configs)) == 2 * (3 * 6 - 1)
    stored = msgspec.json.encode([space.values(config) for config in configs])
    assert [space.config(values) for values in json.loads(stored)] == configs
    assert repr(space.changes(space.config({"odd": "true"}))) == "{'odd': True}"


def test_commands_get_the_words_of_the_file(project):
    target = 'target = { command = ["true", "{params}"], cutoff = 5 }'
    choices = [{"name": "a", "type": "categorical", "choices": [3, None, False]}]
    project.write("space.json", json.dumps({"hyperparameters": choices}))
    for rest, values, words in [
        (PARAMETERS, {"odd": True}, ["--fast=false", "--depth=2", "--odd=true"]),
        ('space = "space.json"', {"a": False}, ["--a=False"]),
        ('space = "space.json"', {"a": None}, ["--a=None"]),
    ]:
        scenario = load(project, target, rest)
        space = Space(scenario.space)
        config = space.config(values)
        assert scenario.target_runner(space).arguments(config) == words
        assert all(space.values(config)[name] is value for name, value in values.items())


def test_a_space_that_was_stored_without_types_keeps_its_text():
    stored = '{"parameters":[{"name":"x","kind":"ordinal","default":"3","values":["3","false"]}]}'
    space = Space(msgspec.json.decode(stored, type=SpaceSpec))
    assert [space.values(each) for each in space.all_configs(2)] == [{"x": "3"}, {"x": "false"}]
