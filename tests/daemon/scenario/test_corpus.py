"""Other people's files, where PARETUNE_CORPUS names a folder of them."""

import os
import re
from pathlib import Path

import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.instances.features import read_features
from paretune.daemon.scenario.instances.lists import read_list
from paretune.daemon.scenario.load import load_scenario, read_document

CORPUS = Path(os.environ.get("PARETUNE_CORPUS", "/nonexistent"))
UNREADABLE = {
    "irace-moaco.txt": "targetEvaluator",
    "irace-sparkle.txt": "target runner .* does not exist",
    "moparamils-empty.txt": "no settings",
    "smac3v1-written.txt": "no line 'algo",
}


def each(folder):
    return pytest.mark.parametrize("path", sorted(CORPUS.glob(f"{folder}/*")), ids=lambda p: p.name)


def data_lines(path):
    return [line for line in path.read_text().splitlines() if line.strip()[:1] not in ("", "#")]


@each("scenarios")
def test_a_scenario_lacks_only_the_files_that_it_names(path):
    with pytest.raises(InputError) as caught:
        load_scenario(path.name, path.parent, env=os.environ)
    assert re.search(UNREADABLE.get(path.name, "does not exist"), caught.value.cause)
    if path.name not in UNREADABLE:
        root = read_document(path.name, path.parent).root
        assert root["objectives"] and root["budget"] and root["target"]["command"]


@each("instances")
def test_instance_lists(path):
    entries = read_list(path, [path.parent], "seed", [])
    for line, (instance, *_) in zip(data_lines(path), entries, strict=True):
        seed = [] if instance.seed is None else [str(instance.seed)]
        assert [*seed, instance.name, *instance.info.split()] == line.split()


@each("features")
def test_feature_tables(path):
    table, lines = read_features(path), data_lines(path)
    headers = 4 if "multiheader" in path.name else 1
    assert table.values.shape == (len(lines) - headers, lines[0].count(","))
    assert not (table.values == -512).any()
