"""The instances that a statistic is about, most of which may never have run.

A configuration that is fast on easy instances but scales badly can look best on a few dozen of
them, while the hardest hundredth decides its mean.
"""

from statistics import NormalDist

import numpy as np
from scipy.special import ndtr

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.gp import Process
from paretune.daemon.search.problem import Problem
from paretune.daemon.stats.objectives import TIMES, Objective, parse_statistic

_NOISE = np.array([NormalDist().inv_cdf((k + 0.5) / 7) for k in range(7)])
_STAND_INS = 13
_RAREST = 1e-4  # the share of the instances that are harder than any stand-in, at least
_CAUTION = 1.1  # widens the deviations, which a sample tends to understate
_FARTHEST_AIM = 2.0  # in hardness; beyond it, the drift is guesswork
_NUDGE = 0.05


class Population:
    """For a mean, normally distributed stand-ins take the place of the instances not yet run.

    A configuration is given as its *level*, the effect at an average hardness, and its *drift*.
    """

    def __init__(self, process: Process, objective: Objective, problem: Problem) -> None:
        self._process, self._objective = process, objective
        self.cutoff = problem.cutoff if objective.name in TIMES and objective.sign > 0 else None
        self._is_mean = parse_statistic(objective.statistic)[0] in ("mean", "par")
        seen = process.layout.instance_runs > 0
        effects, hardness = process.effects[seen], process.hardness[seen]
        counts, span = np.ones(len(effects)), (hardness.min(), hardness.max())
        if self._is_mean and (unseen := problem.train_count - len(effects)) > 0:
            places, shares = _stand_ins(unseen)
            offsets = places * np.sqrt(effects.var() + process.instance_doubt()[seen].mean())
            effects = np.append(effects, effects.mean() + offsets)
            hardness = np.append(hardness, process.beliefs.standardised(offsets))
            counts = np.append(counts, unseen * shares)
        self._bases, self._shares = process.level + effects, counts / counts.sum()
        self._gains = np.exp(process.beliefs.gain * np.clip(hardness, *span))
        self._loadings = np.sqrt(process.beliefs.drift) * hardness

    def statistic(self, levels: Floats, drifts: Floats) -> Floats:
        """The user's statistic, for each configuration."""
        process, objective, cutoff = self._process, self._objective, self.cutoff
        values = self._bases + self._gains * (levels[:, None] + drifts[:, None] * self._loadings)
        deviations = np.sqrt(process.beliefs.noise) * self._gains
        costs = process.unwarp(values[:, None] + _NOISE[:, None] * deviations)
        if cutoff is not None:
            costs = np.minimum(costs, cutoff)
        if not self._is_mean:
            return objective.summarise(costs.reshape(len(levels), -1))
        means = costs.mean(axis=1)
        if cutoff is not None:
            margins = (process.rewarp(np.array(cutoff)) - values) / (_CAUTION * deviations)
            means += (objective.penalty - 1) * cutoff * ndtr(-margins)
        return np.asarray(means @ self._shares)

    def aim(self, level: float, drift: float) -> float:
        """The loading of the drift on those instances that decide this configuration's fate."""
        nudges = _NUDGE * np.eye(3)
        plain, raised, tilted = self.statistic(level + nudges[1], drift + nudges[2])
        farthest = min(self._loadings.max(), _FARTHEST_AIM * np.sqrt(self._process.beliefs.drift))
        return float(min((tilted - plain) / (raised - plain), farthest)) if raised > plain else 0.0


def _stand_ins(count: int) -> tuple[Floats, Floats]:
    """Their places, which reach about as far as the hardest of `count` would, and their shares."""
    reach = -NormalDist().inv_cdf(max(0.2 / count, _RAREST))
    places = np.linspace(-reach, reach, _STAND_INS)
    densities = np.exp(-(places**2) / 2)
    return _CAUTION * places, densities / densities.sum()
