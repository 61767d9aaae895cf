import pytest

from paretune.daemon.space.vectors import encode, settle

DECLARATIONS = """
on {yes, no} [yes]
hidden {a, b} [a]
hidden | on in {no}
level [0, 9] [1]i
level | on in {no}
x [-10, 10] [4]
x-1 [0, 9] [7]i
c [0, 9] [2]i
size ordinal {low, medium, high} [medium]
other ordinal {low, medium, high} [high]
cuts {-1, 0, 2.0, 10} [2.0]
sign {+, -, a b, f(x)} [+]
flag {true, false} [true]
child {0, 1} [0]
"""

HOLD = [
    "x == 4",
    "x = 4.0, c = 2",
    "x-1 == 7",
    "x - 1 == 3",
    "x-2 == 2",
    "1 + x * c ^ 2 == 17",
    "-c ^ 2 == -4",
    "2 ^ 3 ^ 2 == 512 && x",
    "x - c - 1 == 1 and x / c / 2 == 1",
    "-7 % x == -3 & -7 %% x == 1 & 7 %/% x == 1",
    "sqrt(x) == c && max(x, c, 5) == 5 && log2(x) == 2 && ceiling(x / 3) == 2",
    "x / 0 > 1e300",
    "x == 4 || c == 0 && c == 1",
    "(x > 1) + (c > 1) == 2",
    "c %in% c(1, 2) & c %in% 1:3 & c %in% (2) & c in [2] & c in (2, 3) & c in {2}",
    "size > low and size <= medium and high > size",
    "size < other && size != other",
    "cuts == 2 && cuts < 10 && as.numeric(cuts) * 2 == 4",
    "cuts != -1 && cuts in {-1, 2}",
    "sign == + && sign != a b && sign == '+' && sign not in {-, a b}",
    "(sign != f(x)), on = yes",
    "flag and flag == TRUE",
    "TRUE",
    "`x-1` > 6",
    "hidden == a || on == yes",
    "!(hidden == a & on == no)",
    "is.na(hidden) & is.na(level) & !is.na(x)",
    "!(hidden %in% c('a')) & !(level %in% c(1))",
    " + ".join(["c"] * 500) + " == 1000",
]
FAIL = [
    "(x == 4 || c == 0) && c == 1",
    "not x == 4",
    "log(-x) < 1 or log(-x) >= 1",
    "size > medium",
    "FALSE",
    # Whichever way an inactive parameter is compared, the comparison fails.
    "hidden == a",
    "hidden != a",
    "!(hidden == a)",
    "hidden not in {a}",
    "level != 5",
    "!(level > 5)",
    "level not in {5}",
    "min(level, 3) < 100",
    "level",
    "hidden == a && on == yes",
]


@pytest.mark.parametrize("condition", HOLD + FAIL, ids=lambda text: text[:40])
def test_meaning_alone_and_in_a_batch(space_of, condition):
    space = space_of(f"{DECLARATIONS}child | {condition}")
    assert (space.default[-1] is not None) == (condition in HOLD)
    everything = tuple(each.default for each in space.parameters)
    matrix, _ = settle(space, encode(space, [everything]))
    assert (matrix[0, -1] == 0) == (condition in HOLD)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("system('true')", "unknown function 'system'"),
        ("text(x)", "unknown function 'text'"),
        ("x$y > 1", "unexpected '$'"),
        ("1 < x < 5", "unexpected '<'"),
        ("sqrt(x, 2) > 1", "one argument"),
        ("x == big", "unknown parameter 'big'"),
        ("x == 'big'", "'big' is not a number"),
        ("size > huge", "'huge' is not a value"),
        ("x > c(1, 2)", "can only follow 'in'"),
        ("c in 1:100000", "less than 1000 apart"),
        ("!" * 5000 + "flag", "limit of 50"),
        ("abs(" * 5000 + "x" + ")" * 5000, "limit of 50"),
        ("x + " * 30_000 + "1", "limit of 100000 characters"),
        ("(" * 4 + "x" + " in 1:999)" * 4, "limit of 200000 terms"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(refusal, condition, cause):
    assert cause in refusal(f"{DECLARATIONS}child | {condition}").cause


def test_the_deepest_nesting_allowed_can_be_used(space_of):
    space = space_of(f"{DECLARATIONS}child | {'(' * 48}x > 1{') in {1}' * 48}")
    rebuild, arguments = space.__reduce__()
    assert rebuild(*arguments).default[-1] == "0"
