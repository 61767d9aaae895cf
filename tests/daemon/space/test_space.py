import os
import pickle
import subprocess
import sys
from collections import Counter
from random import Random

import msgspec
import numpy as np
import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.space import SpaceSpec
from paretune.daemon.space.vectors import decode, encode, settle
from tests.daemon.space.samples import (
    CLASSIC,
    NEW,
    SAMPLES,
    assert_hands_out_legal_configurations,
    assert_legal,
)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"nois": 1}, "did you mean 'noise'"),
        ({"search": "dfs"}, "not a value of 'search'"),
        ({"decay": 0}, "outside the range"),
        ({"decay": float("nan")}, "must be a number"),
        ({"decay": True}, "must be a number"),
        ({"@1:restart-base": 10.5}, "whole number"),
    ],
)
def test_bad_configurations(space_of, values, message):
    with pytest.raises(InputError, match=message):
        space_of(CLASSIC).config(values)


@pytest.mark.parametrize(
    ("declaration", "grid"),
    [
        ("[0, 3] [1]i", (0, 1, 2, 3)),
        ("[0, 60] [12]i", (0, 12, 20, 30, 40, 50, 60)),
        ("[1e-8, 1e-2] [3e-5]l", (1e-8, 1e-7, 1e-6, 3e-5, 1e-4, 1e-3, 1e-2)),
        ("[0, 1] [0.001]", (0.0, 0.001, 0.17, 0.33, 0.5, 0.67, 0.83, 1.0)),
        ("[1, 1000000] [1]il", (1, 10, 100, 1000, 10000, 100000, 1000000)),
        ("[2.5, 2.5] [2.5]", (2.5,)),
    ],
)
def test_grids(space_of, declaration, grid):
    assert space_of(f"x {declaration}").grid(0) == grid


@pytest.mark.parametrize(
    "declaration",
    [
        "[1e-8, 1] [1e-8]",
        "[1e-8, 1e-7] [5e-8]l",
        "[1, 2147483648] [2147483647]il",
        "[0, 9223372036854775807] [9223372036854775807]i",
        "[-9223372036854775807, 9223372036854775807] [0]i",
        "[1, 9223372036854775807] [7]il",
        "[1000000, 1000000.001] [1000000]",
        "[1000000, 1000001] [1000000]l",
        "[1e-300, 1e300] [1]l",
        "[0.00010000000000000009, 999.9999999999998] [0.316227766]l",
        "[3, 3] [3]il",
    ],
)
def test_awkward_bounds_are_kept(space_of, declaration):
    space = space_of(f"x {declaration}")
    (parameter,) = space.parameters
    assert_hands_out_legal_configurations(space, samples=40)
    ends = [decode(space, np.array([position])) for position in (-0.1, 0.0, 1.0, 1.1)]
    assert ends == [(parameter.low,)] * 2 + [(parameter.high,)] * 2
    assert len(space.grid(0)) > 4 or parameter.low == parameter.high


def test_samples_are_even_on_their_scale(space_of):
    space, rng = space_of("n [0, 2] [0]i\nx [1e-4, 1] [1]l"), Random(0)
    samples = [space.sample(rng) for _ in range(900)]
    assert all(250 < count < 350 for count in Counter(n for n, _ in samples).values())
    assert 400 < sum(x < 0.01 for _, x in samples) < 500
    assert all(float(f"{x:.6g}") == x for _, x in samples)


def test_exchange(space_of):
    space = space_of(CLASSIC)
    start = space.config({"restart-policy": "no"})
    assert space.exchange(start, 0, "cdcl") is None
    assert space.exchange(start, 0, "look ahead") is None
    assert space.exchange(start, 3, 0.1) is None
    walking = space.exchange(start, 0, "walk")
    assert walking == ("walk", None, None, 0.5, 0.001)
    assert space.exchange(walking, 0, "cdcl") == space.default


