"""The instances that a statistic is about, most of which may never have run.

A configuration that is fast on easy instances but scales badly can look best on a few dozen of
them, while the hardest hundredth decides its mean.
"""

from statistics import NormalDist

import numpy as np
from scipy.special import ndtr

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.gp import GaussianProcess
from paretune.daemon.search.guided.surrogate.hyperparameters import standardised_hardness
from paretune.daemon.search.problem import Problem
from paretune.daemon.stats.objectives import TIMES, Objective, parse_statistic

_NOISE_POINTS = 7
_NOISE = np.array([NormalDist().inv_cdf((k + 0.5) / _NOISE_POINTS) for k in range(_NOISE_POINTS)])
_QUADRATURE_POINTS = 13
_TAIL_INSTANCES = 0.2  # how many are expected to be harder than the last point
_MIN_TAIL_SHARE = 1e-4  # the same as a share of the instances, at least
_DEVIATION_WIDENING = 1.1  # as a sample tends to understate deviations
_MAX_SLOPE_HARDNESS = 2.0  # beyond it, the hardness slope is guesswork
_DIFFERENCE_STEP = 0.05


class InstancePopulation:
    """For a mean, the instances not yet run are taken to be normally distributed in hardness.

    A configuration is given as its *level*, the effect at average hardness, and its *slope*.
    """

    def __init__(self, gp: GaussianProcess, objective: Objective, problem: Problem) -> None:
        self._gp, self._objective = gp, objective
        cutoff = problem.cutoff_for(objective)
        self.cutoff = cutoff if objective.name in TIMES and objective.sign > 0 else None
        # A cost that is read from a curve holds its penalty already, and has a worst value.
        self._ceiling = objective.worst(cutoff) if objective.curve else self.cutoff
        self._is_mean = parse_statistic(objective.statistic)[0] in ("mean", "par")
        seen = gp.design.instance_runs > 0
        effects, hardness = gp.effects[seen], gp.design.hardness[seen]
        counts, span = np.ones(len(effects)), (hardness.min(), hardness.max())
        if self._is_mean and (unseen := problem.train_count - len(effects)) > 0:
            places, shares = _quadrature(unseen)
            offsets = places * np.sqrt(effects.var() + gp.effect_variance()[seen].mean())
            effects = np.append(effects, effects.mean() + offsets)
            hardness = np.append(
                hardness, standardised_hardness(offsets, gp.hyper.instance_variance)
            )
            counts = np.append(counts, unseen * shares)
        self._bases, self._shares = gp.level + effects, counts / counts.sum()
        self._gains = np.exp(gp.hyper.gain * np.clip(hardness, *span))
        self._loadings = np.sqrt(gp.hyper.hardness_slope) * hardness

    def statistic(self, levels: Floats, slopes: Floats) -> Floats:
        """The user's statistic, for each configuration."""
        gp, objective, cutoff = self._gp, self._objective, self.cutoff
        values = self._bases + self._gains * (levels[:, None] + slopes[:, None] * self._loadings)
        deviations = np.sqrt(gp.hyper.noise) * self._gains
        costs = gp.unwarp(values[:, None] + _NOISE[:, None] * deviations)
        if self._ceiling is not None:
            costs = np.minimum(costs, self._ceiling)
        if not self._is_mean:
            return objective.summarise(costs.reshape(len(levels), -1))
        means = costs.mean(axis=1)
        if cutoff is not None:
            margins = (gp.rewarp(np.array(cutoff)) - values) / (_DEVIATION_WIDENING * deviations)
            means += (objective.penalty - 1) * cutoff * ndtr(-margins)
        return np.asarray(means @ self._shares)

    def slope_loading(self, level: float, slope: float) -> float:
        """The loading of the hardness slope on the instances that decide this statistic."""
        steps = _DIFFERENCE_STEP * np.eye(3)
        plain, raised, tilted = self.statistic(level + steps[1], slope + steps[2])
        farthest = min(
            self._loadings.max(), _MAX_SLOPE_HARDNESS * np.sqrt(self._gp.hyper.hardness_slope)
        )
        return float(min((tilted - plain) / (raised - plain), farthest)) if raised > plain else 0.0


def _quadrature(count: int) -> tuple[Floats, Floats]:
    """Points that extend about as far as the hardest of `count` instances, and their shares."""
    extent = -NormalDist().inv_cdf(max(_TAIL_INSTANCES / count, _MIN_TAIL_SHARE))
    places = np.linspace(-extent, extent, _QUADRATURE_POINTS)
    densities = np.exp(-(places**2) / 2)
    return _DEVIATION_WIDENING * places, densities / densities.sum()
