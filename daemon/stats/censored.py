"""Censored observations. This imports scipy, so it is for compute workers."""

import numpy as np
from scipy.special import erfcx

from paretune.daemon.arrays import Floats

_LEAST_SCORE = -25  # a bound this far below the mean says nothing, and erfcx would overflow


def truncated_normal(
    bound: Floats, mean: Floats, variance: Floats | float
) -> tuple[Floats, Floats]:
    """The mean of a normal variable that exceeds `bound`, and the share of variance that goes."""
    score = np.maximum((bound - mean) / np.sqrt(variance), _LEAST_SCORE)
    inverse_mills = np.sqrt(2 / np.pi) / erfcx(score / np.sqrt(2))
    return mean + np.sqrt(variance) * inverse_mills, inverse_mills * (inverse_mills - score)