def test_and_and_or_over_the_same_parents(space_of):
    space = space_of(
        "top {0,1}[0]\na {0,1}[1]\nb {0,1}[1]\nboth {x}[x]\neither {x}[x]\na | top == 1\n"
        "both | a == 1 && b == 1\neither | a == 1 || b == 1"
    )
    assert space.default == ("0", None, "1", None, "x")
    assert space.exchange(space.default, 0, "1") == ("1", "1", "1", "x", "x")
    assert space.exchange(space.default, 2, "0") == ("0", None, "0", None, None)


def test_a_long_chain_of_conditions(space_of):
    declarations = [f"p{n} {{0,1}}[1]" for n in reversed(range(1200))]
    space = space_of("\n".join(declarations + [f"p{n + 1} | p{n} in {{1}}" for n in range(1199)]))
    cut = space.exchange(space.default, space.index["p1"], "0")
    assert space.values(cut) == {"p1": "0", "p0": "1"}
    assert space.exchange(cut, space.index["p1"], "1") == space.default


def test_sampling_where_nearly_everything_is_forbidden(space_of):
    pairs = [f"a{n} {{0,1,2}}[0]\nb{n} {{0,1,2}}[0]\n{{a{n} != b{n}}}" for n in range(20)]
    space, rng = space_of("\n".join(pairs)), Random(0)
    samples = {space.sample(rng) for _ in range(10)}
    assert len(samples) == 10
    assert all(each[::2] == each[1::2] for each in samples)

    space = space_of("x [0, 1] [0.5]\ny [0, 1] [0.5]\n{x != 0.5}")
    samples = {space.sample(rng) for _ in range(3)}
    assert [x for x, _ in samples] == [0.5] * 3


def test_enumeration_and_its_limit(space_of):
    space = space_of("a {0,1,2}[0]\nb [1,3][1]i\nb | a in {1,2}\n{a=2, b=3}")
    assert space.is_discrete
    assert set(space.enumerate(6)) == {("0", None), *(("1", n) for n in (1, 2, 3))} | {
        ("2", 1),
        ("2", 2),
    }
    assert space.enumerate(5) is None
    assert not space_of("n [0, 100] [0]i").is_discrete
    assert not space_of("x [0, 1] [0]").is_discrete
    assert space_of("\n".join(f"p{n} {{0,1}}[0]" for n in range(99))).enumerate(10**12) is None


def test_settling_a_batch(space_of):
    space = space_of(NEW)
    nan = np.nan
    given = np.array([[1, 1, 0.501, nan, nan], [0, 1, 0.5, 0.9, 0.4], [0, 2, 1.5, 0.9, 0.45]])
    before = given.copy()
    matrix, legal = settle(space, given)
    np.testing.assert_array_equal(given, before)
    np.testing.assert_allclose(
        matrix, [[1, 1, 0.5, 0.5, 0], [0, 1, 0.5, nan, nan], [0, 2, 1, 0.9, 0.4]]
    )
    assert legal.tolist() == [True, True, False]
    assert_legal(space, decode(space, matrix[0]))
    assert settle(space, encode(space, []))[0].shape == (0, 5)


@pytest.mark.parametrize("name", SAMPLES)
def test_storing_and_pickling(space_of, name):
    space = space_of(SAMPLES[name])
    assert msgspec.json.decode(msgspec.json.encode(space.spec), type=SpaceSpec) == space.spec
    copy = pickle.loads(pickle.dumps(space))
    assert copy.neighbours(copy.default) == space.neighbours(space.default)
    assert pickle.loads(pickle.dumps(space)) is copy


def test_nothing_depends_on_hash_order(write):
    program = """
import pathlib, random, sys
from paretune.daemon.space import Space, read_space
for path in sys.argv[1:]:
    space, rng = Space(read_space(pathlib.Path(path))), random.Random(0)
    print(space.spec, space.neighbours(space.sample(rng)), space.enumerate(10_000))
"""
    paths = [write(SAMPLES[name], name) for name in ("classic", "new", "irace")]
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program, *paths], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
