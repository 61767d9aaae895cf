"""Undoing a configuration's changes, those first that the surrogate expects least of."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.acquisition.thompson import PosteriorSamples
from paretune.daemon.search.guided.settings import (
    MAX_PRUNED_LOSS,
    MIN_SPARSE_GAIN_SHARE,
    PRUNED_GAIN_SHARE,
)
from paretune.daemon.search.guided.surrogate.encoding import encoder_of
from paretune.daemon.search.guided.surrogate.fit import Surrogate
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import encode, settle

_ROUNDING = 1e-3


def pruned(space: Space, surrogate: Surrogate, codes: Floats, rng: np.random.Generator) -> Floats:
    """Up to two rows: the fewest changes that keep the gain, and half as many as those."""
    encoder, default = encoder_of(space), encode(space, [space.default])[0]
    means = [(each, PosteriorSamples(each, np.zeros(1), rng)) for each in surrogate.objectives]

    def losses(rows: Floats) -> Floats:
        features = encoder(rows)
        return np.column_stack([each.loss(mean.at(features)[0]) for each, mean in means])

    changed = np.flatnonzero(encoder.changes(encoder(codes[None]))[0] > 0)
    if len(changed) < 2:
        return codes[None][:0]
    at_default, best = losses(np.array([default, codes]))
    gain = np.maximum(at_default - best, 0)
    undone = np.arange(len(codes)) == changed[:, None]
    singly, _ = settle(space, np.where(undone, default, codes))
    order = np.argsort((losses(singly) - best).sum(axis=1))[:-1]
    path, legal = settle(space, np.where(undone[order].cumsum(axis=0) > 0, default, codes))
    lost = losses(path) - best
    slack = np.minimum(PRUNED_GAIN_SHARE * gain, MAX_PRUNED_LOSS) + _ROUNDING
    kept = np.flatnonzero(legal & (lost <= slack).all(axis=1))[-1:]
    half = (len(changed) + (kept[0] if len(kept) else -1)) // 2  # leaves half of what is kept
    is_worthwhile = (
        half < len(path)
        and half not in kept
        and legal[half]
        and lost[half].sum() < (1 - MIN_SPARSE_GAIN_SHARE) * gain.sum()
    )
    return np.asarray(path[[*kept, half] if is_worthwhile else kept])
