"""The families. Each turns a stream of random numbers into the lines of an LP file."""

from itertools import combinations, pairwise

import numpy as np
from numpy.random import RandomState  # unlike Generator, its stream is the same in every version

from paretune.scenarios.regions import auctions
from paretune.scenarios.solvers.programs import Program, ones


def auction(random: RandomState) -> list[str]:
    return auctions.as_lp(auctions.generate(50, random.randint(160, 200), random.randint(2**30)))


def knapsack(random: RandomState) -> list[str]:
    """Several capacities, and profits that follow the weights."""
    program, weights = Program("Maximize"), random.randint(1, 1000, (5, random.randint(25, 30)))
    items = [program.binary(f"take{item}") for item in range(weights.shape[1])]
    profits = weights.mean(axis=0).round() + random.randint(0, 500, len(items))
    program.objective += zip(profits, items, strict=True)
    for row in weights:
        program.require(zip(row, items, strict=True), "<=", row.sum() // 2)
    return program.lines()


def lots(random: RandomState) -> list[str]:
    """Lot sizing with set-up costs, for products that share a machine."""
    program, demands = Program("Minimize"), random.randint(10, 100, (4, random.randint(14, 19)))
    for product, row in enumerate(demands):
        set_up = random.randint(200, 600)
        for period, demand in enumerate(row):
            make, stock = f"make{product}_{period}", f"stock{product}_{period}"
            ready = program.binary(f"ready{product}_{period}")
            program.objective += [(set_up, ready), (1, stock)]
            carried = [(1, f"stock{product}_{period - 1}")] * (period > 0)
            program.require([(1, make), (-1, stock), *carried], "=", demand)
            program.require([(1, make), (-row[period:].sum(), ready)], "<=", 0)
    for period in range(demands.shape[1]):
        program.require(ones(f"make{product}_{period}" for product in range(4)), "<=", 1100)
    return program.lines()


def colouring(random: RandomState) -> list[str]:
    """The fewest colours for a random graph. Colours can be swapped, so it is very symmetric."""
    program, nodes = Program("Minimize"), range(random.randint(16, 20))
    colours = [program.binary(f"used{colour}") for colour in range(8)]
    program.objective += ones(colours)
    for node in nodes:
        program.require(ones(program.binary(f"{used}_{node}") for used in colours), "=", 1)
    edges = [edge for edge in combinations(nodes, 2) if random.rand() < 0.4]
    for first, second in sorted({*edges, *pairwise(nodes)}):
        for used in colours:
            program.require([(1, f"{used}_{first}"), (1, f"{used}_{second}"), (-1, used)], "<=", 0)
    return program.lines()


def network(random: RandomState) -> list[str]:
    """Supply from one source over arcs with fixed charges."""
    program, count = Program("Minimize"), random.randint(18, 24)
    places, demands = (
        random.rand(count, 2),
        random.randint(1, 10, count) * (random.rand(count) < 0.5),
    )
    lengths = np.linalg.norm(places[:, None] - places, axis=2)
    near = {(a, int(b)) for a in range(count) for b in np.argsort(lengths[a])[1:4]}
    edges = near | set(pairwise(range(count)))
    arcs = sorted(edges | {(b, a) for a, b in edges})
    for a, b in arcs:
        flow, built = f"flow{a}_{b}", program.binary(f"built{a}_{b}")
        program.objective += [
            (round(1000 * lengths[a, b]), built),
            (round(10 * lengths[a, b]), flow),
        ]
        program.require([(1, flow), (-demands.sum(), built)], "<=", 0)
    for node in range(1, count):
        net = [((b == node) - (a == node), f"flow{a}_{b}") for a, b in arcs if node in (a, b)]
        program.require(net, "=", demands[node])
    return program.lines()


FAMILIES = {family.__name__: family for family in (auction, knapsack, lots, colouring, network)}
