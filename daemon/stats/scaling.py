"""What paired runs suggest about harder instances that were not run, yet may decide a mean."""

from math import sqrt
from statistics import NormalDist

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.stats.objectives import Objective

_SLOPE_ERRORS = 0.5  # standard errors by which the scaling is assumed worse than it looks
_SLOPE_PRECISION = 4.0  # of the prior that the harder half scales like the whole
_WIDENING = 2.5  # over the root of the runs: few of them, ended by a budget, understate the tail
_MOST_UNSEEN = 200  # instances that stand for all those that were not run
_LUCK = np.array([NormalDist().inv_cdf(share) for share in np.linspace(0.05, 0.95, 10)])


def difference_with_unseen(
    objective: Objective, times: Floats, base_times: Floats, unseen_per_run: float, cutoff: float
) -> float:
    """The difference in the statistic if the runs' trend with hardness goes on, pessimistically.

    Hardness is taken to be log-normal, and the ratio of the times a power of it, which may be
    steeper among the harder half.
    """
    logs, base_logs = (np.log(np.minimum(each, cutoff)) for each in (times, base_times))
    # The mean of both, as either one alone would be correlated with the ratio by its noise.
    hardness, ratios, count = (logs + base_logs) / 2, logs - base_logs, len(times)
    centred = hardness - hardness.mean()
    spread = sqrt(max(centred @ centred, 1e-12))
    slope = centred @ ratios / spread**2
    noise = sqrt(((ratios - ratios.mean() - slope * centred) ** 2).sum() / max(count - 2, 1))
    harder = centred >= 0
    upper, prior = centred[harder] - centred[harder].mean(), _SLOPE_PRECISION * noise**2 + 1e-12
    upper_slope = (upper @ ratios[harder] + prior * slope) / (upper @ upper + prior)
    slope += _SLOPE_ERRORS * noise / spread
    unseen = min(max(round(unseen_per_run * count), 1), _MOST_UNSEEN)
    places = np.array([NormalDist().inv_cdf((k + 0.5) / unseen) for k in range(unseen)])
    offsets = places * spread / sqrt(count - 1) * (1 + _WIDENING / sqrt(count))
    bend = max(upper_slope - slope, 0) * np.maximum(offsets - upper.std(), 0)
    half_ratios = (ratios.mean() + slope * offsets + bend) / 2

    def statistic(seen: Floats, usual: Floats) -> float:
        drawn = np.exp(np.minimum(usual[:, None] + noise / sqrt(2) * _LUCK, 700)).ravel()
        drawn[drawn >= cutoff] = objective.penalty * cutoff
        weight = max(round(len(drawn) / (unseen_per_run * count)), 1)
        return float(objective.summarise(np.concatenate([np.repeat(seen, weight), drawn])))

    middle = hardness.mean() + offsets
    return statistic(times, middle + half_ratios) - statistic(base_times, middle - half_ratios)
