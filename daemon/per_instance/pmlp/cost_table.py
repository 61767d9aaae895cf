"""The costs of some configurations on every instance. The surrogate fills in what was not run."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.data import TrainingData
from paretune.daemon.per_instance.pmlp.posterior import Posterior
from paretune.daemon.stats.objectives import TIMES

_NOISE_QUANTILES = [NormalDist().inv_cdf((step + 0.5) / 7) for step in range(7)]
_BEYOND_CAP = 0.5  # noise deviations by which a capped run is taken to outlast its cap, at least
_MOST_RUN, _MOST_CONSIDERED, _CONSULTED_INSTANCES = 200, 3000, 200
_DOUBT = 0.5  # deviations held against a configuration with one run; less with more
_LEAST_RUNS = 0.5  # what a configuration without runs counts as


class CostTable(NamedTuple):
    """By row of the posterior, and by configuration. Each cell is a mean over seeds."""

    configs: Codes
    labels: Floats
    costs: Floats
    failed: Floats
    known: Flags  # it was run to its end


def completed(
    data: TrainingData, posterior: Posterior, configs: Codes, doubt: float = _DOUBT
) -> CostTable:
    runs, noise, shape = data.runs, posterior.noise, (len(posterior.instances), len(configs))
    places = {config.tobytes(): at for at, config in enumerate(configs)}
    columns = np.array([places.get(config.tobytes(), -1) for config in runs.codes])
    is_listed = columns >= 0
    cells = (posterior.rows * len(configs) + columns)[is_listed]

    def sums(by_run: Floats | Flags) -> Floats:
        found = np.bincount(cells, by_run[is_listed], shape[0] * shape[1])
        return np.asarray(found, dtype=float).reshape(shape)

    effects = posterior.run_effects()
    run_levels, levels = runs.levels(effects), np.empty(shape[0])
    levels[posterior.rows] = run_levels
    expected = levels[:, None] + posterior.effects(configs)
    # On few runs the surrogate fits too well for its noise to tell what it misses.
    error = max(noise, data.scarcity * posterior.spread)
    expected += doubt * error / np.sqrt(np.maximum(sums(runs.solved).sum(axis=0), _LEAST_RUNS))
    layers = np.zeros((3, *shape))
    for quantile in _NOISE_QUANTILES:
        layers += _layers(data, expected + noise * quantile) / len(_NOISE_QUANTILES)

    beyond = np.maximum(effects + run_levels, runs.low + _BEYOND_CAP * noise)
    ended = np.array([runs.high, data.labelling.costs(runs.high), ~runs.solved])
    observed = np.where(runs.capped, _layers(data, beyond), ended)
    counts = sums(np.ones(runs.size))
    for layer, by_run in zip(layers, observed, strict=True):
        np.divide(sums(by_run), counts, out=layer, where=counts > 0)
    labels, costs, failed = layers
    return CostTable(configs, labels, costs, failed, sums(~runs.capped) > 0)


def _layers(data: TrainingData, labels: Floats) -> Floats:
    """The labels, costs and failures that runs would have if they came out so."""
    labelling, objective = data.labelling, data.labelling.only
    if objective and objective.name in TIMES:
        failed = labelling.costs(labels) >= data.cutoff
        penalised = np.arcsinh(objective.penalty * data.cutoff / labelling.unit)
        labels = np.where(failed, penalised, np.maximum(labels, 0))
    else:
        failed = np.zeros(labels.shape, dtype=bool)
        labels = np.clip(labels, data.runs.low.min(), data.runs.high.max())
    return np.array([labels, labelling.costs(labels), failed])


def candidates(data: TrainingData, posterior: Posterior, rng: np.random.Generator) -> Codes:
    """The default, then legal configurations that were run most or look best for some instance."""
    grid, runs = data.grid, data.runs
    configs, which = np.unique(runs.codes, axis=0, return_inverse=True)
    successes = np.bincount(which, runs.solved)
    gains = np.bincount(which, runs.high - runs.levels(posterior.run_effects()))
    order = np.lexsort((gains, -successes))
    usable = order[(grid.settle(configs).legal & (successes > 0))[order]]
    tried = configs[usable[:_MOST_CONSIDERED]]
    consulted = rng.permutation(len(posterior.instances))[:_CONSULTED_INSTANCES]
    found = [tried[:_MOST_RUN]]
    if len(tried):
        found.append(tried[posterior.effects(tried, consulted).argmin(axis=1)])
    # Steering has run what the surrogate favours. Else it takes varied runs to trust it that far.
    if data.strategy != "steered" and len(configs) > len(grid.owners):
        codes, _, legal = grid.settle(posterior.minimisers(consulted))
        found.append(codes[legal])
    others, default = np.unique(np.vstack(found), axis=0), grid.codes(grid.space.default)
    return np.vstack([default, others[(others != default).any(axis=1)]])
