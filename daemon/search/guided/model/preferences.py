"""Imagined users, each of whom weighs the objectives differently."""

import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.model.channel import Channel
from paretune.daemon.search.guided.model.fitting import Model

_FAILURE_WEIGHT = 25.0
_MISS_WEIGHT = 6.0
_PARSIMONY = 0.003  # what a departure from the default must gain to be kept
_SUSPICION = 0.04  # the chance of a miss, too rare to see, in changing a known cause of misses
_LEAST_WEIGHT = 0.12  # shared among the objectives, so that none is ignored
_BEND = 2.0
_NARROW = 0.5  # an objective whose logarithm ranges over less is stretched to this


class Preferences:
    """Weighted sums of losses. A third also mind their worst term, which lets them settle in a
    hollow of the front. Where an objective has a perfect value, another third insist on it.
    """

    def __init__(self, model: Model, count: int, rng: np.random.Generator) -> None:
        self.channels: list[Channel] = [*model.costs, *model.hazards]
        self._objectives = objectives = len(model.costs)
        self.losses = np.column_stack([each.loss(each.effects) for each in self.channels])
        self._ideal = self.losses.min(axis=0)
        # Stratified, so that even a few preferences cover the front.
        strata = rng.permuted(np.tile(np.arange(count), (objectives, 1)), axis=1).T
        shares = -np.log1p(-(strata + rng.uniform(0.01, 0.99, strata.shape)) / count)
        shares *= (1 - _LEAST_WEIGHT) / shares.sum(axis=1, keepdims=True)
        kinds = (np.arange(count) + rng.integers(3)) % 3
        self._weights = np.full((count, len(self.channels)), _FAILURE_WEIGHT)
        # By preference and parameter, the regret of any departure from the default.
        self.tolls = np.full((count, len(model.costs[0].process.beliefs.relevance)), _PARSIMONY)
        for at, hazard in enumerate(model.hazards, objectives):
            if hazard.guards is not None:
                self.tolls[kinds == 0] += _MISS_WEIGHT * _SUSPICION * hazard.causes()
                self._weights[:, at] = _MISS_WEIGHT * (kinds == 0)
                shares[kinds == 0, hazard.guards] = 0
                shares *= (1 - _LEAST_WEIGHT) / shares.sum(axis=1, keepdims=True)
        self._weights[:, :objectives] = (shares + _LEAST_WEIGHT / objectives) * self._stretch(model)
        self._bend = _BEND * (kinds == 1) * (objectives > 1)
        self._hurry = np.maximum(rng.uniform(-0.5, 1.5, count), 0)

    def _stretch(self, model: Model) -> Floats:
        """Equal ratios count alike, unless an objective hardly varies and more than by noise."""
        losses = self.losses[:, : self._objectives]
        corners = losses[[0, *losses.argmin(axis=0)]]
        ranges = np.maximum(np.ptp(corners, axis=0), 0.5 * losses.std(axis=0))
        ranges = np.maximum(ranges, [3 * cost.blur for cost in model.costs])
        varies = [np.ptp(cost.process.costs) > 0 for cost in model.costs]
        return np.where(varies, _NARROW / np.clip(ranges, 1e-9, _NARROW), 1.0)

    def hasten(self, timed: int, haste: float) -> Floats:
        """Most preferences give more weight to time.

        Returns how many factors of time each would then give for one factor in all else.
        """
        time, costs = self._weights[:, timed], self._weights[:, : self._objectives]
        before = costs.sum(axis=1, keepdims=True)
        time += haste * before[:, 0] * self._hurry
        costs *= before / costs.sum(axis=1, keepdims=True)
        return np.asarray(np.minimum(before[:, 0] / time - 1, 4))

    def of_observed(self, changes: Floats) -> Floats:
        """The regret by observed configuration and preference, tolls included."""
        return np.asarray(self._regret(self.losses.T[:, :, None]) + changes @ self.tolls.T)

    def judge(self, effects: Floats) -> Floats:
        """The regret at `effects`, whose first axis is the channels and last the preferences."""
        pairs = zip(self.channels, effects, strict=True)
        return self._regret(np.array([channel.loss(effect) for channel, effect in pairs]))

    def _regret(self, losses: Floats) -> Floats:
        terms = [
            (loss - ideal) * weight
            for loss, ideal, weight in zip(losses, self._ideal, self._weights.T, strict=True)
        ]
        worst = np.max(terms[: self._objectives], axis=0)
        return np.asarray((sum(terms) + self._bend * worst) / (1 + self._bend / 2))
