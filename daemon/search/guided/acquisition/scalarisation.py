"""Imagined users, each of whom weighs the objectives differently."""

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.acquisition.epsilon_constraint import Bounds
from paretune.daemon.search.guided.surrogate.fit import Model
from paretune.daemon.search.guided.surrogate.response import Channel

_FAILURE_WEIGHT = 25.0
_MISS_WEIGHT = 6.0
_PARSIMONY = 0.003  # what a departure from the default must gain to be kept
_SUSPICION = 0.04  # the chance of a miss, too rare to see, in changing a known cause of misses
_LEAST_WEIGHT = 0.12  # shared among the objectives, so that none is ignored
_NARROW = 0.5  # an objective whose logarithm ranges over less is stretched to this
_MOST_TRADE = 4.0


class Preferences:
    """Weighted sums of losses. A third have bounds instead, which spreads them along the front.
    Where an objective has a perfect value, another third insist on it.

    With `haste`, most of them give more weight to the objective `timed`. `trade` is how many
    factors of time each would then give for one factor in all else.
    """

    def __init__(
        self,
        model: Model,
        count: int,
        rng: np.random.Generator,
        timed: int | None = None,
        haste: float = 0.0,
    ) -> None:
        self.channels: list[Channel] = [*model.costs, *model.hazards]
        self._objectives = objectives = len(model.costs)
        self._losses = np.column_stack([each.observed_losses() for each in self.channels])
        self._ideal, self._stretch = self._losses.min(axis=0), self._stretch_for(model)
        failing = self._losses[:, objectives:] @ [each.guards is None for each in model.hazards]
        # By observed configuration and objective. Failures worsen them all.
        self.points = (
            self._losses[:, :objectives] + _FAILURE_WEIGHT * failing[:, None] / self._stretch
        )
        # Stratified, so that even a few preferences cover the front.
        strata = rng.permuted(np.tile(np.arange(count), (objectives, 1)), axis=1).T
        shares = -np.log1p(-(strata + rng.uniform(0.01, 0.99, strata.shape)) / count)
        kinds = (np.arange(count) + rng.integers(3)) % 3
        self._weights = np.full((count, len(self.channels)), _FAILURE_WEIGHT)
        # By preference and parameter, the regret of any departure from the default.
        self.tolls = np.full((count, len(model.costs[0].process.beliefs.relevance)), _PARSIMONY)
        for at, hazard in enumerate(model.hazards, objectives):
            if hazard.guards is not None:
                self.tolls[kinds == 0] += _MISS_WEIGHT * _SUSPICION * hazard.causes()
                self._weights[:, at] = _MISS_WEIGHT * (kinds == 0)
                shares[kinds == 0, hazard.guards] = 0
        self._weights[:, :objectives] = self._weights_for(shares)
        self.trade = np.ones(count) if timed is None else self._hasten(timed, haste, rng)
        self._bounds = self._bound(model, kinds == 1, rng)

    def of_observed(self, changes: Floats) -> Floats:
        """The regret by observed configuration and preference, tolls included."""
        return np.asarray(self._regret(self._losses.T[:, :, None]) + changes @ self.tolls.T)

    def judge(self, effects: Floats) -> Floats:
        """The regret at `effects`, whose first axis is the channels and last the preferences."""
        pairs = zip(self.channels, effects, strict=True)
        return self._regret(np.array([channel.loss(effect) for channel, effect in pairs]))

    def _regret(self, losses: Floats) -> Floats:
        terms = zip(losses, self._ideal, self._weights.T, strict=True)
        stretched = [loss * by for loss, by in zip(losses, self._stretch, strict=False)]
        regret = sum((loss - ideal) * weight for loss, ideal, weight in terms)
        return np.asarray(regret + self._bounds.penalty(stretched))

    def _weights_for(self, shares: Floats) -> Floats:
        shares = shares / shares.sum(axis=1, keepdims=True)
        least = _LEAST_WEIGHT / self._objectives
        return np.asarray(((1 - _LEAST_WEIGHT) * shares + least) * self._stretch)

    def _stretch_for(self, model: Model) -> Floats:
        """Equal ratios count alike, unless an objective hardly varies and more than by noise."""
        losses = self._losses[:, : self._objectives]
        corners = losses[[0, *losses.argmin(axis=0)]]
        ranges = np.maximum(np.ptp(corners, axis=0), 0.5 * losses.std(axis=0))
        ranges = np.maximum(ranges, [3 * cost.blur for cost in model.costs])
        varies = [np.ptp(cost.process.costs) > 0 for cost in model.costs]
        return np.where(varies, _NARROW / np.clip(ranges, 1e-9, _NARROW), 1.0)

    def _hasten(self, timed: int, haste: float, rng: np.random.Generator) -> Floats:
        time, costs = self._weights[:, timed], self._weights[:, : self._objectives]
        before = costs.sum(axis=1, keepdims=True)
        time += haste * before[:, 0] * np.maximum(rng.uniform(-0.5, 1.5, len(time)), 0)
        costs *= before / costs.sum(axis=1, keepdims=True)
        return np.asarray(np.minimum(before[:, 0] / time - 1, _MOST_TRADE))

    def _bound(self, model: Model, chosen: Flags, rng: np.random.Generator) -> Bounds:
        """The weights of the `chosen` preferences become their place between the front's ends."""
        count, own = self._objectives, self._weights[:, : self._objectives]
        leanings = self._weights_for(np.eye(count))
        ends = self._losses[(self.points @ leanings.T).argmin(axis=0), :count]
        places = own / self._stretch
        places /= places.sum(axis=1, keepdims=True)
        # A bound on a noisy objective is hard to keep, so that one is more often left free.
        blurs = np.maximum([cost.blur for cost in model.costs], 1e-9)
        goals = rng.choice(count, len(own), p=blurs / blurs.sum())
        own[chosen] = leanings[goals[chosen]]
        free = (goals[:, None] == np.arange(count)) | ~chosen[:, None]
        return Bounds(ends * self._stretch, places, free)
