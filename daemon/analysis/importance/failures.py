"""Parameter values that go with crashes, memouts and wrong answers."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import hypergeom

from paretune.daemon.analysis.importance.table import RunTable
from paretune.daemon.arrays import Flags
from paretune.daemon.space import Config, Space
from paretune.protocol.decisions import Hazard
from paretune.protocol.runs import RunStatus

_KINDS = (RunStatus.WRONG, RunStatus.CRASHED, RunStatus.MEMOUT)
_LEVEL = 0.05  # the chance of a false alarm, over all values together
_MOST_VOTES = 3  # of one configuration, whose runs are not independent
_MOST_CORRELATES = 5  # of one kind
_LEAST_RATIO = 3.0
_THRESHOLDS = 12


def failure_correlates(space: Space, table: RunTable) -> list[Hazard]:
    return [found for kind in _KINDS if kind in table.status for found in _of(kind, space, table)]


def _of(status: RunStatus, space: Space, table: RunTable) -> Iterator[Hazard]:
    """The strongest first. Setting its runs aside clears values that only kept it company."""
    failed, size = table.status == status, len(table.configs)
    visits = np.bincount(table.instance)
    broken = (np.bincount(table.instance, failed) == visits) & (visits >= _MOST_VOTES)
    counted = ~broken[table.instance]  # an instance on which all fail says nothing of values
    counted &= failed | ~np.isin(table.status, _KINDS)  # nor does a run that failed otherwise
    runs = np.bincount(table.config, counted, size).astype(float)
    failures = np.bincount(table.config, counted & failed, size).astype(float)
    suspects = list(_suspects(space, table.configs, failures > 0))
    if not suspects:
        return
    masks = np.array([mask for _, _, mask in suspects], dtype=float)
    # One failing configuration does not tell which of its values is to blame.
    least = 1 if len({name for name, _, _ in suspects}) == 1 else 2
    for _ in range(_MOST_CORRELATES):
        votes = np.minimum(runs, _MOST_VOTES)
        against = votes * failures / np.maximum(runs, 1)
        if against.sum() < 1:
            return
        own_runs, own_failures = masks @ runs, masks @ failures
        rates = own_failures / np.maximum(own_runs, 1)
        others = (failures.sum() - own_failures) / np.maximum(runs.sum() - own_runs, 1)
        eligible = (masks @ (failures > 0) >= least) & (rates >= _LEAST_RATIO * others)
        hits, drawn = np.rint(masks @ against)[eligible], (masks @ votes)[eligible]
        chances = np.ones(len(suspects))
        chances[eligible] = hypergeom.sf(hits - 1, votes.sum(), np.rint(against.sum()), drawn)
        best = int(chances.argmin())
        if chances[best] * len(suspects) > _LEVEL:
            return
        name, value, mask = suspects[best]
        yield Hazard(
            parameter=name,
            value=value,
            status=status,
            runs=int(runs[mask].sum()),
            rate=float(rates[best]),
            rate_otherwise=float(others[best]),
        )
        runs[mask] = failures[mask] = 0


def _suspects(
    space: Space, configs: list[Config], failing: Flags
) -> Iterator[tuple[str, str, Flags]]:
    """Each value that a failing configuration has, and of an ordered parameter the ranges too."""
    for parameter, column in zip(space.parameters, zip(*configs, strict=True), strict=True):
        places = {value: place for place, value in enumerate(parameter.values)}
        codes = np.array([places.get(value) for value in column] if places else column, dtype=float)
        levels = np.unique(codes[failing & ~np.isnan(codes)])
        if parameter.is_numeric and len(levels) > _THRESHOLDS:
            levels = levels[np.linspace(0, len(levels) - 1, _THRESHOLDS).astype(int)]
        for level in levels:
            text = parameter.values[int(level)] if places else f"{level:.6g}"
            masks = {text: codes == level}
            if parameter.kind != "categorical":
                masks |= {f"{text} or more": codes >= level, f"{text} or less": codes <= level}
            for value, mask in masks.items():
                if not mask.all() and (value == text or np.any(mask != masks[text])):
                    yield parameter.name, value, mask
