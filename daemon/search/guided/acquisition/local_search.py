"""Local search on sampled surfaces, with many exchanges at a step and all challengers at once."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.acquisition.scalarisation import Preferences
from paretune.daemon.search.guided.acquisition.thompson import Surfaces
from paretune.daemon.search.guided.surrogate.encoding import Embedding
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import settle


class Descent:
    def __init__(
        self,
        space: Space,
        embedding: Embedding,
        surfaces: list[Surfaces],
        preferences: Preferences,
        rng: np.random.Generator,
    ) -> None:
        self._space, self._embedding, self._rng = space, embedding, rng
        self._surfaces, self._preferences = surfaces, preferences
        self._firsts = np.flatnonzero(embedding.departure)

    def run(self, starts: Floats, steps: int, exchanges: Floats) -> tuple[Floats, Floats]:
        """Where the descents end, and how much regret they shed.

        A step makes a share of the exchanges that look good; a refusal halves that share.
        """
        codes, share, left = starts.copy(), np.ones((len(starts), 1)), exchanges[:, None].copy()
        regret, *shape = self._survey(codes)
        at_first = regret.copy()
        for _ in range(steps):
            wanted, gains = self._best_exchanges(codes, *shape)
            gains[np.isnan(codes)] = 0
            luck = np.where(gains > 1e-9, self._rng.random(gains.shape), np.inf)
            chosen = (gains > 1e-9) & (luck <= np.maximum(share, luck.min(axis=1, keepdims=True)))
            chosen &= np.argsort(np.argsort(-gains * chosen, axis=1), axis=1) < left
            if not chosen.any():
                break
            trial, legal = settle(self._space, np.where(chosen, wanted, codes))
            found, *new_shape = self._survey(trial)
            better = legal & (found < regret)
            codes[better], regret[better] = trial[better], found[better]
            for old, new in zip(shape, new_shape, strict=True):
                old[:, better] = new[:, better]
            left[better] -= chosen[better].sum(axis=1, keepdims=True)
            share[~better] /= 2
        return codes, at_first - regret

    def _survey(self, codes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The regret; then, by channel, the effect with its gradient and curvature."""
        features = self._embedding(codes)
        readings = [surface.at(features) for surface in self._surfaces]
        effects, gradients, curvatures = map(np.array, zip(*readings, strict=True))
        tolls = (self._preferences.tolls * self._embedding.changes(features)).sum(axis=1)
        regret = self._preferences.judge(effects) + tolls
        return regret, effects, gradients, curvatures

    def _best_exchanges(
        self, codes: Floats, effects: Floats, gradients: Floats, curvatures: Floats
    ) -> tuple[Floats, Floats]:
        """By challenger and parameter, the most promising value and what it should gain."""
        embedding, preferences = self._embedding, self._preferences
        options = embedding.options(self._rng, codes)
        offered, held = embedding.blocks(embedding(options)).mT, embedding.blocks(embedding(codes))

        def along_steps(vectors: Floats) -> Floats:
            """Their product with each exchange's step, by parameter, option and challenger."""
            return np.asarray(offered @ vectors - (held * vectors).sum(axis=1, keepdims=True))

        squares = (offered**2).sum(axis=2, keepdims=True) - offered @ held - along_steps(held)
        moved = np.array([along_steps(embedding.blocks(each)) for each in gradients])
        moved += curvatures[:, :, self._firsts].mT[:, :, None] / 2 * squares
        losses = preferences.judge(moved + effects[:, None, None]) - preferences.judge(effects)
        departs = np.subtract(offered[:, :, :1] != 0, held[:, :1] != 0, dtype=float)
        losses += preferences.tolls.T[:, None] * departs
        return np.take_along_axis(options, losses.argmin(axis=1).T, axis=0), -losses.min(axis=1).T


def perturbed(
    space: Space, embedding: Embedding, codes: Floats, odds: Floats, rng: np.random.Generator
) -> Floats:
    """Each cell gets a random value with its probability in `odds`, where the result is legal."""
    options = embedding.options(rng, codes)
    values = np.take_along_axis(options, rng.integers(1, len(options), size=codes.shape), axis=0)
    trial, legal = settle(space, np.where(rng.random(codes.shape) < odds, values, codes))
    return np.where(legal[:, None], trial, codes)
