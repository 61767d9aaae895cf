"""A Gaussian process for one warped cost, over configurations and instances together.

A run's value is the instance's effect, plus the configuration's, plus noise. The latter is a sum
over parameters and a weaker term for their interactions, and both may change with the hardness of
the instance or differ between instances. One learned relevance per parameter scales all of these.
"""

import numpy as np
from scipy.linalg import lapack

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.surrogate.design import RunDesign
from paretune.daemon.search.guided.surrogate.encoding import FeatureEncoder
from paretune.daemon.search.guided.surrogate.hyperparameters import Hyperparameters
from paretune.daemon.search.guided.surrogate.training_data import EffectPrior
from paretune.daemon.search.guided.surrogate.transform import adapted_warp
from paretune.daemon.stats.censored import truncated_normal

_LEVEL_VARIANCE = 10.0
_PRIOR_MEAN_VARIANCE = 0.1
# Expectation propagation, for censored costs
_IMPUTATIONS = 3
_DAMPING = 0.6
_FIRST_SITE_VARIANCE = 0.5  # times the noise
_MIN_CAVITY_SHARE = 0.05  # of the variance with the site's own
_MIN_NARROWING = 0.2  # the share of the variance that a bound takes away


class GaussianProcess:
    """The posterior under given hyperparameters. Censored costs are lower bounds."""

    def __init__(
        self,
        encoder: FeatureEncoder,
        features: Floats,
        design: RunDesign,
        costs: Floats,
        censored: Flags,
        hyper: Hyperparameters,
        default_prior_mean: float,
        is_time: bool = False,
        prior: EffectPrior | None = None,
    ) -> None:
        self.encoder, self.design, self.hyper = encoder, design, hyper
        self.costs, self.censored = costs, censored
        hardness = design.hardness
        self.scales = np.sqrt(hyper.relevance)[encoder.owner]
        self.features = features * self.scales
        self.warp = adapted_warp(hyper.warp, costs, is_time)
        warped = self.warp(costs)
        guessed = warped + censored * design.spread(warped)
        self._centre, self.spread = guessed.mean(), design.spread(guessed)

        self.gain = np.exp(hyper.gain * hardness)  # how strongly each instance responds
        self.instance_loadings = self.gain[:, None] * np.column_stack(
            [
                np.ones(len(hardness)),
                np.sqrt(hyper.hardness_slope) * hardness,
                np.sqrt(hyper.instance_interaction) * np.eye(len(hardness)),
            ]
        )
        self.loadings = design.shares @ self.instance_loadings
        # The first trend is the loss of leaving defaults, and the others are the prior's.
        known = prior.slopes / self.scales[:, None] if prior else np.zeros((len(self.scales), 0))
        self.trend_basis = np.column_stack([encoder.is_change, known])
        means = np.append(default_prior_mean, prior.means if prior else [])
        self.trend_variances = np.append(_PRIOR_MEAN_VARIANCE, prior.variances if prior else [])
        self.trends = self.features @ self.trend_basis * self.loadings[:, :1]
        self.prior_mean = self.trends @ means
        self._factorise()
        self._condition((warped - self._centre) / self.spread)
        coefficients = means + self.trend_variances * (self.weights @ self.trends)
        self.default_prior_mean, self.trend_slopes = (
            coefficients[0],
            self.trend_basis @ coefficients,
        )
        self.level = _LEVEL_VARIANCE * self.weights.sum()

    def _factorise(self) -> None:
        hyper, design = self.hyper, self.design
        gram = self.features @ self.features.T
        self._norms = gram.diagonal().copy()
        self.exponents = (gram - self._norms / 2 - self._norms[:, None] / 2) / hyper.length_scale
        self.interactions = hyper.interaction * np.exp(self.exponents)
        self.kernel = gram + self.interactions
        self.centred_kernel = centred(self.kernel)
        self.common = np.outer(self.loadings[:, 0], self.loadings[:, 0])
        self.specific = self.loadings[:, 1:] @ self.loadings[:, 1:].T
        self.run_noise = hyper.noise * (design.shares @ self.gain**2) / design.row_runs
        self.row_noise = hyper.residual * self.loadings[:, 0] ** 2
        self.uncertainty = design.instance_covariance(
            hyper.within_variance, hyper.instance_variance
        )
        self.smoother = self.uncertainty / hyper.within_variance
        trends = np.column_stack(
            [
                design.shares @ np.linalg.cholesky(self.uncertainty),
                np.sqrt(self.trend_variances) * self.trends,
                np.full(len(gram), np.sqrt(_LEVEL_VARIANCE)),
            ]
        )
        self.signal = self.kernel * self.common + self.centred_kernel * self.specific
        self._covariance = self.signal + trends @ trends.T
        self._covariance.flat[:: len(gram) + 1] += self.run_noise + self.row_noise

    def _invert(self) -> None:
        covariance = self._covariance.copy()
        covariance.flat[:: len(covariance) + 1] += self.site_variance
        factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        triangle, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        self.precision: Floats = triangle + triangle.T
        self.precision.flat[:: len(covariance) + 1] /= 2

    def _condition(self, values: Floats) -> None:
        """Expectation propagation: a bound acts as a noisier value somewhere beyond it."""
        design, censored, within_variance = self.design, self.censored, self.hyper.within_variance
        bounds, rows = values[censored], design.row[censored]
        runs, sites = (
            design.row_runs[rows],
            np.full(len(rows), _FIRST_SITE_VARIANCE * self.hyper.noise),
        )
        values[censored] += np.sqrt(self.hyper.noise)
        self.values = values.copy()  # with the expected value in place of each bound
        for last in (False, True) if len(rows) else (True,):
            self.site_variance = np.bincount(rows, sites / runs**2, len(design.configs))
            self._invert()
            total = 1 / (
                self.precision.diagonal()[rows] / runs**2 + (1 - 1 / runs) / within_variance
            )
            variance = np.maximum(total - sites * (runs == 1), _MIN_CAVITY_SHARE * total)
            for remaining in reversed(range(_IMPUTATIONS + 1 if len(rows) else 1)):
                means, effects, self.within = design.split(values, self.smoother)
                self.weights = self.precision @ (means - self.prior_mean)
                if remaining:
                    pull = self.weights[rows] / runs + self.within[censored] / within_variance
                    mean = values[censored] - total * pull
                    beyond, narrowing = truncated_normal(bounds, mean, variance)
                    wanted = mean + (beyond - mean) * total / variance
                    values[censored] += _DAMPING * (wanted - values[censored])
                    self.values[censored] = beyond
            if not last:
                sites = variance * (1 / np.clip(narrowing, _MIN_NARROWING, 1) - 1) / runs
        self.effects = effects + self.uncertainty @ (self.weights @ design.shares)

    def unwarp(self, values: Floats) -> Floats:
        return self.warp.invert(self._centre + self.spread * values)

    def rewarp(self, costs: Floats) -> Floats:
        return np.asarray((self.warp(costs) - self._centre) / self.spread)

    def mean_effect(self) -> float:
        """Of the configurations that have run."""
        trend = self.features.mean(axis=0) @ self.trend_slopes
        return float(self.kernel.mean(axis=0) @ (self.weights * self.loadings[:, 0]) + trend)

    def interactions_with(self, features: Floats) -> Floats:
        """The interaction kernel between scaled features and the rows."""
        halves = (features**2).sum(axis=1, keepdims=True) / 2 + self._norms / 2
        exponents = (features @ self.features.T - halves) / self.hyper.length_scale
        return np.asarray(self.hyper.interaction * np.exp(exponents))

    def explained(self, scaled: Floats, weights: Floats) -> Floats:
        """The kernel between all observed configurations and the rows, times `weights`."""
        rows = self.design.configs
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
        prior = np.outer(scaled @ self.trend_slopes, self.gain)
        return np.asarray(self.level + self.effects + own + prior)

    def learnt_effect(self, features: Floats) -> Floats:
        """On an average instance, without the loss that any change is expected to bring."""
        scaled = features * self.scales
        kernel = scaled @ self.features.T + self.interactions_with(scaled)
        slopes = self.trend_slopes - self.default_prior_mean * self.encoder.is_change
        return np.asarray(kernel @ (self.weights * self.loadings[:, 0]) + scaled @ slopes)

    def effect_variance(self) -> Floats:
        """About the variance that is left in each instance's effect."""
        hyper = self.hyper
        return np.asarray(
            1 / (1 / hyper.instance_variance + self.design.instance_runs / hyper.within_variance)
        )


def centred(matrix: Floats) -> Floats:
    """A symmetric matrix less the means of its rows and columns.

    What is specific to an instance is centred, or it would compete with the instance's own effect.
    """
    means = matrix.mean(axis=0)
    means -= means.mean() / 2
    return np.asarray(matrix - means - means[:, None])
