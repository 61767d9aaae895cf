"""Monotone maps under which effects add up and noise is even: shifted logarithms."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats

_MAX_EXPONENT = 40  # keeps an inverted value finite
_SHIFT_STEPS = 1, 0.5, 2  # factors that one fit tries
_MIN_SHIFT_QUANTILE = 0.03  # of the costs' gaps to the least
_MAX_SHIFT = 4  # times the costs' range
_MAX_TIME_SHIFT = 2  # times the least time


class Warp(NamedTuple):
    """log(cost - edge + shift). With sign -1 it is mirrored, for a long tail of good values.

    A small shift strips a start-up time that no configuration saves; a large one is nearly linear.
    """

    sign: int
    edge: float  # the least of sign * cost
    shift: float

    def __call__(self, costs: Floats) -> Floats:
        return self.sign * np.log1p(np.maximum(self.sign * costs - self.edge, 0) / self.shift)

    def invert(self, values: Floats) -> Floats:
        sizes = self.edge + self.shift * np.expm1(np.minimum(self.sign * values, _MAX_EXPONENT))
        return self.sign * (np.maximum(sizes, 0) if self.edge >= 0 else sizes)

    def slope(self, costs: Floats) -> Floats:
        return 1 / (np.maximum(self.sign * costs - self.edge, 0) + self.shift)


def neighbouring_warps(warp: Warp, costs: Floats) -> list[Warp]:
    """The warp and its neighbours, which for negative costs include its mirror image."""
    low, high = _shift_range(warp.sign * costs)
    found = [warp._replace(shift=min(max(warp.shift * f, low), high)) for f in _SHIFT_STEPS]
    if costs.max() <= 0:
        found.append(adapted_warp(warp._replace(sign=-warp.sign), costs))
    return found


def adapted_warp(warp: Warp | None, costs: Floats, is_time: bool = False) -> Warp:
    """The same kind of warp for new costs; at first, the one nearest a plain logarithm."""
    sign = warp.sign if warp else 1
    edge = float((sign * costs).min())
    shift = warp.shift if warp else abs(edge)
    if is_time:  # caps cut off the tail that would otherwise tell against a linear warp
        shift = min(shift, _MAX_TIME_SHIFT * abs(edge))
    return Warp(sign, edge, float(np.clip(shift, *_shift_range(sign * costs))))


def _shift_range(values: Floats) -> tuple[float, float]:
    """Likelihood grows without bound as the shift shrinks, the faster the more values tie."""
    gaps = np.sort(values - values.min())
    positive = gaps[gaps > 0]
    if not len(positive):
        return 1.0, 1.0
    tied = 1 - len(positive) / len(gaps)
    quantile = min(_MIN_SHIFT_QUANTILE + tied, 0.5)
    return positive[int(len(positive) * quantile)], _MAX_SHIFT * positive[-1]
