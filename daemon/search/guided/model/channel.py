"""One thing that the model predicts, from a run's warped value up to the user's statistic."""

from statistics import NormalDist

import numpy as np

from paretune.daemon.scenario.objectives import TIMES, Floats, Objective
from paretune.daemon.search.guided.model.process import Process
from paretune.daemon.search.problem import Problem

_NOISE = np.array([NormalDist().inv_cdf((k + 0.5) / 7) for k in range(7)])
_GRID = 25


class Channel:
    """An objective, or without one the chance of failure.

    A configuration's *effect* is its warped value averaged over the instances, each weighted by
    how much it moves the statistic. Its *loss* is the logarithm of the statistic that follows.
    """

    def __init__(
        self, process: Process, features: Floats, objective: Objective | None, problem: Problem
    ) -> None:
        self.process, self._objective, self._cutoff = process, objective, problem.cutoff
        self._seen = process.layout.instance_runs > 0
        self.target = self._target(problem.train_count)
        scaled = features * process.scales
        kernel = scaled @ process.features.T + process.interactions_with(scaled)
        self.effects = kernel @ self.aimed(process.weights)
        peculiar = process.loadings[:, 1:] @ self.target[1:] * process.weights
        self.offset = -process.kernel.mean(axis=0) @ (peculiar - peculiar.mean())
        self.effects += self.offset
        self.effects += process.harm * scaled @ process.embedding.departure
        residuals = process.beliefs.residual * process.loadings[:, 0] * process.weights
        self.effects[process.layout.configs] += residuals
        self._grid = np.linspace(self.effects.min() - 2, self.effects.max() + 1, _GRID)
        self._losses = self._tabulate()
        self._slopes = np.gradient(self._losses, self._grid)

    def aimed(self, weights: Floats) -> Floats:
        """The rows' weights as they bear on the effect."""
        loadings = self.process.loadings
        peculiar = weights * (loadings[:, 1:] @ self.target[1:])
        return np.asarray(weights * loadings[:, 0] + peculiar - peculiar.mean(-1, keepdims=True))

    def loss(self, effects: Floats) -> Floats:
        beyond = effects - np.clip(effects, self._grid[0], self._grid[-1])
        return np.asarray(
            np.interp(effects, self._grid, self._losses) + beyond * self.slope(effects)
        )

    def slope(self, effects: Floats) -> Floats:
        return np.asarray(np.interp(effects, self._grid, self._slopes))

    def _target(self, train_count: int) -> Floats:
        process, objective = self.process, self._objective
        weights = self._seen.astype(float)
        if objective and objective.statistic not in ("median", "geomean"):
            weights /= process.warp.slope(process.unwarp(process.level + process.effects))
        target = weights @ process.instance_loadings
        target[2:] *= self._seen.sum() / train_count  # the quirks of a sample do not generalise
        return np.asarray(target / target[0])

    def _tabulate(self) -> Floats:
        process, objective, seen = self.process, self._objective, self._seen
        noise = np.sqrt(process.beliefs.noise) * _NOISE
        own = (self._grid[:, None] + noise)[:, :, None] * process.gain[seen]
        costs = process.unwarp(process.level + process.effects[seen] + own).reshape(_GRID, -1)
        if objective is None:
            return np.asarray(costs.mean(axis=1))
        if objective.name in TIMES and not objective.maximize:
            # A ramp stands for the step at the cutoff, which a small sample would make jagged.
            late = np.clip(2 * costs / self._cutoff - 1.5, 0, 1)
            costs = np.minimum(costs, self._cutoff) + late * (objective.penalty - 1) * self._cutoff
        summary = objective.summarise(costs)
        usual = abs(np.interp(np.median(self.effects), self._grid, summary))
        crosses_zero = summary[0] < 0 < summary[-1]
        unit = np.ptp(summary) if crosses_zero else 0.03 * usual
        losses = np.arcsinh(summary / (unit or np.ptp(summary) or 1.0))
        # Where the statistic is flat, a lower effect is still the way to go.
        return np.asarray(losses + 0.03 * np.ptp(losses) * np.linspace(0, 1, _GRID))
