"""What the surrogate predicts, from a run's warped value up to what the user cares about."""

from abc import ABC, abstractmethod
from math import ceil

import numpy as np
from scipy.special import ndtr

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.surrogate.gp import GaussianProcess
from paretune.daemon.search.guided.surrogate.unseen_instances import InstancePopulation
from paretune.daemon.search.problem import Problem
from paretune.daemon.stats.objectives import Objective

# An objective's loss, tabulated by effect
_GRID = 41
_GRID_BELOW, _GRID_ABOVE = 2, 1  # how far the table extends beyond the observed effects
_TILT = 0.03  # of the loss's mean slope, which is added everywhere
_BEYOND_LIMIT = 20.0  # how much more steeply the loss rises there
_LEADERS = 0.1  # the share of the configurations from which the search is likely to go on
_DEVIATION_WIDENING = 1.3  # in weighing an instance's chance of a timeout
_MARGIN_RANGE = -4, 30  # deviations from the cutoff
_UNIT_SHARE = 0.03  # of the usual statistic, below which ratios stop counting
_EVEN_UNIT_SHARE = 1.0  # where an exact front is to be covered evenly
_POOR_QUANTILE = 0.9
_POOR_TO_USUAL = 10  # the most that a poor statistic counts as times the usual one
# Failure models
_SOFTNESS = 0.01  # of the loss's bend at zero
_SAFEST_QUANTILE = 0.02
_UNAVOIDABLE_RANGE = 0.02, 0.3  # of the chance that even the safest configurations are left with
_CAUSE_OVER_MEDIAN = 5  # in relevance
_CAUSE_SHARE_OF_MAX = 0.1


class Response(ABC):
    """A configuration's *effect* is its warped value, averaged over the instances by `weights`.

    Its *hardness slope* is how that value changes with the hardness of the instance.
    Its *loss* follows from the effect, and is what scalarisations add up.
    """

    def __init__(self, gp: GaussianProcess, features: Floats, weights: Floats, coverage: float):
        self.gp = gp
        target = weights @ gp.instance_loadings
        target[2:] *= coverage  # what is specific to a sample of instances does not generalise
        self.target: Floats = target / target[0]
        slope_weights = gp.weights * gp.loadings[:, 1]
        scaled = features * gp.scales
        by_row = np.column_stack(
            [self.effect_weights(gp.weights), slope_weights - slope_weights.mean()]
        )
        self.effects, self._hardness_slopes = gp.explained(scaled, by_row).T
        self._hardness_slopes -= self._hardness_slopes[gp.design.configs].mean()
        self.effects += self.offset + scaled @ gp.trend_slopes
        residuals = gp.hyper.residual * gp.loadings[:, 0] * gp.weights
        np.add.at(self.effects, gp.design.configs, residuals)

    @property
    def offset(self) -> float:
        """It centres what is specific to the instances."""
        gp = self.gp
        specific = gp.loadings[:, 1:] @ self.target[1:] * gp.weights
        return float(-gp.kernel.mean(axis=0) @ (specific - specific.mean()))

    def effect_weights(self, weights: Floats) -> Floats:
        """The rows' weights as they bear on the effect."""
        loadings = self.gp.loadings
        specific = weights * (loadings[:, 1:] @ self.target[1:])
        return np.asarray(weights * loadings[:, 0] + specific - specific.mean(-1, keepdims=True))

    def observed_losses(self) -> Floats:
        return self.loss(self.effects)

    @abstractmethod
    def loss(self, effects: Floats) -> Floats: ...


