"""Local search on posterior samples, with many changes at a step and all candidates at once."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.acquisition.scalarisation import Scalarisations
from paretune.daemon.search.guided.acquisition.thompson import PosteriorSamples
from paretune.daemon.search.guided.surrogate.encoding import FeatureEncoder
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import settle

_MIN_GAIN = 1e-9  # less is rounding


class BatchLocalSearch:
    def __init__(
        self,
        space: Space,
        encoder: FeatureEncoder,
        samples: list[PosteriorSamples],
        scalarisations: Scalarisations,
        rng: np.random.Generator,
    ) -> None:
        self._space, self._encoder, self._rng = space, encoder, rng
        self._samples, self._scalarisations = samples, scalarisations
        self._firsts = np.flatnonzero(encoder.is_change)

    def run(self, starts: Floats, steps: int, max_changes: Floats) -> tuple[Floats, Floats]:
        """Where the searches end, and how much regret they shed.

        A step makes a share of the changes that look good; a rejected step halves that share.
        """
        codes, share, left = starts.copy(), np.ones((len(starts), 1)), max_changes[:, None].copy()
        regret, *shape = self._evaluate(codes)
        at_first = regret.copy()
        for _ in range(steps):
            wanted, gains = self._best_changes(codes, *shape)
            gains[np.isnan(codes)] = 0
            draws = np.where(gains > _MIN_GAIN, self._rng.random(gains.shape), np.inf)
            chosen = (gains > _MIN_GAIN) & (
                draws <= np.maximum(share, draws.min(axis=1, keepdims=True))
            )
            chosen &= np.argsort(np.argsort(-gains * chosen, axis=1), axis=1) < left
            if not chosen.any():
                break
            trial, legal = settle(self._space, np.where(chosen, wanted, codes))
            found, *new_shape = self._evaluate(trial)
            better = legal & (found < regret)
            codes[better], regret[better] = trial[better], found[better]
            for old, new in zip(shape, new_shape, strict=True):
                old[:, better] = new[:, better]
            left[better] -= chosen[better].sum(axis=1, keepdims=True)
            share[~better] /= 2
        return codes, at_first - regret

    def _evaluate(self, codes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The regret; then, by response, the effect with its gradient and curvature."""
        features = self._encoder(codes)
        readings = [sample.at(features) for sample in self._samples]
        effects, gradients, curvatures = map(np.array, zip(*readings, strict=True))
        penalties = self._scalarisations.change_penalty * self._encoder.changes(features)
        regret = self._scalarisations.regret_at(effects) + penalties.sum(axis=1)
        return regret, effects, gradients, curvatures

    def _best_changes(
        self, codes: Floats, effects: Floats, gradients: Floats, curvatures: Floats
    ) -> tuple[Floats, Floats]:
        """By candidate and parameter, the most promising value and what it should gain."""
        encoder, scalarisations = self._encoder, self._scalarisations
        options = encoder.options(self._rng, codes)
        features = encoder(options), encoder(codes)
        offered, held = encoder.blocks(features[0]).mT, encoder.blocks(features[1])
        changes_offered, changes_held = map(encoder.changes, features)

        def along_steps(vectors: Floats) -> Floats:
            """Their product with each change's step, by parameter, option and candidate."""
            return np.asarray(offered @ vectors - (held * vectors).sum(axis=1, keepdims=True))

        squares = (offered**2).sum(axis=2, keepdims=True) - offered @ held - along_steps(held)
        moved = np.array([along_steps(encoder.blocks(each)) for each in gradients])
        moved += curvatures[:, :, self._firsts].mT[:, :, None] / 2 * squares
        after = scalarisations.regret_at(moved + effects[:, None, None])
        losses = after - scalarisations.regret_at(effects)
        departs = changes_offered.T[:, :, None] - changes_held.T[:, None]
        losses += scalarisations.change_penalty.T[:, None] * departs
        return np.take_along_axis(options, losses.argmin(axis=1).T, axis=0), -losses.min(axis=1).T


def perturbed(
    space: Space, encoder: FeatureEncoder, codes: Floats, odds: Floats, rng: np.random.Generator
) -> Floats:
    """Each cell gets a random value with its probability in `odds`, where the result is legal."""
    options = encoder.options(rng, codes)
    values = np.take_along_axis(options, rng.integers(1, len(options), size=codes.shape), axis=0)
    trial, legal = settle(space, np.where(rng.random(codes.shape) < odds, values, codes))
    return np.where(legal[:, None], trial, codes)
