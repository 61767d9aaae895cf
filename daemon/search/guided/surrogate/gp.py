"""A Gaussian process for one warped cost, over configurations and instances together.

A run's value is the instance's effect, plus the configuration's, plus noise. The latter is a sum
over parameters and a weaker term for their interactions, and both may drift with the hardness of
the instance or differ between instances. One learned relevance per parameter scales all of these.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.special import erfcx

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.surrogate.design import Layout
from paretune.daemon.search.guided.surrogate.encoding import Embedding
from paretune.daemon.search.guided.surrogate.hyperparameters import Beliefs
from paretune.daemon.search.guided.surrogate.transform import renewed

_LEVEL_VARIANCE = 10.0
_HARM_VARIANCE = 0.1
_IMPUTATIONS = 3


class Process:
    """The posterior under given beliefs. Censored costs are lower bounds."""

    def __init__(
        self,
        embedding: Embedding,
        features: Floats,
        layout: Layout,
        costs: Floats,
        censored: Flags,
        beliefs: Beliefs,
        harm: float,
        is_time: bool = False,
    ) -> None:
        self.embedding, self.layout, self.beliefs = embedding, layout, beliefs
        self.costs, self.censored = costs, censored
        self.hardness = hardness = layout.hardness
        self.scales = np.sqrt(beliefs.relevance)[embedding.owner]
        self.features = features * self.scales
        self.warp = renewed(beliefs.warp, costs, is_time)
        warped = self.warp(costs)
        guessed = warped + censored * layout.spread(warped)
        self._centre, self.spread = guessed.mean(), layout.spread(guessed)

        self.gain = np.exp(beliefs.gain * hardness)  # how strongly each instance responds
        self.instance_loadings = self.gain[:, None] * np.column_stack(
            [
                np.ones(len(hardness)),
                np.sqrt(beliefs.drift) * hardness,
                np.sqrt(beliefs.taste) * np.eye(len(hardness)),
            ]
        )
        self.loadings = layout.shares @ self.instance_loadings
        self.harms = self.features @ embedding.departure * self.loadings[:, 0]
        self.prior_mean = harm * self.harms
        self._factorise()
        self._condition((warped - self._centre) / self.spread)
        self.harm = harm + _HARM_VARIANCE * self.harms @ self.weights
        self.level = _LEVEL_VARIANCE * self.weights.sum()

    def _factorise(self) -> None:
        beliefs, layout = self.beliefs, self.layout
        gram = self.features @ self.features.T
        self._norms = gram.diagonal().copy()
        self.exponents = (gram - self._norms / 2 - self._norms[:, None] / 2) / beliefs.reach
        self.interactions = beliefs.interaction * np.exp(self.exponents)
        self.kernel = gram + self.interactions
        self.centred_kernel = centred(self.kernel)
        self.common = np.outer(self.loadings[:, 0], self.loadings[:, 0])
        self.peculiar = self.loadings[:, 1:] @ self.loadings[:, 1:].T
        self.run_noise = beliefs.noise * (layout.shares @ self.gain**2) / layout.row_runs
        self.row_noise = beliefs.residual * self.loadings[:, 0] ** 2
        self.uncertainty = layout.instance_covariance(beliefs.scatter, beliefs.instances)
        self.smoother = self.uncertainty / beliefs.scatter
        trends = np.column_stack(
            [
                layout.shares @ np.linalg.cholesky(self.uncertainty),
                np.sqrt(_HARM_VARIANCE) * self.harms,
                np.full(len(gram), np.sqrt(_LEVEL_VARIANCE)),
            ]
        )
        self.signal = self.kernel * self.common + self.centred_kernel * self.peculiar
        self._covariance = self.signal + trends @ trends.T
        self._covariance.flat[:: len(gram) + 1] += self.run_noise + self.row_noise

    def _invert(self) -> None:
        covariance = self._covariance.copy()
        covariance.flat[:: len(covariance) + 1] += self.vagueness
        factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        triangle, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        self.precision: Floats = triangle + triangle.T
        self.precision.flat[:: len(covariance) + 1] /= 2

    def _condition(self, values: Floats) -> None:
        """Expectation propagation: a bound acts as a vaguer value somewhere beyond it."""
        layout, censored, scatter = self.layout, self.censored, self.beliefs.scatter
        bounds, rows = values[censored], layout.row[censored]
        runs, vague = layout.row_runs[rows], np.full(len(rows), 0.5 * self.beliefs.noise)
        values[censored] += np.sqrt(self.beliefs.noise)
        self.values = values.copy()  # with the expected value in place of each bound
        for last in (False, True) if len(rows) else (True,):
            self.vagueness = np.bincount(rows, vague / runs**2, len(layout.configs))
            self._invert()
            total = 1 / (self.precision.diagonal()[rows] / runs**2 + (1 - 1 / runs) / scatter)
            variance = np.maximum(total - vague * (runs == 1), 0.05 * total)
            for remaining in reversed(range(_IMPUTATIONS + 1 if len(rows) else 1)):
                means, effects, self.within = layout.split(values, self.smoother)
                self.weights = self.precision @ (means - self.prior_mean)
                if remaining:
                    pull = self.weights[rows] / runs + self.within[censored] / scatter
                    mean = values[censored] - total * pull
                    beyond, narrowing = _beyond(bounds, mean, variance)
                    wanted = mean + (beyond - mean) * total / variance
                    values[censored] += 0.6 * (wanted - values[censored])
                    self.values[censored] = beyond
            if not last:
                vague = variance * (1 / np.clip(narrowing, 0.2, 1) - 1) / runs
        self.effects = effects + self.uncertainty @ (self.weights @ layout.shares)

    def unwarp(self, values: Floats) -> Floats:
        return self.warp.invert(self._centre + self.spread * values)

    def rewarp(self, costs: Floats) -> Floats:
        return np.asarray((self.warp(costs) - self._centre) / self.spread)

    def mean_effect(self) -> float:
        """Of the configurations that have run."""
        harms = self.harm * self.features @ self.embedding.departure
        return float(self.kernel.mean(axis=0) @ (self.weights * self.loadings[:, 0]) + harms.mean())

    def interactions_with(self, features: Floats) -> Floats:
        """The interaction kernel between scaled features and the rows."""
        halves = (features**2).sum(axis=1, keepdims=True) / 2 + self._norms / 2
        exponents = (features @ self.features.T - halves) / self.beliefs.reach
        return np.asarray(self.beliefs.interaction * np.exp(exponents))

    def explained(self, scaled: Floats, weights: Floats) -> Floats:
        """The kernel between all observed configurations and the rows, times `weights`."""
        rows = self.layout.configs
        others = np.delete(np.arange(len(scaled)), rows)
        sums = scaled @ (self.features.T @ weights)
        sums[rows] += self.interactions @ weights
        sums[others] += self.interactions_with(scaled[others]) @ weights
        return np.asarray(sums)

    def by_instance(self, features: Floats) -> Floats:
        """The expected warped value, by configuration and instance."""
        scaled = features * self.scales
        kernel = scaled @ self.features.T + self.interactions_with(scaled)
        weights = self.weights[:, None] * self.loadings
        weights[:, 1:] -= weights[:, 1:].mean(axis=0)
        own = kernel @ weights
        own[:, 1:] -= self.kernel.mean(axis=0) @ weights[:, 1:]
        own = own @ self.instance_loadings.T
        harm = np.outer(self.harm * scaled @ self.embedding.departure, self.gain)
        return np.asarray(self.level + self.effects + own + harm)

    def instance_doubt(self) -> Floats:
        """About the variance that is left in each instance's effect."""
        beliefs = self.beliefs
        return np.asarray(1 / (1 / beliefs.instances + self.layout.instance_runs / beliefs.scatter))


def centred(matrix: Floats) -> Floats:
    """A symmetric matrix less the means of its rows and columns.

    What is peculiar to an instance is centred, or it would compete with the instance's own effect.
    """
    means = matrix.mean(axis=0)
    means -= means.mean() / 2
    return np.asarray(matrix - means - means[:, None])


def _beyond(bound: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """A normal distribution's mean beyond a bound, and the share of its variance that goes."""
    distance = np.maximum((bound - mean) / np.sqrt(variance), -25)
    hazard = np.sqrt(2 / np.pi) / erfcx(distance / np.sqrt(2))
    return mean + np.sqrt(variance) * hazard, hazard * (hazard - distance)