class ObjectiveModel(Response):
    """An objective. The loss is the logarithm of the user's statistic.

    Local search sees only the effect, so that is taken on the instances which weigh most for the
    leading configurations. Observed configurations are scored on all instances.
    """

    def __init__(
        self,
        gp: GaussianProcess,
        features: Floats,
        objective: Objective,
        problem: Problem,
        is_exact: bool = False,
    ) -> None:
        is_even = is_exact and len(problem.objectives) > 1 and not objective.clock
        self._unit_share = _EVEN_UNIT_SHARE if is_even else _UNIT_SHARE
        self._objective, seen = objective, gp.design.instance_runs > 0
        self._population = population = InstancePopulation(gp, objective, problem)
        weights = seen * self._leverage(gp)
        super().__init__(gp, features, weights, seen.sum() / problem.train_count)
        levels, hardness_slopes = (
            self.effects - self.target[1] * self._hardness_slopes,
            self._hardness_slopes,
        )
        self._statistics = population.statistic(levels, hardness_slopes)
        leaders = np.argsort(self._statistics)[: ceil(_LEADERS * len(levels))]
        level, hardness_slope = levels[leaders].mean(), hardness_slopes[leaders].mean()
        self.target[1] = slope_loading = max(
            self.target[1], population.slope_loading(level, hardness_slope)
        )
        self.effects = levels + slope_loading * hardness_slopes

        self._grid = np.linspace(
            self.effects.min() - _GRID_BELOW, self.effects.max() + _GRID_ABOVE, _GRID
        )
        table = population.statistic(
            self._grid - slope_loading * hardness_slope, np.full(_GRID, hardness_slope)
        )
        self._unit = self._unit_for(table)
        self._losses = self._loss_of(table)
        # Where the statistic is flat, a lower effect is still the way to go.
        self._tilt = _TILT * np.ptp(self._losses) / np.ptp(self._grid)
        slopes = np.interp(self.effects, self._grid, np.gradient(self._losses, self._grid))
        self.loss_noise = float(np.sqrt(gp.hyper.noise) * np.median(slopes))

    def observed_losses(self) -> Floats:
        return np.asarray(self._loss_of(self._statistics) + self._tilt * self.effects)

    def loss(self, effects: Floats) -> Floats:
        return np.asarray(np.interp(effects, self._grid, self._losses) + self._tilt * effects)

    def _leverage(self, gp: GaussianProcess) -> Floats:
        """How much each instance moves the statistic: the costly ones, and those near a penalty."""
        if self._objective.statistic in ("median", "geomean"):
            return np.ones(len(gp.effects))
        usual = gp.level + gp.effects + gp.mean_effect() * gp.gain
        leverage = gp.spread / gp.warp.slope(gp.unwarp(usual))
        if (cutoff := self._population.cutoff) is None:
            return leverage
        # Widened, as the instances in use seldom include the hardest.
        variance = gp.hyper.noise * gp.gain**2 + gp.effect_variance()
        deviation = _DEVIATION_WIDENING * np.sqrt(variance)
        margin = np.clip((gp.rewarp(np.array(cutoff)) - usual) / deviation, *_MARGIN_RANGE)
        density = np.exp(-(margin**2) / 2) / np.sqrt(2 * np.pi) / deviation
        return np.asarray(
            leverage * ndtr(margin) + (self._objective.penalty - 1) * cutoff * density
        )

    def _unit_for(self, table: Floats) -> float:
        """The size of the statistic below which ratios stop counting."""
        if table[0] < 0 < table[-1]:
            return float(np.ptp(table))
        usual, poor = np.abs(
            np.interp(np.quantile(self.effects, [0.5, _POOR_QUANTILE]), self._grid, table)
        )
        unit = self._unit_share * max(
            usual, 0 if self._population.cutoff else poor / _POOR_TO_USUAL
        )
        return float(unit or np.ptp(table) or 1.0)

    def _loss_of(self, statistics: Floats) -> Floats:
        objective, losses = self._objective, np.arcsinh(statistics / self._unit)
        if objective.limit is not None:
            beyond = losses - np.arcsinh(objective.sign * objective.limit / self._unit)
            losses += _BEYOND_LIMIT * np.maximum(beyond, 0)
        return np.asarray(losses)


class FailureModel(Response):
    """The chance that a run fails, or else that it misses the perfect value of `missed_objective`.

    The loss is the part of that chance which the safest configurations avoid.
    """

    def __init__(
        self, gp: GaussianProcess, features: Floats, missed_objective: int | None, problem: Problem
    ) -> None:
        seen = gp.design.instance_runs > 0
        super().__init__(gp, features, seen.astype(float), seen.sum() / problem.train_count)
        self.missed_objective = missed_objective
        never, always = gp.rewarp(np.array([0.0, 1.0]))
        span = (always - never) or 1.0
        self._rate = gp.gain[seen].mean() / span
        base = (gp.level + gp.effects[seen].mean() - never) / span
        safest = np.quantile(base + self._rate * self.effects, _SAFEST_QUANTILE)
        self._base = base - np.clip(safest, *_UNAVOIDABLE_RANGE)

    def loss(self, effects: Floats) -> Floats:
        excess = self._base + self._rate * effects
        return np.asarray((excess + np.hypot(excess, _SOFTNESS)) / 2)

    def causes(self) -> Flags:
        """The parameters that stand out in how much they move the chance."""
        relevance = self.gp.hyper.relevance
        return np.asarray(
            relevance
            > max(_CAUSE_OVER_MEDIAN * np.median(relevance), _CAUSE_SHARE_OF_MAX * relevance.max())
        )
