from random import Random

import pytest


def parameters(count, domain):
    return "".join(f"p{n} {domain}\n" for n in range(count))


def total(count):
    return " + ".join(f"p{n}" for n in range(count))


SHARES = "free [0, 1] [0]\n" + parameters(4, "[0, 1] [0.25]")
DIGITS = parameters(12, "[0, 9] [1]i")


@pytest.mark.parametrize(
    ("space", "clause"),
    [
        (SHARES, f"{total(4)} != 1"),
        (SHARES, f"abs({total(4)} - 1) > 0.0005"),
        (SHARES, "p0 * p1 < 0.0624 || p0 * p1 > 0.0626"),
        (SHARES + "m {a, b} [a]\np0 | m == b && free < 0.001\n", "p0 != p1"),
        (parameters(3, "[0, 999] [333]i"), f"{total(3)} != 999"),
        ("free [0, 1] [0]\n" + DIGITS, f"{total(12)} != 12"),
    ],
)
def test_a_region_too_thin_to_search_is_refused_by_its_line(refusal, space, clause):
    error = refusal(f"{space}{{p1 > 2000}}\n{{{clause}}}")
    assert error.line == space.count("\n") + 2
    assert error.cause.startswith(f"forbidding '{clause}' leaves")


@pytest.mark.parametrize(
    ("space", "clause"),
    [
        (parameters(12, "[0, 1] [0.05]"), f"{total(12)} > 1"),
        (SHARES, f"abs({total(4)} - 1) > 0.05"),
        (SHARES + "m {a, b} [a]\n", "m == a && p0 != 0.25"),
        ("free [0, 1] [0]\n" + parameters(3, "[0, 9] [3]i"), f"{total(3)} != 9"),
    ],
)
def test_a_small_region_with_room_to_move_is_sampled(space_of, space, clause):
    space, rng = space_of(f"{space}{{{clause}}}"), Random(1)
    assert len({space.values(space.sample(rng))["p0"] for _ in range(20)}) > 4
    assert space.all_configs(10**4) is None


def test_a_thin_space_that_can_be_listed_is_kept(space_of):
    space = space_of(parameters(4, "[0, 7] [0]i") + f"{{{total(4)} > 0 && {total(4)} < 28}}")
    assert space.all_configs(100) == [(0,) * 4, (7,) * 4]


def test_a_clause_may_fix_a_number_at_its_default(space_of):
    space = space_of("x [0, 1] [0.5]\nm {a, b} [a]\n{0.5 != x}")
    assert space.all_configs(100) == [(0.5, "a"), (0.5, "b")]
