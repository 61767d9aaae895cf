"""Other people's space files, where PARETUNE_CORPUS points at a collection of them."""

import json
import os
from pathlib import Path

import pytest

from paretune.daemon.space import Space, read_configurations, read_space
from tests.daemon.space.samples import assert_hands_out_legal_configurations

CORPUS = Path(os.environ.get("PARETUNE_CORPUS", ""))
pytestmark = pytest.mark.skipif("PARETUNE_CORPUS" not in os.environ, reason="no corpus")
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if Path() != CORPUS else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_defaults_samples_and_neighbours(name):
    space, expected = Space(read_space(CORPUS / "spaces" / name)), EXPECTED[name]
    assert space.spec.dialect == expected["dialect"]
    assert len(space.parameters) == expected["parameters"]
    assert space.conditional_parameters == expected["conditional_parameters"]
    assert space.forbidden_clauses == expected["forbidden_clauses"]
    for key, default in expected.get("defaults", {}).items():
        parameter = space.parameters[space.index[key]]
        assert parameter.default == (float(default) if parameter.is_numeric else str(default))
    assert_hands_out_legal_configurations(space, samples=3, neighbours=4)


def test_companion_files():
    spaces, companions = CORPUS / "spaces", CORPUS / "companions"
    start = companions / "acotsp.default.txt"
    space = Space(read_space(spaces / "acotsp.irace.txt", configurations=start))
    assert space.default[:7] == ("as", "0", 1.0, 1.0, 0.95, 10, None)

    forbidden = companions / "dann-aco.forbidden.txt"
    space = Space(read_space(spaces / "dann-aco.irace.txt", forbidden=forbidden))
    assert space.forbidden_clauses == 7
    assert_hands_out_legal_configurations(space)
    assert len(read_configurations(companions / "dann-aco.configurations.txt", space)) == 9

    space = Space(read_space(spaces / "multietsc-mo-all.pcs"))
    found = read_configurations(companions / "moparamils-configs1.txt", space)
    assert found[0] == {"algorithm": "fixed/run.py", "percLen": "0.0"}
