"""A run's cost as the sum of its instance's effect, each parameter's, a remainder and noise."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from paretune.daemon.arrays import Flags, Floats, Indices

_ROUNDS = 40
_HEAD_START = 2.0
_LEAST_VARIANCE = 1e-3  # of costs that are scaled to a variance of 1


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
    priors = np.full(groups[-1] + 1, 0.05)
    # Costs behind a bound creep up slowly from round to round, so they start well above it.
    noise, remainder, filled = 0.3, 0.1, y + _HEAD_START * cut
    predicted, level, hardness = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(visits))
    for _ in range(_ROUNDS):
        trust = remainder / (remainder + noise / counts)
        for _ in range(4):
            hardness = np.bincount(instance, filled - level[config]) / (visits + noise)
            means = np.bincount(config, filled - hardness[instance]) / counts
            level = predicted + trust * (means - predicted)
        weights = 1 / (remainder + noise / counts)
        priors[-1] = 100.0
        inverse = np.linalg.inv((design.T * weights) @ design + np.diag(1 / priors[groups]))
        coefficients = inverse @ (design.T @ (weights * means))
        used = np.bincount(groups, 1 - np.diag(inverse) / priors[groups])
        priors = np.clip(np.bincount(groups, coefficients**2) / np.maximum(used, 1e-9), 1e-7, 10)
        predicted = design @ coefficients
        leverage = np.minimum(((design @ inverse) * design).sum(axis=1) * weights, 0.999)
        level = predicted + trust * (means - predicted)
        doubt = trust * noise / counts + (1 - trust) ** 2 * leverage / weights
        remainder = np.mean((level - predicted) ** 2 + trust * noise / counts)
        remainder = max(remainder + np.mean(trust**2 * leverage / weights), _LEAST_VARIANCE)
        expected = level[config] + hardness[instance]
        unsure = doubt[config] + noise / (visits[instance] + noise)
        filled[cut], spread = _beyond(y[cut], expected[cut], noise)
        squares = np.sum((filled - expected) ** 2 + unsure) + spread.sum()
        noise = float(np.clip(squares / len(y), _LEAST_VARIANCE, 4))
    return Effects(coefficients[:-1], means, weights, (means - predicted) / (1 - leverage))


def _beyond(bound: Floats, mean: Floats, variance: float) -> tuple[Floats, Floats]:
    """The mean and variance of a normal variable that is known to exceed `bound`."""
    z = (bound - mean) / np.sqrt(variance)
    hazard = np.exp(-(z**2) / 2 - log_ndtr(-z)) / np.sqrt(2 * np.pi)
    return mean + np.sqrt(variance) * hazard, variance * np.clip(1 + z * hazard - hazard**2, 0, 1)
