"""Scalarisations that ask for the best of one objective within bounds on the others.

Weighted sums only reach a front's convex hull. Bounds reach the rest of it too, on any scale.
"""

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.settings import (
    CONSTRAINT_PENALTY,
    CONSTRAINT_SOFTNESS,
    MIN_FRONT_EXTENT,
)


class EpsilonConstraints:
    """`ends` has the losses at each objective's end of the front, and `places` weighs these ends
    by scalarisation. `free` marks what each leaves unbounded.
    """

    def __init__(self, ends: Floats, places: Floats, free: Flags) -> None:
        extents = np.maximum(np.ptp(ends, axis=0), MIN_FRONT_EXTENT)
        self._bounds = np.where(free, np.inf, places @ ends).T
        self._widths = CONSTRAINT_SOFTNESS * extents
        self._heights = CONSTRAINT_PENALTY * (free * extents).max(axis=1)

    def penalty(self, losses: list[Floats]) -> Floats:
        """It levels off, so that a bound which nothing meets does not decide everything."""
        rows = zip(losses, self._bounds, self._widths, strict=True)
        excesses = (np.maximum(loss - bound, 0) / width for loss, bound, width in rows)
        penalties = sum(np.tanh(excess, dtype=np.float32) for excess in excesses)
        return np.asarray(self._heights * penalties)
