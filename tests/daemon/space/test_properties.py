"""Random spaces against a plain reference, and damaged files against the readers."""

import operator
import os
import re
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space, read_configurations, space_from_table
from paretune.daemon.space.vectors import decode, settle
from tests.daemon.space.samples import CLASSIC, SAMPLES, assert_hands_out_legal_configurations

TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
SIZE = 4
FUZZ_ROUNDS = int(os.environ.get("PARETUNE_FUZZ_ROUNDS", 100))


def formulas(parents):
    tests = st.tuples(st.sampled_from(list(TESTS)), st.integers(0, parents - 1), st.integers(0, 2))
    return st.recursive(
        tests,
        lambda inner: st.tuples(st.sampled_from(["and", "or", "not"]), inner, inner),
        max_leaves=4,
    )


def text(formula):
    op, left, right = formula
    if op in TESTS:
        return f"p{left} {op} {right}"
    return f"not ({text(left)})" if op == "not" else f"({text(left)} {op} {text(right)})"


def truth(formula, row):
    """Kleene's logic: 0.5 is unknown."""
    op, left, right = formula
    if op in TESTS:
        return 0.5 if row[left] is None else float(TESTS[op](row[left], right))
    if op == "not":
        return 1 - truth(left, row)
    return (min if op == "and" else max)(truth(left, row), truth(right, row))


@settings(max_examples=40)
@given(
    st.tuples(st.none(), *(st.none() | formulas(n) for n in range(1, SIZE))),
    st.lists(formulas(SIZE), max_size=2),
    st.lists(st.booleans(), min_size=SIZE, max_size=SIZE),
)
def test_a_random_space_agrees_with_the_reference(conditions, forbidden, is_integer):
    def reference(values):
        row = []
        for value, condition in zip(values, conditions, strict=True):
            row.append((value or 0) if not condition or truth(condition, row) == 1 else None)
        return None if any(truth(clause, row) == 1 for clause in forbidden) else tuple(row)

    def numbers(config):
        return tuple(None if value is None else int(value) for value in config)

    assume(reference([0] * SIZE))
    table = {
        f"p{n}": {"default": 0}
        | ({"range": [0, 2]} if is_integer[n] else {"type": "ordinal", "values": [0, 1, 2]})
        | ({"when": text(conditions[n])} if conditions[n] else {})
        for n in range(SIZE)
    }
    space = Space(space_from_table(table, list(map(text, forbidden)), "test", lambda key: None))
    rows = list(product(range(3), repeat=SIZE))
    configs = space.enumerate(len(rows))
    assert sorted(map(numbers, configs), key=str) == sorted(
        {*map(reference, rows)} - {None}, key=str
    )

    matrix, legal = settle(space, np.array(rows) / np.where(is_integer, 2, 1))
    decoded = [
        numbers(decode(space, r)) if ok else None for r, ok in zip(matrix, legal, strict=True)
    ]
    assert decoded == list(map(reference, rows))

    for config in configs[::5]:
        row = numbers(config)
        moved = {reference((*row[:n], v, *row[n + 1 :])) for n in range(SIZE) for v in range(3)}
        assert set(map(numbers, space.neighbours(config))) == moved - {None, row}
    assert {space.sample(Random(0)), space.sample_grid(Random(0))} <= set(configs)


@settings(max_examples=80)
@given(st.lists(st.floats(-1e300, 1e300), min_size=3, max_size=3), st.booleans(), st.booleans())
def test_any_range_gives_values_within_it(points, log, whole):
    low, default, high = sorted((int if whole else float)(abs(p) if log else p) for p in points)
    assume(low > 0 or not log)
    entry = {"type": "int" if whole else "real", "range": [low, high], "default": default}
    space = Space(space_from_table({"x": entry | {"log": log}}, [], "test", lambda key: None))
    assert {low, default, high} <= set(space.grid(0))
    rng = Random(0)
    values = [*space.grid(0), *(space.sample(rng)[0] for _ in range(5))]
    values += [decode(space, row)[0] for row in settle(space, np.linspace(0, 1, 9)[:, None])[0]]
    assert all(low <= value <= high and type(value) is type(low) for value in values)


PIECES = [
    *"{}[]()|&!=<>,:;#'\"`\\-+*/^%. \t\n\0\x1b\xa0²é",
    *("..", "in", "%in%", "c(", "log", "NA", "null", "true", "[]", "{}", "0", "-1", "0.5", "*a"),
    *("1e999", "1e300", "1e-320", "9" * 30, "9" * 5000, "\\ud800", "is.na(", "2001-13-01", "!!int"),
]


def damaged(text, rng):
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(words))
        words[at : at + rng.choice([0, 1, 1, 3])] = [rng.choice(rng.choice([PIECES, words, [""]]))]
    return "".join(words)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_refused_or_works(space_of, name):
    rng, refused = Random(name), 0
    for _ in range(FUZZ_ROUNDS):
        try:
            space = space_of(damaged(SAMPLES[name], rng))
        except InputError as error:
            assert error.file is not None
            refused += 1
        else:
            assert_hands_out_legal_configurations(space, samples=1, neighbours=2)
    assert 0 < refused < FUZZ_ROUNDS


@pytest.mark.parametrize("text", ["search noise\nwalk 0.1\n'cdcl' NA", "-search 'walk' -decay 1"])
def test_a_damaged_configuration_list_is_refused_or_legal(space_of, write, text):
    space, rng = space_of(CLASSIC), Random(0)
    for _ in range(FUZZ_ROUNDS):
        try:
            found = read_configurations(write(damaged(text, rng), "list.txt"), space)
        except InputError as error:
            assert error.line is not None
        else:
            assert [space.values(space.config(each)) for each in found] == found
