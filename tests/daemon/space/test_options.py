from random import Random

from paretune.daemon.space import Space, read_space
from paretune.daemon.space.options import Option, declare_options, fitted
from paretune.daemon.space.readers.builder import SpaceBuilder

JUDGEMENT = """
cuts categorical {on, off} [on]
rounds integer [1, 100] [10] log
depth ordinal {1, 2, 4, 8} [2]
method categorical {simplex, barrier} [simplex]
ordering categorical {a, b} [a]
passes integer [0, 5] [0]
own categorical {a, b} [a]
rounds | cuts == on && depth != 1
ordering | method == barrier
passes | ordering == b || depth == 4
{method=barrier, depth=4}
"""


def test_a_space_follows_the_installed_options(tmp_path):
    (tmp_path / "space.pcs").write_text(JUDGEMENT)
    spec = read_space(tmp_path / "space.pcs")
    options = [
        Option("rounds", 200, 5),
        Option("depth", 3, 0, 4),
        Option("ordering"),
        Option("passes"),
    ]
    names = [each.name for each in spec.parameters if each.name != "own"]
    space = Space(fitted(spec, {option.name: option for option in options}, names))
    assert space.values(space.default) == {"rounds": 200, "depth": "3", "own": "a"}
    random = Random(1)
    configs = [space.values(space.sample(random)) for _ in range(100)]
    assert {config["depth"] for config in configs} == {"1", "2", "3", "4"}
    assert min(config.get("rounds", 5) for config in configs) == 5
    assert all(("passes" in config) == (config["depth"] == "4") for config in configs)


def test_options_alone_give_a_space_around_their_defaults():
    options = [
        Option("restart", True),
        Option("interval", 1000, 1, 2e9, when="restart == true"),
        Option("mode", 1, 0, 2),
        Option("noise", 0.0, 0),
        Option("log_file", ""),
    ]
    declare_options(builder := SpaceBuilder(), options, "x")
    found = [(p.values or (p.low, p.high), p.log) for p in builder.parameters.values()]
    assert found == [
        (("false", "true"), False),
        ((100, 10000), True),
        (("0", "1", "2"), False),
        ((0, 1), False),
    ]
