"""Imagined users, each of whom weighs the objectives differently."""

import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.model.channel import Channel

_FAILURE_WEIGHT = 10.0
_LEAST_WEIGHT = 0.12  # shared among the objectives, so that none is ignored
_BEND = 2.0
_NARROW = 0.5  # an objective whose logarithm ranges over less is stretched to this


class Preferences:
    """Weighted sums of losses, scaled to the archive's range. Every third preference also minds
    its worst term, which lets it settle in a hollow of the front.
    """

    def __init__(
        self, channels: list[Channel], objectives: int, count: int, rng: np.random.Generator
    ) -> None:
        self._channels, self._objectives = channels, objectives
        self.losses = np.column_stack([each.loss(each.effects) for each in channels])
        self._ideal = self.losses.min(axis=0)
        corners = self.losses[[0, *self.losses.argmin(axis=0)[:objectives]]]
        ranges = np.maximum(corners.max(axis=0) - self._ideal, 0.5 * self.losses.std(axis=0))
        ranges = np.minimum(ranges / _NARROW, 1.0)
        ranges[objectives:] = 1.0
        # Stratified, so that even a few preferences cover the front.
        strata = rng.permuted(np.tile(np.arange(count), (objectives, 1)), axis=1).T
        shares = -np.log1p(-(strata + rng.uniform(0.01, 0.99, strata.shape)) / count)
        shares = (1 - _LEAST_WEIGHT) * shares / shares.sum(axis=1, keepdims=True)
        weights = np.full((count, len(channels)), _FAILURE_WEIGHT)
        weights[:, :objectives] = shares + _LEAST_WEIGHT / objectives
        self._weights = weights / np.where(ranges > 1e-9, ranges, np.inf)
        self._hurry = np.maximum(rng.uniform(-0.5, 1.5, count), 0)
        self._bend = _BEND * (rng.random(count) < 1 / 3) * (objectives > 1)

    def hasten(self, timed: int, haste: float) -> Floats:
        """Most preferences give more weight to time. Returns how many factors of time each would
        give for one factor in all else.
        """
        time, costs = self._weights[:, timed], self._weights[:, : self._objectives]
        time += haste * costs.sum(axis=1) * self._hurry
        return np.asarray(np.minimum((costs.sum(axis=1) - time) / (time + 1e-12), 4))

    def regret(self, losses: Floats) -> Floats:
        """The last axis of `losses` is the channels; the one before, the preferences."""
        terms = (losses - self._ideal) * self._weights
        worst = terms[..., : self._objectives].max(axis=-1)
        return np.asarray((terms.sum(axis=-1) + self._bend * worst) / (1 + self._bend / 2))

    def of_observed(self) -> Floats:
        """The regret by observed configuration and preference."""
        return self.regret(self.losses[:, None])

    def judge(self, effects: list[Floats]) -> tuple[Floats, Floats]:
        """Each preference's regret at its own effects, and its derivatives by them."""
        pairs = list(zip(self._channels, effects, strict=True))
        losses = np.column_stack([channel.loss(effect) for channel, effect in pairs])
        slopes = np.column_stack([channel.slope(effect) for channel, effect in pairs])
        worst = ((losses - self._ideal) * self._weights)[:, : self._objectives].argmax(axis=1)
        slopes[np.arange(len(slopes)), worst] *= 1 + self._bend
        return self.regret(losses), slopes * self._weights / (1 + self._bend / 2)[:, None]
