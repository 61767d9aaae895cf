import json

import pytest

from paretune.daemon.inputs import InputError
from tests.daemon.space.samples import DOCUMENT, JSON, YAML


def test_json_and_yaml_give_the_same_space(space_of):
    space, other = space_of(JSON), space_of(YAML)
    assert (space.spec.dialect, other.spec.dialect) == ("configspace-json", "configspace-yaml")
    assert (space.parameters, space.spec.forbidden) == (other.parameters, other.spec.forbidden)
    assert space.default == ("walk", "False", "10", "on", 9, None)
    assert space.config({"warm": True})[-1] == space.config({"effort": 100})[-1] == 0.00316228
    with pytest.raises(InputError, match=r"search == cdcl and effort in \{1, 10}"):
        space.config({"search": "cdcl"})
    with pytest.raises(InputError, match="effort < tries"):
        space.config({"tries": 11})


@pytest.mark.parametrize("domain", [{"choices": [0, 1]}, {"lower": 0, "upper": 1}])
def test_not_equal_holds_under_an_inactive_parent(space_of, domain):
    kind = "categorical" if "choices" in domain else "uniform_int"
    document = {
        "hyperparameters": [{"name": name, "type": kind, **domain} for name in "abc"],
        "conditions": [
            {"type": "EQ", "child": "b", "parent": "a", "value": 1},
            {"type": "NEQ", "child": "c", "parent": "b", "value": 0},
        ],
    }
    space = space_of(json.dumps(document))
    active = {"".join(f"{n}{v}" for n, v in space.values(c).items()) for c in space.all_configs(9)}
    assert active == {"a0c0", "a0c1", "a1b0", "a1b1c0", "a1b1c1"}


def test_what_is_not_used_is_mentioned(space_of):
    entry = {"name": "x", "type": "normal_int", "mu": 2, "sigma": 1, "lower": 0, "upper": 8, "q": 2}
    notes = " ".join(space_of(json.dumps({"hyperparameters": [entry]})).spec.notes)
    assert "step q is not used" in notes


@pytest.mark.parametrize(
    ("entry", "likeliest"),
    [
        ({"type": "normal_int", "mu": 2, "sigma": 1, "lower": 0, "upper": 8}, "2"),
        (
            {"type": "normal_float", "mu": 3, "sigma": 2, "lower": 1, "upper": 99, "log": True},
            "3.0",
        ),
        ({"type": "beta_float", "alpha": 4, "beta": 2, "lower": 0, "upper": 8}, "6.0"),
        ({"type": "categorical", "choices": ["a", "b", "c"], "weights": [1, 5, 0]}, "b"),
    ],
)
def test_a_prior_becomes_a_belief(space_of, entry, likeliest):
    [parameter] = space_of(json.dumps({"hyperparameters": [{"name": "x", **entry}]})).parameters
    assert max(parameter.belief, key=lambda pair: pair[1]) == (likeliest, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"forbidden": []}, "did you mean 'forbiddens'"),
        ({"conditions": {"child": "x"}}, "conditions must be a list"),
        ({"hyperparameters": [{"name": "x"}]}, "entry 1): Object missing required field `type`"),
        ({"hyperparameters": [{"name": "x", "type": "odd"}]}, "unknown type 'odd'"),
        ({"hyperparameters": [{"name": "x", "type": "normal_int"}]}, "has no bounds"),
        ({"hyperparameters": [{"name": "x", "type": "constant", "vaule": 1}]}, "`vaule`"),
        ({"forbiddens": [{"type": "XOR"}]}, "(forbiddens, entry 1): unknown type 'XOR'"),
        ({"forbiddens": [{"type": "EQUALS", "name": "warm"}]}, "something to compare"),
        ({"forbiddens": [{"type": "EQUALS", "name": "no", "value": 1}]}, "unknown parameter"),
    ],
)
def test_refusals(refusal, change, message):
    assert message in str(refusal(json.dumps(DOCUMENT | change)))


LAUGHS = "\n".join(f"  - &n{n + 1} [{', '.join([f'*n{n}'] * 9)}]" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"hyperparameters": [\n{"name": }]}', ":2: not valid JSON"),
        ("hyperparameters:\n- name: [a\n", ":3: not valid YAML"),
        ("hyperparameters: !!python/name:os.getcwd ''", "not valid YAML"),
        ('{"hyperparameters": ' + "[" * 100_000, "nested"),
        ("hyperparameters: " + "[" * 100_000, "nest"),
        ("hyperparameters: " + "[" * 60 + "]" * 60, "nested deeper than the limit of 50"),
        ("hyperparameters: &self [*self]", "aliases"),
        ("hyperparameters: !!bool 7", "not valid YAML"),
        ("hyperparameters:\n- name: a\n  name: b", ":2: the key 'name' is given twice"),
        ('{"hyperparameters": [], "hyperparameters": []}', "given twice"),
        ('{"hyperparameters": ["\\ud800"]}', "half of an escaped character"),
        (f"hyperparameters:\n  - &n0 [x]\n{LAUGHS}", "aliases"),
    ],
    ids=lambda text: text[:30],
)
def test_broken_documents(refusal, text, message):
    assert message in str(refusal(text))
