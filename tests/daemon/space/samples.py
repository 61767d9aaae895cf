"""One small space in each format, and a check of everything that a space hands out."""

import json
from random import Random

import numpy as np
import yaml

from paretune.daemon.space.vectors import decode, encode, settle

CLASSIC = """\
# a made-up SAT solver
search {cdcl, walk, look ahead}[cdcl]
restart-policy{+,x,no}[x]  # + is arithmetic
@1:restart-base [10, 1000] [100]il
noise [0, 1] [0.5]
decay [1e-8,1][0.001] l

Conditionals:
restart-policy | search in {cdcl, look ahead}
@1:restart-base|restart-policy in {+, x}
noise | search in {walk}

Forbidden:
{search=look ahead, restart-policy=no}
"""

NEW = """\
search categorical {cdcl, walk} [cdcl]
effort ordinal {low, medium, high} [medium]
tries integer [1, 100] [10] log
noise real [0, 1] [0.5]
tabu int [0, 5] [0]

noise | search == walk && effort > low || tries > 50
tabu | noise >= 0.25
{ tries * noise > 40 }
{ effort == low && sqrt(tries) < 2 }
"""

IRACE = """\
# name    switch         type  values  | condition
search    "--"           c     (cdcl, walk, "look ahead")
effort    "--effort="    o     ("low", "very high")
colour    ""             c     ("", "--colour #fff")
ants      "--ants "      i,log (5, 100)
elite     "--elite "     i     (1, "min(ants, 20)") | search %in% c("walk", "look ahead")
noise     "--noise "     r     (0, 1)               | !(search == "cdcl") & ants > 10

[forbidden]
noise == 0 & elite > 3

[global]
digits = 2
"""

DOCUMENT = {
    "hyperparameters": [
        {"name": "search", "type": "categorical", "choices": ["cdcl", "walk"], "default": "walk"},
        {"name": "warm", "type": "categorical", "choices": [True, False], "default_value": False},
        {"name": "effort", "type": "ordinal", "sequence": [1, 10, 100], "default_value": 10},
        {"name": "fixed", "type": "constant", "value": "on"},
        {"name": "tries", "type": "uniform_int", "lower": 1, "upper": 99, "default_value": 9},
        {"name": "a b", "type": "uniform_float", "lower": 1e-5, "upper": 1, "log": True},
    ],
    "conditions": [
        {
            "child": "a b",
            "type": "OR",
            "conditions": [
                {"child": "a b", "type": "EQ", "parent": "warm", "value": True},
                {"child": "a b", "type": "GT", "parent": "effort", "value": 10},
            ],
        }
    ],
    "forbiddens": [
        {
            "type": "AND",
            "clauses": [
                {"type": "EQUALS", "name": "search", "value": "cdcl"},
                {"type": "IN", "name": "effort", "values": [1, 10]},
            ],
        },
        {"type": "RELATION_LT", "left": "effort", "right": "tries"},
    ],
    "format_version": 0.4,
}
JSON = json.dumps(DOCUMENT, indent=1)
YAML = yaml.safe_dump(DOCUMENT)
SAMPLES = {"classic": CLASSIC, "new": NEW, "irace": IRACE, "json": JSON, "yaml": YAML}


def assert_legal(space, config):
    assert space.config(space.values(config)) == config
    for parameter, value in zip(space.parameters, config, strict=True):
        wanted = {"integer": int, "real": float}.get(parameter.kind, str)
        assert value is None or type(value) is wanted


def assert_hands_out_legal_configurations(space, samples=5, neighbours=20):
    rng = Random(1)
    configs = [space.default]
    for _ in range(samples):
        configs += [space.sample(rng), space.sample_grid(rng)]
    for config in configs[:3]:
        found = space.neighbours(config)
        assert len({config, *found}) == len(found) + 1
        configs += rng.sample(found, min(neighbours, len(found)))
    matrix, legal = settle(space, encode(space, configs))
    assert legal.all()
    assert [decode(space, row) for row in matrix] == configs

    sizes = [len(each.values) - 1 if each.values else 1 for each in space.parameters]
    matrix, legal = settle(space, np.random.default_rng(1).random((samples, len(sizes))) * sizes)
    for config in configs + [decode(space, row) for row in matrix[legal]]:
        assert_legal(space, config)
