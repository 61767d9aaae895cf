"""What the model predicts, from a run's warped value up to what the user cares about."""

from abc import ABC, abstractmethod
from statistics import NormalDist

import numpy as np
from scipy.special import ndtr

from paretune.daemon.scenario.objectives import TIMES, Floats, Objective
from paretune.daemon.search.guided.briefing import Flags
from paretune.daemon.search.guided.model.process import Process
from paretune.daemon.search.problem import Problem

_NOISE = np.array([NormalDist().inv_cdf((k + 0.5) / 7) for k in range(7)])
_GRID = 41
_BEYOND_LIMIT = 20.0  # how much more steeply the loss rises there
_SOFTNESS = 0.01


class Channel(ABC):
    """A configuration's *effect* is its warped value, averaged over the instances by `weights`.

    Its *loss* follows from the effect, and is what preferences add up.
    """

    def __init__(self, process: Process, features: Floats, weights: Floats, coverage: float):
        self.process = process
        target = weights @ process.instance_loadings
        target[2:] *= coverage  # the quirks of a sample of the instances do not generalise
        self.target: Floats = target / target[0]
        peculiar = process.loadings[:, 1:] @ self.target[1:] * process.weights
        self.offset = -process.kernel.mean(axis=0) @ (peculiar - peculiar.mean())
        scaled = features * process.scales
        self.effects = self.offset + process.explained(scaled, self.aimed(process.weights))
        self.effects += process.harm * scaled @ process.embedding.departure
        residuals = process.beliefs.residual * process.loadings[:, 0] * process.weights
        self.effects[process.layout.configs] += residuals

    def aimed(self, weights: Floats) -> Floats:
        """The rows' weights as they bear on the effect."""
        loadings = self.process.loadings
        peculiar = weights * (loadings[:, 1:] @ self.target[1:])
        return np.asarray(weights * loadings[:, 0] + peculiar - peculiar.mean(-1, keepdims=True))

    @abstractmethod
    def loss(self, effects: Floats) -> Floats: ...


class Cost(Channel):
    """An objective. The loss is the logarithm of the user's statistic."""

    def __init__(
        self, process: Process, features: Floats, objective: Objective, problem: Problem
    ) -> None:
        self._objective, self._seen = objective, process.layout.instance_runs > 0
        self._cutoff = problem.cutoff if objective.name in TIMES and objective.sign > 0 else None
        coverage = self._seen.sum() / problem.train_count
        super().__init__(process, features, self._seen * self._leverage(process), coverage)
        self._grid = np.linspace(self.effects.min() - 2, self.effects.max() + 1, _GRID)
        self._losses = self._tabulate()
        slopes = np.interp(self.effects, self._grid, np.gradient(self._losses, self._grid))
        self.blur = float(np.sqrt(process.beliefs.noise) * np.median(slopes))

    def loss(self, effects: Floats) -> Floats:
        # Where the statistic is flat, a lower effect is still the way to go.
        tilt = 0.03 * np.ptp(self._losses) / np.ptp(self._grid)
        return np.asarray(np.interp(effects, self._grid, self._losses) + tilt * effects)

    def _leverage(self, process: Process) -> Floats:
        """How much each instance moves the statistic: the costly ones, and those near a penalty."""
        if self._objective.statistic in ("median", "geomean"):
            return np.ones(len(process.effects))
        usual = process.level + process.effects + process.mean_effect() * process.gain
        leverage = process.spread / process.warp.slope(process.unwarp(usual))
        if self._cutoff is None:
            return leverage
        margin, deviation = self._margin(process, usual, self._cutoff)
        brink = np.exp(-(margin**2) / 2) / np.sqrt(2 * np.pi) / deviation
        penalty = (self._objective.penalty - 1) * self._cutoff
        return np.asarray(leverage * ndtr(margin) + penalty * brink)

    @staticmethod
    def _margin(process: Process, values: Floats, cutoff: float) -> tuple[Floats, Floats]:
        """How many deviations lie between values and the cutoff, and that deviation.

        It is widened, as the instances in use seldom include the hardest.
        """
        variance = process.beliefs.noise * process.gain**2 + process.instance_doubt()
        deviation = 1.3 * np.sqrt(variance)
        return np.clip((process.rewarp(np.array(cutoff)) - values) / deviation, -4, 30), deviation

    def _tabulate(self) -> Floats:
        process, objective, seen = self.process, self._objective, self._seen
        values = process.level + process.effects + self._grid[:, None] * process.gain
        noise = np.sqrt(process.beliefs.noise) * _NOISE[:, None] * process.gain
        costs = process.unwarp((values[:, None] + noise)[:, :, seen]).reshape(_GRID, -1)
        if self._cutoff is not None:
            late = ndtr(-self._margin(process, values, self._cutoff)[0][:, seen]).mean(axis=1)
            penalty = (objective.penalty - 1) * self._cutoff
            summary = objective.summarise(np.minimum(costs, self._cutoff)) + penalty * late
        else:
            summary = objective.summarise(costs)
        usual, poor = np.abs(np.interp(np.quantile(self.effects, [0.5, 0.9]), self._grid, summary))
        unit = 0.03 * max(usual, 0 if self._cutoff else poor / 10)  # below it, ratios stop counting
        if summary[0] < 0 < summary[-1]:
            unit = np.ptp(summary)
        unit = unit or np.ptp(summary) or 1.0
        losses = np.arcsinh(summary / unit)
        if objective.limit is not None:
            beyond = losses - np.arcsinh(objective.sign * objective.limit / unit)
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
