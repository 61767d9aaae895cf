"""Local search on sampled surfaces, with many exchanges at a step and all challengers at once."""

import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.briefing import Indices
from paretune.daemon.search.guided.model.embedding import Embedding
from paretune.daemon.search.guided.model.preferences import Preferences
from paretune.daemon.search.guided.model.surfaces import Surfaces
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import settle


class Descent:
    def __init__(
        self,
        space: Space,
        embedding: Embedding,
        surfaces: list[Surfaces],
        preferences: Preferences,
        parsimony: float,
        rng: np.random.Generator,
    ) -> None:
        self._space, self._embedding, self._rng = space, embedding, rng
        self._surfaces, self._preferences, self._parsimony = surfaces, preferences, parsimony
        self._firsts = np.flatnonzero(embedding.departure)

    def run(self, starts: Floats, held: Indices, steps: int, exchanges: Floats) -> Floats:
        """A step makes a share of the exchanges that look good; a refusal halves that share."""
        codes, share = starts.copy(), np.ones((len(starts), 1))
        state, left = self._survey(codes), exchanges[:, None].copy()
        for _ in range(steps):
            wanted, gains = self._best_exchanges(codes, *state[1:])
            gains[np.arange(gains.shape[1]) == held[:, None]] = 0
            luck = np.where(gains > 1e-9, self._rng.random(gains.shape), np.inf)
            chosen = (gains > 1e-9) & (luck <= np.maximum(share, luck.min(axis=1, keepdims=True)))
            chosen &= np.argsort(np.argsort(-gains * chosen, axis=1), axis=1) < left
            trial, legal = settle(self._space, np.where(chosen, wanted, codes))
            found = self._survey(trial)
            better = legal & (found[0] < state[0])
            for old, new in zip((codes, *state), (trial, *found), strict=True):
                old[better] = new[better]
            left[better] -= chosen[better].sum(axis=1, keepdims=True)
            share[~better] /= 2
        return codes

    def _survey(self, codes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The regret, and the features with its gradient and curvature along them."""
        features = self._embedding(codes)
        effects, gradients, curvatures = zip(*(s.at(features) for s in self._surfaces), strict=True)
        regret, slopes = self._preferences.judge(list(effects))
        changes = self._embedding.changes(features)
        gradient, curvature = (np.einsum("bc,cbf->bf", slopes, x) for x in (gradients, curvatures))
        return regret + self._parsimony * changes, features, gradient, curvature

    def _best_exchanges(
        self, codes: Floats, features: Floats, gradient: Floats, curvature: Floats
    ) -> tuple[Floats, Floats]:
        """By challenger and parameter, the most promising value and what it should gain."""
        options = self._embedding.options(self._rng, codes)
        offered = self._embedding(options)
        steps = offered[:, None] - features
        losses = np.add.reduceat(steps * (gradient + curvature / 2 * steps), self._firsts, axis=2)
        departs = (offered[:, None, self._firsts] != 0) * 1.0 - (features[:, self._firsts] != 0)
        losses += self._parsimony * departs
        return np.take_along_axis(options, losses.argmin(axis=0), axis=0), -losses.min(axis=0)


def perturbed(
    space: Space, embedding: Embedding, codes: Floats, odds: Floats, rng: np.random.Generator
) -> Floats:
    """Each cell gets a random value with its probability in `odds`, where the result is legal."""
    options = embedding.options(rng, codes)
    values = np.take_along_axis(options, rng.integers(1, len(options), size=codes.shape), axis=0)
    trial, legal = settle(space, np.where(rng.random(codes.shape) < odds, values, codes))
    return np.where(legal[:, None], trial, codes)
