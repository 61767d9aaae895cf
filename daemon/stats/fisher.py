"""Fisher's exact test, over strata."""

from collections.abc import Iterable
from math import comb

import numpy as np


def stratified_tail(strata: Iterable[tuple[int, int, int]], hits: int) -> float:
    """The chance of at least `hits` marked items in all, if each stratum's are drawn at random.

    A stratum is its size, how many of it are marked, and how many are drawn.
    """
    chances = np.ones(1)
    for size, marked, drawn in strata:
        ways = comb(size, marked)
        counts = range(min(marked, drawn) + 1)
        own = [comb(drawn, k) * comb(size - drawn, marked - k) / ways for k in counts]
        chances = np.convolve(chances, own)
    return float(chances[hits:].sum())
