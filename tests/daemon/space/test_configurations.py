"""Paretune's own output, and tables as spreadsheets save them, as lists of configurations."""

import json
from contextlib import ExitStack

import pytest

from paretune.daemon.analysis.tables import TableWriter
from paretune.daemon.inputs import InputError
from paretune.daemon.space import read_configurations

CHOICES = ["plain", '=1,"2"\\', False, None]
SPACE = {
    "hyperparameters": [
        {"name": "mode", "type": "categorical", "choices": CHOICES},
        {"name": "runs", "type": "uniform_float", "lower": -1, "upper": 2000},
    ]
}
CONFIGS = [{"mode": mode, "runs": -1e-7} for mode in CHOICES]


@pytest.fixture
def space(space_of):
    return space_of(json.dumps(SPACE))


@pytest.mark.parametrize("form", ["csv", "json"])
def test_an_exported_front(space, tmp_path, form):
    layout = {"member": None, "costs": ["mode"], "runs": None, "config": ["mode", "runs"]}
    with ExitStack() as files:
        TableWriter(files, tmp_path / "front", [form], layout).add(
            {"member": 1, "costs": {"mode": 3}, "runs": 9, "config": each} for each in CONFIGS
        )
    assert read_configurations(tmp_path / f"front.{form}", space) == CONFIGS


@pytest.mark.parametrize(
    "document", [CONFIGS[2], {"point": {"config": CONFIGS[2]}}, {"front": [{"config": CONFIGS[2]}]}]
)
def test_what_commands_print(space, write, document):
    assert read_configurations(write(json.dumps(document), "best"), space) == [CONFIGS[2]]


def test_a_spreadsheet(space, write):
    text = "Good runs, by hand;\n\nMode;Runs\nFALSE;0,25\n;\n"
    assert read_configurations(write(text, "list"), space) == [{"mode": False, "runs": 0.25}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{}, {"config": {"mod": 1}}]', r"entry 2\): unknown parameter 'mod'"),
        ('{"runs": [1]}', "must be a number"),
        ("member,config.other\n1,2", ":1: unknown parameter 'other'"),
        ("mode;runs\nplain;1.000\nplain;0,5", ":2: among decimal commas"),
        ("mode;runs\nplain;1,000", ":2: .* must be a number"),
    ],
)
def test_refusals(space, write, text, message):
    with pytest.raises(InputError, match=message):
        read_configurations(write(text, "list"), space)
