"""The order in which a solver's starts are tried."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.settings import START_AVERAGE_WEIGHT


def complementary(losses: Floats, weights: Floats) -> list[int]:
    """Each next start is the one that most improves on the best so far, over the experiences.

    `losses` is by experience and start. Where it is NaN, the start counts as it does on average.
    """
    known = ~np.isnan(losses)
    usual = np.nansum(losses, axis=0) / np.maximum(known.sum(axis=0), 1)
    losses = np.where(known, losses, usual)
    best, left, order = np.zeros((len(losses), 1)), list(range(losses.shape[1])), []
    while left:
        after = np.minimum(losses[:, left], best) + START_AVERAGE_WEIGHT * losses[:, left]
        order.append(left.pop(int((weights @ after).argmin())))
        best = np.minimum(best, losses[:, order[-1:]])
    return order
