"""Damaged files load or are refused with a clear error, and nothing else happens."""

import re

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space
from tests.daemon.scenario.test_importers import IRACE, SMAC
from tests.daemon.scenario.test_load import FULL

LISTS = """\
space = "space.pcs"
[target]
command = ["true"]
protocol = "smac2"
cutoff = 1
[instances]
train = "list"
answers = "known"
features = "table"
"""
SAMPLES = {
    "full.toml": FULL,
    "smac.txt": SMAC,
    "old/irace.txt": IRACE,
    "lists.toml": LISTS,
    "list": '1 data/a.cnf SAT\n"2","data/a.cnf","x y"\n',
    "known": "a.cnf SAT\nb,1.5\n",
    "table": "title\ninstance,f,g\na.cnf,1.5,-512\nb,2,3\n",
}
DAMAGE = [
    *"\"'\\[]{}=,;#.:-*~$ \t\n\r\0é\u2028\x7f",
    *("", "0", "-1", "1e999", "nan", "9" * 30, "true", "[]", "{}", '""', "{params}", "x" * 300),
    *("\\u0000", "2020-01-01", "0.5", "max", "NULL", "runtime", "costs", "[[", "<-", "~/"),
]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.sampled_from(DAMAGE)), min_size=1, max_size=3)


def prepare(project):
    project.script("bin/wrapper", "")
    project.write("data/a.cnf")
    project.write("sets/train.txt", "../data/a.cnf")
    project.write("sets/bare.txt", "a.cnf")
    for name, text in SAMPLES.items():
        project.write(name, text)


def loads_or_is_refused(project, name, edits):
    tokens = re.findall(r'"\w*"|\w+|\W', SAMPLES[name])
    for position, damage in edits:
        tokens[position % len(tokens)] = damage
    (project.folder / name).write_text("".join(tokens))
    try:
        scenario = project.read(name if "." in name else "lists.toml")
    except InputError as error:
        assert error.file and error.cause
        return
    msgspec.json.encode(scenario)
    space = Space(scenario.space)
    line = scenario.target_runner(space).command_line(space.default, scenario.train[0], 1, 1)
    assert "\0" not in line


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(project, name):
    prepare(project)

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(EDITS)
    def check(edits):
        loads_or_is_refused(project, name, edits)

    check()
