"""The iterated part of the local search: hold one weighty parameter elsewhere, and descend anew.

The other parameters are tuned to the value that it has in the archive, so a better basin looks
bad from there, however good the model.
"""

import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.briefing import Indices
from paretune.daemon.search.guided.model.embedding import Embedding

_ALIKE = 0.15  # the squared distance in one parameter within which values share a niche
_TOURNAMENT = 2


def enter_niches(
    embedding: Embedding,
    features: Floats,
    regrets: Floats,
    relevance: Floats,
    share: float,
    rng: np.random.Generator,
) -> tuple[Indices, Indices]:
    """For each preference, the configuration to set out from and the parameter to hold, or -1."""
    parents, held = regrets.argmin(axis=0), np.full(regrets.shape[1], -1)
    odds = relevance**2 / (relevance**2).sum()
    for turn in np.flatnonzero(rng.random(len(parents)) < share):
        at, regret = rng.choice(len(odds), p=odds), regrets[:, turn]
        values = features[:, embedding.owner == at]
        others = np.unique(values[_distances(values, values[parents[turn]]) > 2 * _ALIKE], axis=0)
        if len(others):
            drawn = others[rng.integers(len(others), size=_TOURNAMENT)]
            inside = (_distances(values, drawn[:, None]) < _ALIKE).any(axis=0) & np.isfinite(regret)
            if inside.any():
                parents[turn], held[turn] = np.where(inside, regret, np.inf).argmin(), at
    return parents, held


def _distances(values: Floats, value: Floats) -> Floats:
    return np.asarray(((values - value) ** 2).sum(axis=-1))
