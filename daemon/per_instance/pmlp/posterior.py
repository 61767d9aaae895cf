"""The surrogate's posterior mean, for the instances that have runs."""

from dataclasses import dataclass, replace

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp.data import LabelledRuns, TrainingData
from paretune.daemon.per_instance.pmlp.draw import Draw, minimise
from paretune.daemon.per_instance.pmlp.gibbs import GibbsSampler
from paretune.daemon.per_instance.scaling import squared_distances

_WARM_UP, _KEPT, _BETWEEN_PAIRS = 20, 12, 5  # sweeps


@dataclass(frozen=True)
class Posterior:
    """A row stands for one of `instances`. An effect is a label less its instance's level."""

    grid: Grid
    runs: LabelledRuns
    instances: Codes
    rows: Codes  # by run
    spread: float  # of the labels on one instance
    noise: float  # their deviation from the surrogate
    shared: Draw  # its main and pair effects are the means, in units of `spread`
    specific: Floats  # by row and one-hot column, in that unit too
    changes: list[Floats]  # root mean squares, when one value replaces another; in that unit too

    def effects(self, configs: Codes, rows: Codes | slice = slice(None)) -> Floats:
        """By row and configuration."""
        specific = self.specific[rows] @ self.grid.one_hot(configs).T
        return self.spread * (self.shared.shared_effects(self.grid, configs) + specific)

    def run_effects(self) -> Floats:
        codes = self.runs.codes
        specific = self.specific[self.rows[:, None], codes + self.grid.starts].sum(axis=1)
        return np.asarray(self.spread * (self.shared.shared_effects(self.grid, codes) + specific))

    def minimisers(self, rows: Codes) -> Codes:
        """The best configuration on the whole grid for each of these rows, and for all together."""
        effects = self.shared.main + np.vstack([self.specific[rows], self.specific.mean(axis=0)])
        pairs = {
            pair: np.broadcast_to(table, (len(effects), *table.shape))
            for pair, table in self.shared.pairs.items()
        }
        return minimise(self.grid, effects, pairs)


def fit_posterior(data: TrainingData, rng: np.random.Generator) -> Posterior:
    """Some run must have succeeded."""
    sampler = GibbsSampler(data, rng)
    for sweep in range(_WARM_UP):
        if sweep % _BETWEEN_PAIRS == 0:
            sampler.choose_pairs()
        sampler.sweep()
    instances, rows = np.unique(data.runs.instances, return_inverse=True)
    shares, draw = sampler.one_hot.mean(axis=0), sampler.draw
    means: list[Floats] = []
    for _ in range(_KEPT):
        sampler.sweep()
        parts = [
            np.array(draw.noise_variance),
            draw.main,
            draw.factors[instances] @ draw.loadings.T,
            *draw.pairs.values(),
            *_squared_changes(sampler, shares),
        ]
        means = [a + b / _KEPT for a, b in zip(means or [0 * p for p in parts], parts, strict=True)]
    variance, main, specific, *tables = means
    return Posterior(
        data.grid,
        data.runs,
        instances,
        rows,
        spread=sampler.unit,
        noise=sampler.unit * float(np.sqrt(variance)),
        shared=replace(draw, main=main, pairs=dict(zip(draw.pairs, tables, strict=False))),
        specific=specific,
        changes=[np.sqrt(table) for table in tables[len(draw.pairs) :]],
    )


def _squared_changes(sampler: GibbsSampler, shares: Floats) -> list[Floats]:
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
