"""Hypervolume and epsilon indicators, and whether they differ. For the worker process only."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil, comb, log2

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.stats.pareto import Cost
from paretune.protocol.comparison import Contrast, Indicators

MOST_OBJECTIVES = 6  # the time for a hypervolume grows exponentially with them
_REFERENCE = 2.1  # on objectives scaled to [1, 2], so that the ends of a front count too
SIGNIFICANCE_LEVEL = 0.05
_DECIMALS = 12  # of an indicator, as rounding errors must not break ties


def indicators(fronts: Sequence[Sequence[Cost]]) -> list[Indicators]:
    """How far each front is from the best of all together. An empty one is at the worst point."""
    import moocore

    if not any(fronts):
        return [Indicators(0.0, 0.0) for _ in fronts]
    width = len(next(front for front in fronts if front)[0])

    def best(points: Floats) -> Floats:
        if width == 1:  # moocore needs two; this one leaves volumes and distances as they are
            points = np.column_stack([points[:, 0], np.full(len(points), _REFERENCE - 1)])
        return np.asarray(moocore.filter_dominated(points))

    sets = [best(np.array(front, float))[:, :width] if front else None for front in fronts]
    every = np.vstack([points for points in sets if points is not None])
    low, span = every.min(axis=0), np.ptp(every, axis=0)
    span[span == 0] = 1.0
    reference = best(1 + (every - low) / span)
    corner = np.full(reference.shape[1], _REFERENCE)
    whole, found = moocore.hypervolume(reference, ref=corner), []
    for points in sets:
        scaled = corner[None] if points is None else best(1 + (points - low) / span)
        lost = whole - moocore.hypervolume(scaled, ref=corner)
        epsilon = moocore.epsilon_additive(scaled, ref=reference)
        found.append(Indicators(_rounded(lost), _rounded(epsilon)))
    return found


def _rounded(value: float) -> float:
    return max(round(float(value), _DECIMALS), 0.0) + 0.0


def repeats_needed(approaches: int) -> int:
    """With n pairs the least p is 2 / 2**n, which the correction multiplies by the tests."""
    return ceil(log2(2 * comb(approaches, 2) / SIGNIFICANCE_LEVEL))


def contrasts(values: Mapping[str, Sequence[float]]) -> list[Contrast]:
    """Every pair of approaches, on values that are paired by repeat. Lower is better."""
    if min(map(len, values.values())) < repeats_needed(len(values)):
        return []
    from scipy.stats import rankdata, wilcoxon

    tests = []
    for first, second in combinations(values, 2):
        gaps = np.subtract(values[first], values[second])
        gaps = gaps[gaps != 0]
        p = float(wilcoxon(gaps).pvalue) if len(gaps) > 1 else 1.0
        first_is_worse = np.sign(gaps) @ rankdata(np.abs(gaps)) > 0
        tests.append((p, *((second, first) if first_is_worse else (first, second))))
    found, adjusted = [], 0.0
    for rank, (p, better, worse) in enumerate(sorted(tests)):
        adjusted = min(max(adjusted, (len(tests) - rank) * p), 1.0)
        found.append(Contrast(better, worse, adjusted, adjusted <= SIGNIFICANCE_LEVEL))
    return found
