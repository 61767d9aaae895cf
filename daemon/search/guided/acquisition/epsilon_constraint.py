"""Imagined users who ask for the best of one objective within bounds on the others.

Weighted sums only reach the hull of a front. Bounds reach its hollows too, on any scale.
"""

import numpy as np

from paretune.daemon.arrays import Flags, Floats

_SOFTNESS = 0.1  # of the front's extent: how far beyond a bound its penalty is nearly whole
_HEIGHT = 1.5  # times all that the front has to offer in the free objective
_LEAST_EXTENT = 0.1


class Bounds:
    """`ends` has the losses at each objective's end of the front, and `places` weighs these ends
    by preference. `free` marks what a preference leaves unbounded.
    """

    def __init__(self, ends: Floats, places: Floats, free: Flags) -> None:
        extents = np.maximum(np.ptp(ends, axis=0), _LEAST_EXTENT)
        self._bounds = np.where(free, np.inf, places @ ends).T
        self._widths, self._heights = _SOFTNESS * extents, _HEIGHT * (free * extents).max(axis=1)

    def penalty(self, losses: list[Floats]) -> Floats:
        """It levels off, so that a bound which nothing meets does not decide everything."""
        rows = zip(losses, self._bounds, self._widths, strict=True)
        excesses = (np.maximum(loss - bound, 0) / width for loss, bound, width in rows)
        walls = sum(np.tanh(excess, dtype=np.float32) for excess in excesses)
        return np.asarray(self._heights * walls)
