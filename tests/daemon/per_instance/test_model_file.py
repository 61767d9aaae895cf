"""The model files of every released version recommend what they did then."""

import json
from pathlib import Path

import pytest

from paretune.protocol.methods import Recommend
from paretune.protocol.offline import recommend_from_file

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("model", sorted(FIXTURES.glob("*.model.json")), ids=lambda path: path.name)
def test_a_released_model_file_recommends_as_it_did(model):
    cases = json.loads(model.with_name(model.name.replace("model", "expected")).read_text())
    request = Recommend(values={name: case["features"] for name, case in cases.items()})
    answers = recommend_from_file(model, request).recommendations
    for answer, case in zip(answers, cases.values(), strict=True):
        assert (answer.config, answer.source) == (case["config"], case["source"])
        assert answer.predicted == pytest.approx(case["predicted"])
