"""A run's cost as the sum of its instance's effect, each parameter's, a remainder and noise."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri

from paretune.daemon.arrays import Flags, Floats, Indices
from paretune.daemon.stats.censored import truncated_normal

_ROUNDS, _BACKFITTING_ROUNDS = 40, 4
# These are for costs that are scaled to a variance of 1.
_CENSORED_START = 2.0  # above its bound
_FIRST_PRIOR, _FIRST_NOISE, _FIRST_REMAINDER = 0.05, 0.3, 0.1
_PRIOR_RANGE, _INTERCEPT_PRIOR = (1e-7, 10), 100.0
_LEAST_VARIANCE, _MOST_NOISE = 1e-3, 4
_MOST_LEVERAGE = 0.999


class Effects(NamedTuple):
    coefficients: Floats
    means: Floats  # of each configuration, without the instances' effects
    weights: Floats
    surprises: Floats  # each mean less its prediction from the other configurations


def fit_effects(
    columns: Floats, owners: Indices, config: Indices, instance: Indices, y: Floats, cut: Flags
) -> Effects:
    """`columns` describe the configurations, each for the parameter in `owners`.

    Where `cut`, `y` is only a lower bound. A search runs good configurations on more instances,
    so all effects are estimated together. Each parameter has a prior variance of its own, which
    shrinks to nothing for those that the runs do not need.
    """
    counts, visits = np.bincount(config), np.bincount(instance)
    design = np.column_stack([columns, np.ones(len(columns))])
    groups = np.append(owners, owners.max() + 1)
    priors = np.full(groups[-1] + 1, _FIRST_PRIOR)
    # Costs behind a bound creep up slowly from round to round, so they start well above it.
    noise, remainder, filled = _FIRST_NOISE, _FIRST_REMAINDER, y + _CENSORED_START * cut
    predicted, level, hardness = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(visits))
    for _ in range(_ROUNDS):
        reliability = remainder / (remainder + noise / counts)
        for _ in range(_BACKFITTING_ROUNDS):
            hardness = np.bincount(instance, filled - level[config]) / (visits + noise)
            means = np.bincount(config, filled - hardness[instance]) / counts
            level = predicted + reliability * (means - predicted)
        weights = 1 / (remainder + noise / counts)
        priors[-1] = _INTERCEPT_PRIOR
        # The posterior covariance is root.T @ root. Triangular products take half the time.
        weighted = design * np.sqrt(weights)[:, None]
        precision = weighted.T @ weighted + np.diag(1 / priors[groups])
        root, _ = dtrtri(np.linalg.cholesky(precision), lower=True)
        coefficients = root.T @ (root @ (design.T @ (weights * means)))
        used = np.bincount(groups, 1 - np.square(root).sum(axis=0) / priors[groups])
        priors = np.clip(
            np.bincount(groups, coefficients**2) / np.maximum(used, 1e-9), *_PRIOR_RANGE
        )
        predicted = design @ coefficients
        whitened = dtrmm(1.0, root, weighted.T, lower=True, overwrite_b=True)
        leverage = np.minimum(np.einsum("ij,ij->j", whitened, whitened), _MOST_LEVERAGE)
        level = predicted + reliability * (means - predicted)
        level_variance = reliability * noise / counts + (1 - reliability) ** 2 * leverage / weights
        remainder = np.mean((level - predicted) ** 2 + reliability * noise / counts)
        remainder = max(remainder + np.mean(reliability**2 * leverage / weights), _LEAST_VARIANCE)
        expected = level[config] + hardness[instance]
        run_variance = level_variance[config] + noise / (visits[instance] + noise)
        filled[cut], narrowing = truncated_normal(y[cut], expected[cut], noise)
        squares = (
            np.sum((filled - expected) ** 2 + run_variance)
            + noise * np.clip(1 - narrowing, 0, 1).sum()
        )
        noise = float(np.clip(squares / len(y), _LEAST_VARIANCE, _MOST_NOISE))
    return Effects(coefficients[:-1], means, weights, (means - predicted) / (1 - leverage))
