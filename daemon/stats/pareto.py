"""Pareto dominance, and the choice of a small, well-spread front. Lower costs are better."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from operator import le, ne

import moocore
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.space import Config

Cost = tuple[float, ...]

_LOG_OFFSET = 0.01  # times the median positive cost, which keeps the logarithm of a zero finite
_LEAST_RANGE = 1e-300  # to divide by


def dominates(first: Cost, second: Cost) -> bool:
    return first != second and all(map(le, first, second))


def distance(first: Config, second: Config) -> int:
    """The number of parameters in which two configurations differ."""
    return sum(map(ne, first, second))


def non_dominated(costs: Mapping[Config, Cost], default: Config) -> list[Config]:
    """Sorted by cost. Of configurations with equal costs only the one nearest the default stays."""
    distinct: dict[Cost, Config] = {}
    for config in sorted(costs, key=lambda config: (costs[config], distance(config, default))):
        distinct.setdefault(costs[config], config)
    configs = list(distinct.values())
    if len(configs) <= 1 or len(costs[configs[0]]) == 1:
        return configs[:1]
    return list(compress(configs, moocore.is_nondominated(list(distinct))))


def thin(costs: Mapping[Config, Cost], size: int, keep: Sequence[Config] = ()) -> list[Config]:
    """At most `size` configurations, in their given order.

    Those in `keep` are taken first, then the best in each objective, then over and over the one
    farthest from all that are taken.
    """
    configs = list(costs)
    if len(configs) <= size:
        return configs
    points = normalised(np.array(list(costs.values())))
    first = [configs.index(config) for config in keep if config in costs]
    first = list(dict.fromkeys([*first, *points.argmin(axis=0).tolist()]))
    taken = add_farthest(points, first[:size], range(len(configs)), size)
    return [configs[index] for index in sorted(taken)]


def add_farthest(points: Floats, taken: list[int], among: Iterable[int], size: int) -> list[int]:
    """`taken`, then over and over the row in `among` farthest from all before, to `size`."""
    taken, rest = list(taken), [index for index in among if index not in taken]
    gaps = np.linalg.norm(points[rest, None] - points[taken], axis=2).min(axis=1, initial=np.inf)
    while rest and len(taken) < size:
        at = int(gaps.argmax())
        taken.append(rest.pop(at))
        to_newest = np.linalg.norm(points[rest] - points[taken[-1]], axis=1)
        gaps = np.minimum(np.delete(gaps, at), to_newest)
    return taken


def select_front(
    costs: Mapping[Config, Cost], default: Config, size: int, resolutions: Floats | None = None
) -> list[Config]:
    """The non-dominated configurations, thinned to `size`, which never drops the default.

    A lead within an objective's resolution earns no place.
    """
    front = {config: costs[config] for config in non_dominated(costs, default)}
    chosen = thin(front, size, keep=[default] if size > 1 else [])
    if resolutions is None or not resolutions.any():
        return chosen
    chosen += [default] * (default in costs and default not in chosen)
    for config in sorted(chosen, key=lambda config: -distance(config, default)):
        bound = np.add(costs[config], resolutions)
        if any(other != config and np.all(costs[other] <= bound) for other in chosen):
            chosen.remove(config)
    return sorted(chosen, key=costs.__getitem__)[: max(size, 1)]


def by_spread(costs: Mapping[Config, Cost]) -> list[Config]:
    """In an order in which the first few, however many, are well spread."""
    if not (configs := list(costs)):
        return []
    points = normalised(np.array(list(costs.values())))
    ends = list(dict.fromkeys(points.argmin(axis=0).tolist()))
    return [configs[at] for at in add_farthest(points, ends, range(len(configs)), len(configs))]


def normalised(points: Floats) -> Floats:
    """Each objective from 0 to 1; by ratios if none is negative, lest an outlier crowd the rest."""
    for column in points.T:
        if column.min() >= 0 and column.max() > 0:
            np.log(column + _LOG_OFFSET * np.median(column[column > 0]), out=column)
    ranges = np.maximum(np.ptp(points, axis=0), _LEAST_RANGE)
    scaled: Floats = (points - points.min(axis=0)) / ranges
    return scaled
