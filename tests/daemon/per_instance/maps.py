"""Random spaces and performance maps, and slow, obvious ways to evaluate them."""

import math

import numpy as np

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.maps.support_vectors import SupportVectorMap
from paretune.daemon.per_instance.scaling import squared_distances
from paretune.daemon.space import Space, space_from_table

FEATURES = 4


def space_of(tables, forbidden=()):
    return Space(space_from_table(tables, list(forbidden), None, lambda _: None))


def listed(size, kind="categorical", **more):
    return {"type": kind, "values": [str(value) for value in range(size)], "default": "0", **more}


def random_space(rng, parameters=5, most_values=3, conditions=0.4, clauses=2):
    """With conditions and forbidden clauses of several shapes, all of which the default meets."""
    sizes = rng.integers(2, most_values + 1, parameters)

    def test(among, op=None):
        at = rng.integers(among)
        return f"p{at} {op or rng.choice(['==', '!=', '>='])} {rng.integers(1, sizes[at])}"

    tables = {f"p{at}": listed(size, "ordinal") for at, size in enumerate(sizes)}
    for at in range(1, parameters):
        if rng.random() < conditions:
            shapes = [test(at), f"{test(at)} || {test(at)}", f"{test(at)} && {test(at)}"]
            tables[f"p{at}"]["when"] = str(rng.choice(shapes))
    shapes = [
        lambda: f"{test(parameters, '==')} && {test(parameters)}",
        lambda: f"{test(parameters, '==')} && ({test(parameters)} || {test(parameters)})",
        lambda: "p{} * p{} >= 2".format(*rng.choice(parameters, 2, replace=False)),
    ]
    return space_of(tables, [shapes[rng.integers(3)]() for _ in range(clauses)])


def random_map(rng, grid, supports, gamma=1.0):
    values = [rng.normal(size=(size, 3)) for size in grid.sizes]
    instances = max(supports // 4, 1)
    return SupportVectorMap(
        projection=rng.normal(size=(FEATURES, 2)) / 4,
        distances=[gamma * squared_distances(each, each) / (3 * len(values)) for each in values],
        points=rng.normal(size=(instances, 2)) / 2,
        support_points=rng.integers(instances, size=supports),
        support_codes=grid.settle(grid.random(rng, supports)).codes,
        alphas=rng.normal(size=supports),
        intercept=0.3,
        level_weights=rng.normal(size=FEATURES),
        level_intercept=1.0,
    )


def random_case(seed, supports=12, **options):
    rng = np.random.default_rng(seed)
    grid = Grid.of(random_space(rng, **options))
    return grid, random_map(rng, grid, supports), rng.normal(size=FEATURES)


def slow_label(fitted, inputs, codes):
    """Equation 3, term by term."""
    total = fitted.intercept + fitted.level_intercept + inputs @ fitted.level_weights
    supports = zip(fitted.alphas, fitted.support_points, fitted.support_codes, strict=True)
    for alpha, point, anchor in supports:
        distance = np.sum((inputs @ fitted.projection - fitted.points[point]) ** 2)
        distance += sum(t[a, c] for t, a, c in zip(fitted.distances, anchor, codes, strict=True))
        total += alpha * math.exp(-distance)
    return total


def brute_force(grid, fitted, inputs, accept=lambda values: True):
    """The least label among the configurations that the space itself lists, or None."""
    configs = [c for c in grid.space.enumerate(10_000) if accept(grid.space.values(c))]
    return min((slow_label(fitted, inputs, grid.codes(c)) for c in configs), default=None)


def is_legal(grid, codes):
    [config] = grid.configs(codes[None])
    try:
        return grid.space.config(grid.space.values(config)) == config
    except InputError:
        return False
