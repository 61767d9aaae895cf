"""Families of mixed-integer programs. Each turns random numbers and a size into an LP file."""

from itertools import combinations, permutations, product

import numpy as np

from paretune.scenarios.corridors import parcels
from paretune.scenarios.regions import auctions
from paretune.scenarios.solvers.programs import Program, ones


def auction(random, size):
    return auctions.as_lp(auctions.generate(size // 4, size, random.randint(2**30)))


def corridor(random, size):
    return parcels.as_lp(parcels.generate(size, 10, random.randint(2**30)))


def cover(random, size):
    program = Program("Minimize")
    sets = np.array([program.binary(f"set{each}") for each in range(2 * size)])
    program.objective += zip(random.randint(1, 20, len(sets)), sets, strict=True)
    for _ in range(size):
        program.require(ones(random.choice(sets, 4 + size // 10, replace=False)), ">=", 1)
    return program.lines()


def independent(random, size):
    """The largest independent set of a random graph, with a constraint for each edge."""
    program = Program("Maximize")
    nodes = [program.binary(f"node{each}") for each in range(size)]
    program.objective += ones(nodes)
    for edge in combinations(nodes, 2):
        if random.rand() < 7 / size:
            program.require(ones(edge), "<=", 1)
    return program.lines()


def knapsack(random, size):
    program, weights = Program("Maximize"), random.randint(1, 1000, (5, size))
    items = [program.binary(f"take{item}") for item in range(size)]
    program.objective += zip(weights.sum(0) // 5 + random.randint(0, 500, size), items, strict=True)
    for row in weights:
        program.require(zip(row, items, strict=True), "<=", row.sum() // 2)
    return program.lines()


def tour(random, size):
    """A travelling salesman, in the formulation of Miller, Tucker and Zemlin."""
    program, places = Program("Minimize"), random.rand(size, 2)
    for a, b in permutations(range(size), 2):
        leg = program.binary(f"leg{a}_{b}")
        program.objective.append((round(1000 * np.linalg.norm(places[a] - places[b])), leg))
        if a and b:
            program.require([(1, f"turn{a}"), (-1, f"turn{b}"), (size, leg)], "<=", size - 1)
    for a in range(size):
        program.require(ones(f"leg{a}_{b}" for b in range(size) if b != a), "=", 1)
        program.require(ones(f"leg{b}_{a}" for b in range(size) if b != a), "=", 1)
    return program.lines()


def machine(random, size):
    """Weighted tardiness on one machine, with a big M for each pair of jobs."""
    program, times = Program("Minimize"), random.randint(1, 20, size)
    for job, due in enumerate(random.randint(0, times.sum(), size)):
        program.objective.append((random.randint(1, 6), f"late{job}"))
        program.require([(1, f"start{job}"), (-1, f"late{job}")], "<=", due - times[job])
    for a, b in combinations(range(size), 2):
        first, big = program.binary(f"first{a}_{b}"), times.sum()
        program.require([(1, f"start{a}"), (-1, f"start{b}"), (big, first)], "<=", big - times[a])
        program.require([(1, f"start{b}"), (-1, f"start{a}"), (-big, first)], "<=", -times[b])
    return program.lines()


def facility(random, size):
    """Capacitated facility location, where a customer's demand may be split."""
    program, sites, customers = Program("Minimize"), random.rand(size, 2), random.rand(size, 2)
    demands, room = random.randint(5, 36, size), random.randint(10, 161, size)
    room = (3 * room * demands.sum() / room.sum()).round()
    for site in range(size):
        opened = program.binary(f"open{site}")
        program.objective.append((round(random.randint(90) + 100 * room[site] ** 0.5), opened))
        shares = [f"serve{site}_{each}" for each in range(size)]
        costs = 10 * demands * np.linalg.norm(customers - sites[site], axis=1)
        program.objective += zip(costs.round(2), shares, strict=True)
        program.require([*zip(demands, shares, strict=True), (-room[site], opened)], "<=", 0)
    for each in range(size):
        program.require(ones(f"serve{site}_{each}" for site in range(size)), "=", 1)
    return program.lines()


def assignment(random, size):
    """Generalised assignment to five agents, where the cheap choices are the heavy ones."""
    program, weights = Program("Minimize"), random.randint(1, 101, (5, size))
    for agent, job in product(range(5), range(size)):
        cost = 111 - weights[agent, job] + random.randint(-30, 31)
        program.objective.append((cost, program.binary(f"do{agent}_{job}")))
    for agent, row in enumerate(weights):
        jobs = (f"do{agent}_{job}" for job in range(size))
        program.require(zip(row, jobs, strict=True), "<=", int(0.16 * row.sum()))
    for job in range(size):
        program.require(ones(f"do{agent}_{job}" for agent in range(5)), "=", 1)
    return program.lines()


FAMILIES = auction, corridor, cover, independent, knapsack, tour, machine, facility, assignment
