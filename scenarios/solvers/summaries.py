"""What the built-in features share."""

import numpy as np
from numpy.typing import ArrayLike

Features = dict[str, float]


def spread_of(name: str, sizes: ArrayLike) -> Features:
    """The logarithms of the mean, least and greatest of some sizes, and how unequal they are."""
    values = np.abs(np.asarray(sizes, dtype=float))
    if not values.any():
        values = np.zeros(1)
    mean = float(values.mean())
    return {
        f"{name}_log_mean": float(np.log1p(mean)),
        f"{name}_log_min": float(np.log1p(values.min())),
        f"{name}_log_max": float(np.log1p(values.max())),
        f"{name}_variation": float(values.std()) / (mean or 1),
    }


def share(flags: ArrayLike) -> float:
    return np.count_nonzero(flags) / max(np.size(flags), 1)
