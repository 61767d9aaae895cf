"""What the surrogate's posterior says, in the terms that the SVR needs."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.data import Runs, Task
from paretune.daemon.per_instance.pmlp.gibbs import Chain
from paretune.daemon.per_instance.pmlp.single import best_single
from paretune.daemon.per_instance.scaling import squared_distances

_WARM_UP, _KEPT, _BETWEEN_PAIRS = 20, 12, 5
_DIMENSIONS = 5
_FLOOR = 0.1  # of a parameter's mean distance, for what the surrogate cannot express


class Insight(NamedTuple):
    """Distances are mean squared changes of the label; that between two runs is one on average."""

    runs: Runs
    smooth: Floats  # each run's label less its instance's level, as the surrogate expects it
    residuals: Floats
    unit: float
    seen: Codes
    levels: Floats  # by seen instance: the label of an average configuration
    projection: Floats  # the directions in which features change what is best
    distances: list[Floats]  # between the values of each parameter
    single: Codes  # the best configuration for all instances


def study(task: Task, runs: Runs, rng: np.random.Generator) -> Insight | None:
    """None if no run succeeded."""
    chain, grid = Chain(task, runs, rng), task.grid
    if not chain.runs.size:
        return None
    for sweep in range(_WARM_UP):
        if sweep % _BETWEEN_PAIRS == 0:
            chain.choose_pairs()
        chain.sweep()
    shares = chain.one_hot.mean(axis=0)
    configs, which = np.unique(chain.runs.codes, axis=0, return_inverse=True)
    sums: list[Floats] = []
    for _ in range(_KEPT):
        chain.sweep()
        draw, traits = chain.draw, chain.draw.traits[chain.seen]
        shared = draw.shared_effects(grid, configs)
        tastes = (
            draw.tastes - (np.add.reduceat(shares[:, None] * draw.tastes, grid.starts))[grid.owners]
        )
        parts = [
            chain.labels,
            shared - shared[which.ravel()].mean(),
            traits @ tastes.T,
            draw.mapping @ tastes.T,
            *_value_distances(chain, shares),
        ]
        sums = [a + b / _KEPT for a, b in zip(sums or [0 * p for p in parts], parts, strict=True)]
    labels, shared, tasted, slopes, *distances = sums
    smooth = shared[which.ravel()] + np.sum(tasted[chain.rows] * chain.one_hot, axis=1)
    levels = chain.means(labels - smooth)
    residuals, unit = labels - smooth - levels[chain.rows], chain.unit
    weights = [shares[grid.columns(at)] for at in range(len(distances))]
    usual = sum(w @ table @ w for w, table in zip(weights, distances, strict=True))
    usual = max(usual, 0.05 * sum(table.mean() for table in distances), 1e-9)
    centred = chain.one_hot - shares
    sizes, directions = np.linalg.eigh(slopes @ (centred.T @ centred / len(centred)) @ slopes.T)
    projection = (directions * np.sqrt(np.maximum(sizes, 0) / usual))[:, -_DIMENSIONS:]
    single = best_single(
        task, chain, configs, which.ravel(), unit * shared, unit * tasted, unit * levels
    )
    return Insight(
        chain.runs,
        unit * smooth,
        unit * residuals,
        unit,
        chain.seen,
        unit * levels,
        projection,
        [(table + _FLOOR * table.mean() * (1 - np.eye(len(table)))) / usual for table in distances],
        single,
    )


def _value_distances(chain: Chain, shares: Floats) -> list[Floats]:
    """The mean squared change of the label when one value replaces another."""
    draw, grid = chain.draw, chain.grid
    traits = draw.traits[chain.seen]
    sizes, directions = np.linalg.eigh(traits.T @ traits / len(traits))
    tastes = draw.tastes @ (directions * np.sqrt(np.maximum(sizes, 0)))
    tables = []
    for at in range(len(grid.sizes)):
        main, further = draw.main[grid.columns(at)].copy(), [tastes[grid.columns(at)]]
        for (first, second), table in draw.pairs.items():
            if at in (first, second):
                table, other = (table, second) if at == first else (table.T, first)
                weights = shares[grid.columns(other)]
                main += table @ weights
                further.append((table - (table @ weights)[:, None]) * np.sqrt(weights))
        points = np.column_stack([main, *further])
        tables.append(squared_distances(points, points))
    return tables
