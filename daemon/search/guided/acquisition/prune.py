"""Undoing a configuration's changes, those first that the surrogate expects least of."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.acquisition.thompson import PosteriorSamples
from paretune.daemon.search.guided.settings import (
    CHANGE_PRICE,
    MIN_SPARSE_GAIN_SHARE,
    PRUNED_GAIN_SHARE,
)
from paretune.daemon.search.guided.surrogate.encoding import encoder_of
from paretune.daemon.search.guided.surrogate.fit import Surrogate
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import encode, settle

_ROUNDING = 1e-3


class PrunedPath(NamedTuple):
    path: Floats  # rows with ever fewer changes
    simpler: Floats  # up to two of them: the fewest changes that keep the gain, and half as many

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows of the path, evenly on a log scale of their number of changes."""
        changes = np.exp(rng.uniform(0, np.log(len(self.path) + 1), count)).astype(int)
        return np.asarray(self.path[-np.minimum(changes, len(self.path))])


def pruned(
    space: Space, surrogate: Surrogate, codes: Floats, rng: np.random.Generator
) -> PrunedPath:
    encoder, default = encoder_of(space), encode(space, [space.default])[0]
    means = [(each, PosteriorSamples(each, np.zeros(1), rng)) for each in surrogate.objectives]

    def losses(rows: Floats) -> Floats:
        features = encoder(rows)
        return np.column_stack([each.loss(mean.at(features)[0]) for each, mean in means])

    changed = np.flatnonzero(encoder.changes(encoder(codes[None]))[0] > 0)
    if len(changed) < 2:
        return PrunedPath(codes[None][:0], codes[None][:0])
    at_default, best = losses(np.array([default, codes]))
    gain = np.maximum(at_default - best, 0)
    undone = np.arange(len(codes)) == changed[:, None]
    singly, _ = settle(space, np.where(undone, default, codes))
    order = np.argsort((losses(singly) - best).sum(axis=1))[:-1]
    path, legal = settle(space, np.where(undone[order].cumsum(axis=0) > 0, default, codes))
    lost = losses(path) - best
    # Each change must earn its place, as the fit credits even a useless one with some noise.
    noise = np.array([each.loss_noise for each in surrogate.objectives])
    earned = CHANGE_PRICE * noise * np.arange(1, len(path) + 1)[:, None] + _ROUNDING
    is_kept = legal & (lost <= np.minimum(PRUNED_GAIN_SHARE * gain + _ROUNDING, earned)).all(axis=1)
    kept = np.argsort(np.where(is_kept, (lost - earned).sum(axis=1), np.inf))[: int(is_kept.any())]
    half = (len(changed) + (kept[0] if len(kept) else -1)) // 2  # leaves half of what is kept
    is_worthwhile = (
        half < len(path)
        and half not in kept
        and legal[half]
        and lost[half].sum() < (1 - MIN_SPARSE_GAIN_SHARE) * gain.sum()
    )
    return PrunedPath(path[legal], path[[*kept, half] if is_worthwhile else kept])
