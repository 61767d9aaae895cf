"""Random scalarisations, each of which weighs the objectives differently."""

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.acquisition.epsilon_constraint import EpsilonConstraints
from paretune.daemon.search.guided.settings import (
    CHANGE_PENALTY,
    FAILURE_WEIGHT,
    FAST_BIAS_RANGE,
    LOSS_RANGE_PER_DEVIATION,
    LOSS_RANGE_PER_NOISE,
    MAX_TIME_TRADE,
    MIN_LOSS_RANGE,
    MIN_WEIGHT,
    MISS_WEIGHT,
    STRATUM_RANGE,
    UNSEEN_MISS_CHANCE,
)
from paretune.daemon.search.guided.surrogate.fit import Surrogate
from paretune.daemon.search.guided.surrogate.response import Response

# The kinds of scalarisation, which take turns.
_KINDS = _PERFECT, _CONSTRAINED, _WEIGHTED = range(3)


class Scalarisations:
    """Weighted sums of losses. A third have bounds instead, which spreads them along the front.
    Where an objective has a perfect value, another third insist on it.

    With `fast_config_bias`, most give more weight to the objective `timed`. `trade` is how many
    factors of time each would then give for one factor in all else.
    """

    def __init__(
        self,
        surrogate: Surrogate,
        count: int,
        rng: np.random.Generator,
        timed: int | None = None,
        fast_config_bias: float = 0.0,
    ) -> None:
        self.responses: list[Response] = [*surrogate.objectives, *surrogate.failure_models]
        self._objectives = objectives = len(surrogate.objectives)
        self._losses = np.column_stack([each.observed_losses() for each in self.responses])
        self._ideal, self._stretch = self._losses.min(axis=0), self._stretch_for(surrogate)
        failing = self._losses[:, objectives:] @ [
            each.missed_objective is None for each in surrogate.failure_models
        ]
        # By observed configuration and objective. Failures worsen them all.
        self.points = (
            self._losses[:, :objectives] + FAILURE_WEIGHT * failing[:, None] / self._stretch
        )
        # Stratified, so that even a few scalarisations cover the front.
        strata = rng.permuted(np.tile(np.arange(count), (objectives, 1)), axis=1).T
        shares = -np.log1p(-(strata + rng.uniform(*STRATUM_RANGE, strata.shape)) / count)
        kinds = (np.arange(count) + rng.integers(len(_KINDS))) % len(_KINDS)
        self._weights = np.full((count, len(self.responses)), FAILURE_WEIGHT)
        # By scalarisation and parameter, the regret of any change from the default.
        encoder = surrogate.objectives[0].gp.encoder
        penalty = CHANGE_PENALTY * encoder.default_pull
        self.change_penalty = np.full((count, len(encoder.defaults)), penalty)
        for at, failure_model in enumerate(surrogate.failure_models, objectives):
            if failure_model.missed_objective is not None:
                self.change_penalty[kinds == _PERFECT] += (
                    MISS_WEIGHT * UNSEEN_MISS_CHANCE * failure_model.causes()
                )
                self._weights[:, at] = MISS_WEIGHT * (kinds == _PERFECT)
                shares[kinds == _PERFECT, failure_model.missed_objective] = 0
        self._weights[:, :objectives] = self._weights_for(shares)
        self.trade = (
            np.ones(count) if timed is None else self._favour_speed(timed, fast_config_bias, rng)
        )
        self._constraints = self._constrain(surrogate, kinds == _CONSTRAINED, rng)

    def of_observed(self, changes: Floats) -> Floats:
        """The regret by observed configuration and scalarisation, with change penalties."""
        return np.asarray(
            self._regret(self._losses.T[:, :, None]) + changes @ self.change_penalty.T
        )

    def regret_at(self, effects: Floats) -> Floats:
        """The regret at `effects`, by response (first axis) and scalarisation (last)."""
        pairs = zip(self.responses, effects, strict=True)
        return self._regret(np.array([response.loss(effect) for response, effect in pairs]))

    def _regret(self, losses: Floats) -> Floats:
        terms = zip(losses, self._ideal, self._weights.T, strict=True)
        stretched = [loss * by for loss, by in zip(losses, self._stretch, strict=False)]
        regret = sum((loss - ideal) * weight for loss, ideal, weight in terms)
        return np.asarray(regret + self._constraints.penalty(stretched))

    def _weights_for(self, shares: Floats) -> Floats:
        shares = shares / shares.sum(axis=1, keepdims=True)
        least = MIN_WEIGHT / self._objectives
        return np.asarray(((1 - MIN_WEIGHT) * shares + least) * self._stretch)

    def _stretch_for(self, surrogate: Surrogate) -> Floats:
        """Equal ratios count alike, unless an objective hardly varies and more than by noise."""
        losses = self._losses[:, : self._objectives]
        corners = losses[[0, *losses.argmin(axis=0)]]
        ranges = np.maximum(np.ptp(corners, axis=0), LOSS_RANGE_PER_DEVIATION * losses.std(axis=0))
        ranges = np.maximum(
            ranges, [LOSS_RANGE_PER_NOISE * cost.loss_noise for cost in surrogate.objectives]
        )
        varies = [np.ptp(cost.gp.costs) > 0 for cost in surrogate.objectives]
        return np.where(varies, MIN_LOSS_RANGE / np.clip(ranges, 1e-9, MIN_LOSS_RANGE), 1.0)

    def _favour_speed(
        self, timed: int, fast_config_bias: float, rng: np.random.Generator
    ) -> Floats:
        time, costs = self._weights[:, timed], self._weights[:, : self._objectives]
        before = costs.sum(axis=1, keepdims=True)
        factors = np.maximum(rng.uniform(*FAST_BIAS_RANGE, len(time)), 0)
        time += fast_config_bias * before[:, 0] * factors
        costs *= before / costs.sum(axis=1, keepdims=True)
        return np.asarray(np.minimum(before[:, 0] / time - 1, MAX_TIME_TRADE))

    def _constrain(
        self, surrogate: Surrogate, chosen: Flags, rng: np.random.Generator
    ) -> EpsilonConstraints:
        """The weights of the `chosen` ones become their place between the front's ends."""
        count, own = self._objectives, self._weights[:, : self._objectives]
        extremes = self._weights_for(np.eye(count))
        ends = self._losses[(self.points @ extremes.T).argmin(axis=0), :count]
        places = own / self._stretch
        places /= places.sum(axis=1, keepdims=True)
        # A bound on a noisy objective is hard to keep, so that one is more often left free.
        noises = np.maximum([cost.loss_noise for cost in surrogate.objectives], 1e-9)
        goals = rng.choice(count, len(own), p=noises / noises.sum())
        own[chosen] = extremes[goals[chosen]]
        free = (goals[:, None] == np.arange(count)) | ~chosen[:, None]
        return EpsilonConstraints(ends * self._stretch, places, free)
