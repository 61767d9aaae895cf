"""Families of models for CP-SAT. Each turns random numbers and a size into a model."""

from itertools import combinations, permutations

import numpy as np
from ortools.sat.python.cp_model import CpModel

from paretune.scenarios.jobshop import shops


def shop(random, size):
    return shops.as_model(shops.generate(size, size, random.randint(2**30)))


def circuit(random, size):
    model, places = CpModel(), random.rand(size, 2)
    legs = [(a, b, model.new_bool_var("")) for a, b in permutations(range(size), 2)]
    model.add_circuit(legs)
    model.minimize(sum(int(1000 * np.linalg.norm(places[a] - places[b])) * x for a, b, x in legs))
    return model


def ruler(random, size):
    """A Golomb ruler, with a random least distance between its marks."""
    model, least = CpModel(), random.randint(1, 4)
    marks = [model.new_int_var(0, 2 * size**2 * (at > 0), "") for at in range(size)]
    distances = []
    for a, b in combinations(marks, 2):
        distances.append(model.new_int_var(least, 2 * size**2, ""))
        model.add(distances[-1] == b - a)
    model.add_all_different(distances)
    model.minimize(marks[-1])
    return model


def packing(random, size):
    """A knapsack with five capacities."""
    model, weights = CpModel(), random.randint(1, 1000, (5, size))
    items = np.array([model.new_bool_var("") for _ in range(size)])
    for row in weights:
        model.add(row @ items <= row.sum() // 2)
    model.maximize((weights.sum(axis=0) // 5 + random.randint(0, 500, size)) @ items)
    return model


def cut(random, size):
    """The largest cut of a random graph."""
    model, cuts = CpModel(), []
    for a, b in combinations([model.new_bool_var("") for _ in range(size)], 2):
        if random.rand() < 5 / size:
            cuts.append(model.new_bool_var(""))
            model.add(a != b).only_enforce_if(cuts[-1])
    model.maximize(random.randint(1, 10, len(cuts)) @ np.array(cuts))
    return model


def stable(random, size):
    """The heaviest independent set of a random graph."""
    model = CpModel()
    nodes = [model.new_bool_var("") for _ in range(size)]
    for edge in combinations(nodes, 2):
        if random.rand() < 7 / size:
            model.add_at_most_one(edge)
    model.maximize(random.randint(5, 10, size) @ np.array(nodes))
    return model


def project(random, size):
    """The shortest project, with three renewable resources and some precedences."""
    model, times = CpModel(), random.randint(1, 10, size).tolist()
    starts = [model.new_int_var(0, sum(times), "") for _ in times]
    end = model.new_int_var(0, sum(times), "")
    for a, b in combinations(range(size), 2):
        if random.rand() < 3 / size:
            model.add(starts[a] + times[a] <= starts[b])
    tasks = []
    for start, time in zip(starts, times, strict=True):
        tasks.append(model.new_fixed_size_interval_var(start, time, ""))
        model.add(start + time <= end)
    for _ in range(3):
        model.add_cumulative(tasks, random.randint(0, 9, size).tolist(), 14)
    model.minimize(end)
    return model


FAMILIES = shop, circuit, ruler, packing, cut, stable, project
