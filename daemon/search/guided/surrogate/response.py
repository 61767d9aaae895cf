"""What the model predicts, from a run's warped value up to what the user cares about."""

from abc import ABC, abstractmethod
from math import ceil

import numpy as np
from scipy.special import ndtr

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.surrogate.gp import Process
from paretune.daemon.search.guided.surrogate.unseen_instances import Population
from paretune.daemon.search.problem import Problem
from paretune.daemon.stats.objectives import Objective

_GRID = 41
_BEYOND_LIMIT = 20.0  # how much more steeply the loss rises there
_SOFTNESS = 0.01
_LEADERS = 0.1  # the share of the configurations from which the search is likely to go on


class Channel(ABC):
    """A configuration's *effect* is its warped value, averaged over the instances by `weights`.

    Its *drift* is how that value changes with the hardness of the instance.
    Its *loss* follows from the effect, and is what preferences add up.
    """

    def __init__(self, process: Process, features: Floats, weights: Floats, coverage: float):
        self.process = process
        target = weights @ process.instance_loadings
        target[2:] *= coverage  # the quirks of a sample of the instances do not generalise
        self.target: Floats = target / target[0]
        drifting = process.weights * process.loadings[:, 1]
        scaled = features * process.scales
        by_row = np.column_stack([self.aimed(process.weights), drifting - drifting.mean()])
        self.effects, self._drifts = process.explained(scaled, by_row).T
        self._drifts -= self._drifts[process.layout.configs].mean()
        self.effects += self.offset + process.harm * scaled @ process.embedding.departure
        residuals = process.beliefs.residual * process.loadings[:, 0] * process.weights
        np.add.at(self.effects, process.layout.configs, residuals)

    @property
    def offset(self) -> float:
        """It centres what is peculiar to the instances."""
        process = self.process
        peculiar = process.loadings[:, 1:] @ self.target[1:] * process.weights
        return float(-process.kernel.mean(axis=0) @ (peculiar - peculiar.mean()))

    def aimed(self, weights: Floats) -> Floats:
        """The rows' weights as they bear on the effect."""
        loadings = self.process.loadings
        peculiar = weights * (loadings[:, 1:] @ self.target[1:])
        return np.asarray(weights * loadings[:, 0] + peculiar - peculiar.mean(-1, keepdims=True))

    def observed_losses(self) -> Floats:
        return self.loss(self.effects)

    @abstractmethod
    def loss(self, effects: Floats) -> Floats: ...


class Cost(Channel):
    """An objective. The loss is the logarithm of the user's statistic.

    A move sees only the effect, so that is taken on the instances which weigh most for the
    leading configurations. Observed configurations are judged on all instances.
    """

    def __init__(
        self, process: Process, features: Floats, objective: Objective, problem: Problem
    ) -> None:
        self._objective, seen = objective, process.layout.instance_runs > 0
        self._population = population = Population(process, objective, problem)
        weights = seen * self._leverage(process)
        super().__init__(process, features, weights, seen.sum() / problem.train_count)
        levels, drifts = self.effects - self.target[1] * self._drifts, self._drifts
        self._statistics = population.statistic(levels, drifts)
        leaders = np.argsort(self._statistics)[: ceil(_LEADERS * len(levels))]
        level, drift = levels[leaders].mean(), drifts[leaders].mean()
        self.target[1] = aim = max(self.target[1], population.aim(level, drift))
        self.effects = levels + aim * drifts

        self._grid = np.linspace(self.effects.min() - 2, self.effects.max() + 1, _GRID)
        table = population.statistic(self._grid - aim * drift, np.full(_GRID, drift))
        self._unit = self._unit_for(table)
        self._losses = self._loss_of(table)
        # Where the statistic is flat, a lower effect is still the way to go.
        self._tilt = 0.03 * np.ptp(self._losses) / np.ptp(self._grid)
        slopes = np.interp(self.effects, self._grid, np.gradient(self._losses, self._grid))
        self.blur = float(np.sqrt(process.beliefs.noise) * np.median(slopes))

    def observed_losses(self) -> Floats:
        return np.asarray(self._loss_of(self._statistics) + self._tilt * self.effects)

    def loss(self, effects: Floats) -> Floats:
        return np.asarray(np.interp(effects, self._grid, self._losses) + self._tilt * effects)

    def _leverage(self, process: Process) -> Floats:
        """How much each instance moves the statistic: the costly ones, and those near a penalty."""
        if self._objective.statistic in ("median", "geomean"):
            return np.ones(len(process.effects))
        usual = process.level + process.effects + process.mean_effect() * process.gain
        leverage = process.spread / process.warp.slope(process.unwarp(usual))
        if (cutoff := self._population.cutoff) is None:
            return leverage
        # Widened, as the instances in use seldom include the hardest.
        variance = process.beliefs.noise * process.gain**2 + process.instance_doubt()
        deviation = 1.3 * np.sqrt(variance)
        margin = np.clip((process.rewarp(np.array(cutoff)) - usual) / deviation, -4, 30)
        brink = np.exp(-(margin**2) / 2) / np.sqrt(2 * np.pi) / deviation
        return np.asarray(leverage * ndtr(margin) + (self._objective.penalty - 1) * cutoff * brink)

    def _unit_for(self, table: Floats) -> float:
        """The size of the statistic below which ratios stop counting."""
        if table[0] < 0 < table[-1]:
            return float(np.ptp(table))
        usual, poor = np.abs(np.interp(np.quantile(self.effects, [0.5, 0.9]), self._grid, table))
        unit = 0.03 * max(usual, 0 if self._population.cutoff else poor / 10)
        return float(unit or np.ptp(table) or 1.0)

    def _loss_of(self, statistics: Floats) -> Floats:
        objective, losses = self._objective, np.arcsinh(statistics / self._unit)
        if objective.limit is not None:
            beyond = losses - np.arcsinh(objective.sign * objective.limit / self._unit)
            losses += _BEYOND_LIMIT * np.maximum(beyond, 0)
        return np.asarray(losses)


class Hazard(Channel):
    """The chance that a run fails, or that it misses the perfect value of the objective `guards`.

    The loss is the part of that chance which the safest configurations avoid.
    """

    def __init__(
        self, process: Process, features: Floats, guards: int | None, problem: Problem
    ) -> None:
        seen = process.layout.instance_runs > 0
        super().__init__(process, features, seen.astype(float), seen.sum() / problem.train_count)
        self.guards = guards
        never, always = process.rewarp(np.array([0.0, 1.0]))
        span = (always - never) or 1.0
        self._rate = process.gain[seen].mean() / span
        base = (process.level + process.effects[seen].mean() - never) / span
        safest = np.quantile(base + self._rate * self.effects, 0.02)
        self._base = base - np.clip(safest, 0.02, 0.3)

    def loss(self, effects: Floats) -> Floats:
        excess = self._base + self._rate * effects
        return np.asarray((excess + np.hypot(excess, _SOFTNESS)) / 2)

    def causes(self) -> Flags:
        """The parameters that stand out in how much they move the chance."""
        relevance = self.process.beliefs.relevance
        return np.asarray(relevance > max(5 * np.median(relevance), 0.1 * relevance.max()))
