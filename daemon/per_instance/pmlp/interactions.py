"""Which pairs of parameters get effects of their own."""

from itertools import combinations

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp.draw import Draw, Pair

_CANDIDATES = 14  # parameters
_MOST_COLUMNS = 300
_SHRINKAGE = 3.0  # runs
_EVIDENCE = 1.5  # standard deviations


def cells(grid: Grid, codes: Codes, pair: Pair) -> tuple[Codes, int]:
    """Each row's combination of the two values, and how many there are."""
    first, second = pair
    size = grid.sizes[second]
    return codes[:, first] * size + codes[:, second], int(grid.sizes[first] * size)


def choose_pairs(grid: Grid, codes: Codes, residuals: Floats, draw: Draw) -> list[Pair]:
    """Those whose combinations explain more of the residuals than chance would."""
    important = np.argsort(-(draw.main_variances + draw.taste_variances))[:_CANDIDATES]
    scores = {}
    for pair in combinations(sorted(important.tolist()), 2):
        combination, count = cells(grid, codes, pair)
        runs, sums = np.bincount(combination), np.bincount(combination, residuals)
        by_chance = np.sum(runs / (runs + _SHRINKAGE))
        explained = np.sum(sums**2 / (runs + _SHRINKAGE)) / draw.noise_variance
        scores[pair] = (explained - by_chance) / np.sqrt(2 * by_chance + 1), count
    chosen, room = [], _MOST_COLUMNS
    for pair, (score, count) in sorted(scores.items(), key=lambda item: -item[1][0]):
        if score > _EVIDENCE and count <= room:
            chosen.append(pair)
            room -= count
    return chosen
