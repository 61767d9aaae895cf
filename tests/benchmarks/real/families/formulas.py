"""Families of SAT formulas. Each turns random numbers and a size into clauses."""

from itertools import combinations, count, product
from math import prod

import numpy as np


def _uniform(random, size, width, ratio):
    for _ in range(round(ratio * size)):
        yield (random.choice(size, width, replace=False) + 1) * random.choice([-1, 1], width)


def _one_of(literals):
    yield list(literals)
    yield from ([-a, -b] for a, b in combinations(literals, 2))


def _parity(literals, odd):
    for signs in product([1, -1], repeat=len(literals)):
        if (prod(signs) > 0) == odd:
            yield np.multiply(signs, literals)


def random3(random, size):
    return _uniform(random, size, 3, 4.4)


def random5(random, size):
    return _uniform(random, size, 5, 22.5)


def colours(random, size):
    """Four colours for a random graph that nearly always needs five."""
    names = np.arange(1, 4 * size + 1).reshape(size, 4)
    for row in names:
        yield from _one_of(row)
    for _ in range(round(4.6 * size)):
        yield from -names[random.choice(size, 2, replace=False)].T


def pigeons(random, size):
    """One pigeon too many, each of which likes eight of the holes."""
    names = np.arange(1, size * (size + 1) + 1).reshape(size + 1, size)
    for row in names:
        yield random.choice(row, min(8, size), replace=False)
    for column in names.T:
        yield from ([-a, -b] for a, b in combinations(column, 2))


def parities(random, size):
    """Tseitin's contradiction on a random graph of degree four."""
    rings = [random.permutation(size) for _ in range(2)]
    ends = np.concatenate([np.column_stack([ring, np.roll(ring, 1)]) for ring in rings])
    for node in range(size):
        yield from _parity(np.flatnonzero((ends == node).any(axis=1)) + 1, node == 0)


def progressions(random, size):
    """Two colours for the numbers up to `size`, with few progressions of five in one colour."""
    for step in range(1, size // 4 + 1):
        for first in range(1, size - 4 * step + 1):
            if random.rand() < 0.98:
                members = first + step * np.arange(5)
                yield from (members, -members)


def communities(random, size):
    """Most clauses stay within one of ten communities, as in industrial formulas."""
    for clause in _uniform(random, size, 3, 41.5):
        homes = random.randint(10, size=1 if random.rand() < 0.85 else 3)
        yield clause + np.sign(clause) * homes * size


def latin(random, size):
    """Completing a Latin square, of which a part is erased."""
    square = (random.permutation(size)[:, None] + random.permutation(size)) % size
    names = np.arange(1, size**3 + 1).reshape(size, size, size)
    is_open = np.ones(names.shape, dtype=bool)
    given = np.argwhere(random.rand(size, size) > 0.55)
    for row, column in given:
        value = square[row, column]
        is_open[row, column] = is_open[row, :, value] = is_open[:, column, value] = False
    for axis in range(3):
        lines = (np.moveaxis(each, axis, -1).reshape(-1, size) for each in (names, is_open))
        for line, free in zip(*lines, strict=True):
            yield from _one_of(line[free]) if free.any() else ()


def factors(random, size):
    """A multiplier whose product is a prime of `size` bits."""
    prime = next(
        n
        for n in count(random.randint(2 ** (size - 1), 2**size - 2 ** (size - 3)) | 1, 2)
        if (n % np.arange(3, int(n**0.5) + 1)).all()
    )
    names, width = count(1), size // 2 + 1
    left, right = ([next(names) for _ in range(width)] for _ in range(2))
    columns = [[] for _ in range(3 * width)]
    for (i, a), (j, b) in product(enumerate(left), enumerate(right)):
        columns[i + j].append(both := next(names))
        yield from ([-both, a], [-both, b], [both, -a, -b])
    for place, column in enumerate(columns):
        while len(column) > 1:
            inputs, total, carry = column[:3], next(names), next(names)
            column[:] = [*column[3:], total]
            columns[place + 1].append(carry)
            yield from _parity([*inputs, total], False)
            yield from ([-a, -b, carry] for a, b in combinations(inputs, 2))
            yield from ([*some, -carry] for some in combinations(inputs, len(inputs) - 1))
        yield from ([bit if prime >> place & 1 else -bit] for bit in column)


def as_dimacs(clauses):
    clauses = [list(map(int, clause)) for clause in clauses]
    variables = max(abs(literal) for clause in clauses for literal in clause)
    rows = (" ".join(map(str, [*clause, 0])) + "\n" for clause in clauses)
    return [f"p cnf {variables} {len(clauses)}\n", *rows]


FAMILIES = random3, random5, colours, pigeons, parities, progressions, communities, latin, factors
