"""What the surrogate's posterior gives: the SVR's labels and kernel, and the single best solver."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.data import LabelledRuns, TrainingData
from paretune.daemon.per_instance.pmlp.gibbs import GibbsSampler
from paretune.daemon.per_instance.scaling import squared_distances
from paretune.daemon.stats.objectives import TIMES

_WARM_UP, _KEPT, _BETWEEN_PAIRS = 20, 12, 5  # sweeps
_PROJECTED_DIMENSIONS = 5
_LEAST_USUAL_SHARE = 0.05  # of the distance between random configurations
_DISTANCE_FLOOR = 0.1  # of a parameter's mean distance, for what the surrogate cannot express
_NOISE_QUANTILES = [NormalDist().inv_cdf((step + 0.5) / 7) for step in range(7)]
_SINGLE_CANDIDATES = 300
_FEW_RUNS_PENALTY = (
    0.5  # noise deviations held against a configuration with one run; less with more
)


class Posterior(NamedTuple):
    """Distances are mean squared changes of the label; that between two runs is one on average."""

    runs: LabelledRuns
    smooth: Floats  # each run's label less its instance's level, as the surrogate expects it
    residuals: Floats
    unit: float
    seen: Codes
    levels: Floats  # by seen instance: the label of an average configuration
    projection: Floats  # the directions in which features change what is best
    distances: list[Floats]  # between the values of each parameter
    single: Codes  # the best configuration for all instances


def fit_posterior(
    data: TrainingData, runs: LabelledRuns, rng: np.random.Generator
) -> Posterior | None:
    """None if no run succeeded."""
    sampler, grid = GibbsSampler(data, runs, rng), data.grid
    if not sampler.runs.size:
        return None
    for sweep in range(_WARM_UP):
        if sweep % _BETWEEN_PAIRS == 0:
            sampler.choose_pairs()
        sampler.sweep()
    shares = sampler.one_hot.mean(axis=0)
    configs, which = np.unique(sampler.runs.codes, axis=0, return_inverse=True)
    sums: list[Floats] = []
    for _ in range(_KEPT):
        sampler.sweep()
        draw, factors = sampler.draw, sampler.draw.factors[sampler.seen]
        shared = draw.shared_effects(grid, configs)
        loadings = (
            draw.loadings
            - (np.add.reduceat(shares[:, None] * draw.loadings, grid.starts))[grid.owners]
        )
        parts = [
            sampler.labels,
            shared - shared[which.ravel()].mean(),
            factors @ loadings.T,
            draw.mapping @ loadings.T,
            *_value_distances(sampler, shares),
        ]
        sums = [a + b / _KEPT for a, b in zip(sums or [0 * p for p in parts], parts, strict=True)]
    labels, shared, specific, slopes, *distances = sums
    smooth = shared[which.ravel()] + np.sum(specific[sampler.rows] * sampler.one_hot, axis=1)
    levels = sampler.means(labels - smooth)
    residuals, unit = labels - smooth - levels[sampler.rows], sampler.unit
    weights = [shares[grid.columns(at)] for at in range(len(distances))]
    usual = sum(w @ table @ w for w, table in zip(weights, distances, strict=True))
    usual = max(usual, _LEAST_USUAL_SHARE * sum(table.mean() for table in distances), 1e-9)
    centred = sampler.one_hot - shares
    sizes, directions = np.linalg.eigh(slopes @ (centred.T @ centred / len(centred)) @ slopes.T)
    projection = (directions * np.sqrt(np.maximum(sizes, 0) / usual))[:, -_PROJECTED_DIMENSIONS:]
    single = _best_single(
        data, sampler, configs, which.ravel(), unit * shared, unit * specific, unit * levels
    )
    return Posterior(
        sampler.runs,
        unit * smooth,
        unit * residuals,
        unit,
        sampler.seen,
        unit * levels,
        projection,
        [
            (table + _DISTANCE_FLOOR * table.mean() * (1 - np.eye(len(table)))) / usual
            for table in distances
        ],
        single,
    )


def _value_distances(sampler: GibbsSampler, shares: Floats) -> list[Floats]:
    """The mean squared change of the label when one value replaces another."""
    draw, grid = sampler.draw, sampler.grid
    factors = draw.factors[sampler.seen]
    sizes, directions = np.linalg.eigh(factors.T @ factors / len(factors))
    loadings = draw.loadings @ (directions * np.sqrt(np.maximum(sizes, 0)))
    tables = []
    for at in range(len(grid.sizes)):
        main, further = draw.main[grid.columns(at)].copy(), [loadings[grid.columns(at)]]
        for (first, second), table in draw.pairs.items():
            if at in (first, second):
                table, other = (table, second) if at == first else (table.T, first)
                weights = shares[grid.columns(other)]
                main += table @ weights
                further.append((table - (table @ weights)[:, None]) * np.sqrt(weights))
        points = np.column_stack([main, *further])
        tables.append(squared_distances(points, points))
    return tables


def _best_single(
    data: TrainingData,
    sampler: GibbsSampler,
    configs: Codes,
    which: Codes,
    shared: Floats,
    specific: Floats,
    levels: Floats,
) -> Codes:
    """The best of those that were run, by the user's statistic. The surrogate fills the gaps.

    `which` is each run's row of `configs`. Effects are `shared` by configuration, and `specific` by
    seen instance and one-hot column.
    """
    grid, labelling, runs = data.grid, data.labelling, sampler.runs
    noise = sampler.unit * np.sqrt(sampler.draw.noise_variance)
    solved = np.bincount(which, runs.solved)
    usable = np.flatnonzero(grid.settle(configs).legal & (solved > 0))
    if not len(usable):
        return grid.codes(grid.space.default)
    most_run = usable[np.argsort(-solved[usable], kind="stable")[:_SINGLE_CANDIDATES]]
    labels = (levels[:, None] + specific @ grid.one_hot(configs[most_run]).T + shared[most_run]).T
    labels += (_FEW_RUNS_PENALTY * noise / np.sqrt(solved[most_run]))[:, None]
    costs = np.mean(
        [_costs(data, labels + noise * quantile) for quantile in _NOISE_QUANTILES], axis=0
    )
    for row, config in enumerate(most_run):
        known = (which == config) & ~runs.capped
        counts = np.bincount(sampler.rows[known], minlength=len(levels))
        sums = np.bincount(sampler.rows[known], labelling.costs(runs.high[known]), len(levels))
        np.divide(sums, counts, out=costs[row], where=counts > 0)
    scores = labelling.only.summarise(costs) if labelling.only else costs.mean(axis=1)
    return np.asarray(configs[most_run[scores.argmin()]])


def _costs(data: TrainingData, labels: Floats) -> Floats:
    costs, objective = data.labelling.costs(labels), data.labelling.only
    if objective and objective.name in TIMES:
        return np.where(costs < data.cutoff, costs, objective.penalty * data.cutoff)
    return np.clip(
        costs, *data.labelling.costs(np.array([data.runs.low.min(), data.runs.high.max()]))
    )
