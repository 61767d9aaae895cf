import functools
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from paretune.tui.api.adapter import function_target
from paretune.tui.api.scenario import budget_of, declare_instances, objective_tables
from paretune.tui.api.signature import arguments_of
from paretune.tui.api.space import declare_space


def space_of(given):
    tables = {**declare_space(given).keys, "target": {"function": "m:run", "cutoff": 1}}
    return Space(load_scenario(tables, Path.cwd(), env={}).space)


@pytest.mark.parametrize(
    ("entry", "kind", "default"),
    [
        ((0.0, 1.0), "real", 0.5),
        ((0, 1), "integer", 0),
        ((0, 1.0), "real", 0.5),
        ((np.float32(1), np.int64(100), "log"), "real", 10.0),
        (range(7, 0, -3), "integer", 4),
        ([False, True], "categorical", False),
        ([None, 3], "categorical", None),
        (("a", "b"), "categorical", "a"),
        (np.array([0.5, 0.25]), "categorical", 0.5),
        ([(8,), (8, 8)], "categorical", "(8,)"),
        ({"range": (1, 9), "default": np.int64(7)}, "integer", 7),
        ("only", "categorical", "only"),
    ],
)
def test_each_form_of_a_parameter(entry, kind, default):
    space = space_of({"p": entry})
    value = space.values(space.default)["p"]
    assert (space.parameters[0].kind, value, type(value)) == (kind, default, type(default))


@pytest.mark.parametrize("space", [{}, {"p": (1, 2, 3)}, {"p": (0, float("inf"))}, {"p": len}, [1]])
def test_an_unclear_space_is_refused(space):
    with pytest.raises((TypeError, ValueError), match=r"'p'|the space"):
        declare_space(space)


def test_a_file_and_a_configspace_keep_their_conditions():
    configspace = pytest.importorskip("ConfigSpace")
    given = configspace.ConfigurationSpace({"mode": ["a", "b"]})
    given.add(configspace.Float("rate", (1e-4, 1.0), log=True, default=0.1))
    given.add(configspace.EqualsCondition(given["rate"], given["mode"], "b"))
    Path("space.pcs").write_text("mode {a, b} [a]\nrate [1e-4, 1] [0.1] l\nrate | mode in {b}")
    for space in map(space_of, (given, Path("space.pcs"))):
        assert space.values(space.default) == {"mode": "a"}
        assert space.values(space.config({"mode": "b"})) == {"mode": "b", "rate": 0.1}


def test_objectives_limits_and_instances():
    assert objective_tables(["a", "b:q90"]) == {"a": {"maximize": False}, "b": {"statistic": "q90"}}
    assert budget_of(None, "1m", timedelta(minutes=2)).wall_time == 120
    first, second = np.zeros((9, 9)), np.ones((9, 9))
    declared = declare_instances([first, "a*{1..3}", 7], [second])
    assert [each["name"] for each in declared.table["train"]] == ["ndarray 0", "a*{1..3}", "7"]
    assert declared.objects[declared.table["test"][0]["name"]] is second
    with pytest.raises(ValueError, match="two different instances"):
        declare_instances({"a": 1}, {"a": 2})


async def awaited(config):
    return {"got": config}


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda c: {"got": c}, {"x": 1}),
        (lambda *every: {"got": every}, ({"x": 1},)),
        (lambda c, i, s: {"got": (i, s)}, ("one", 7)),
        (lambda seed, config: {"got": (seed, config)}, (7, {"x": 1})),
        (lambda x, other=2, seed=0, *, cutoff: {"got": (other, seed, cutoff)}, (2, 7, 9.0)),
        (functools.partial(lambda data, config, seed: {"got": (data, seed)}, 5, seed=3), (5, 3)),
        (lambda config: np.float32(2), 2),
        (lambda config: np.array([2]), 2),
        (awaited, {"x": 1}),
    ],
)
def test_a_callable_takes_what_it_names(function, expected):
    run = function_target(function, *arguments_of(function, ["x"]), {}, {"1": "one"}, ["got"])
    assert run({"x": 1}, "1", 7, 9.0) == {"got": expected}


def test_yields_and_several_numbers_are_the_objectives_in_order():
    def steps(config):
        yield 3, 4
        yield 1, 2, 3

    points = function_target(steps, ["config"], {}, {}, {}, ["a", "b"])({}, "", 1, 1.0)
    assert next(points) == {"a": 3, "b": 4}
    with pytest.raises(TypeError, match="the objectives are a, b"):
        next(points)


@pytest.mark.parametrize("function", [lambda: 1, lambda x, y: 1, lambda config, *, data: 1, 3])
def test_a_callable_that_cannot_take_a_config_is_refused(function):
    with pytest.raises(TypeError, match=r"config|not callable"):
        arguments_of(function, ["x", "y"])
