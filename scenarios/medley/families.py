"""The families. Each turns a stream of random numbers into a model."""

from itertools import combinations, permutations

import numpy as np
from numpy.random import RandomState  # unlike Generator, its stream is the same in every version
from ortools.sat.python.cp_model import CpModel

from paretune.scenarios.jobshop import shops


def shop(random: RandomState) -> CpModel:
    return shops.as_model(shops.generate(9, random.randint(7, 10), random.randint(2**30)))


def cover(random: RandomState) -> CpModel:
    """The cheapest sets that cover 55 elements."""
    model = CpModel()
    sets = np.array([model.new_bool_var("") for _ in range(random.randint(70, 95))])
    for _ in range(55):
        model.add_bool_or(random.choice(sets, 7, replace=False).tolist())
    model.minimize(random.randint(20, 60, len(sets)) @ sets)
    return model


def tour(random: RandomState) -> CpModel:
    """The shortest round trip through points in a square."""
    model, places = CpModel(), random.rand(random.randint(22, 30), 2)
    lengths = (1000 * np.linalg.norm(places[:, None] - places, axis=2)).astype(int).tolist()
    legs = [(a, b, model.new_bool_var("")) for a, b in permutations(range(len(places)), 2)]
    model.add_circuit(legs)
    model.minimize(sum(lengths[a][b] * taken for a, b, taken in legs))
    return model


def colouring(random: RandomState) -> CpModel:
    """The fewest colours for a random graph."""
    model, count = CpModel(), random.randint(30, 38)
    highest = model.new_int_var(0, count // 3, "")
    colours = [model.new_int_var(0, min(node, count // 3), "") for node in range(count)]
    for first, second in combinations(colours, 2):
        if random.rand() < 0.3:
            model.add(first != second)
    for colour in colours:
        model.add(colour <= highest)
    model.minimize(highest)
    return model


def bandwidth(random: RandomState) -> CpModel:
    """An order of a random graph's nodes that keeps its longest edge shortest."""
    model, count = CpModel(), random.randint(16, 20)
    places = [model.new_int_var(0, count - 1, "") for _ in range(count)]
    longest = model.new_int_var(0, count, "")
    model.add_all_different(places)
    for first, second in combinations(places, 2):
        if random.rand() < 0.2:
            model.add(first - second <= longest)
            model.add(second - first <= longest)
    model.minimize(longest)
    return model


FAMILIES = {family.__name__: family for family in (shop, cover, tour, colouring, bandwidth)}
