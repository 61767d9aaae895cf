"""Whole functions drawn from a channel's posterior, one for each challenger."""

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.response import Channel

_WAVES = 96


class Surfaces:
    """Draws from the prior, corrected by the data (Matheron's rule).

    Random cosine waves stand in for the prior of the interactions. At an `optimism` of 0 a
    surface is the posterior mean, and at 1 a full draw.
    """

    def __init__(self, channel: Channel, optimism: Floats, rng: np.random.Generator) -> None:
        self._process = process = channel.process
        beliefs, count, width = process.beliefs, len(optimism), process.features.shape[1]
        self._frequencies = rng.standard_normal((width, _WAVES)) / np.sqrt(beliefs.reach)
        self._phases = rng.uniform(0, 2 * np.pi, _WAVES)
        self._height = np.sqrt(2 * beliefs.interaction / _WAVES)
        basis = np.hstack([process.features, self._height * np.cos(self._angles(process.features))])

        # The first two loadings are the part common to all instances and its drift with hardness.
        draws = rng.standard_normal((2, count, width + _WAVES)) * optimism[:, None]
        noise = np.sqrt(process.run_noise + process.row_noise + process.vagueness)
        imagined = rng.standard_normal((count, len(basis))) * noise * optimism[:, None]
        common, drift = draws @ basis.T
        drift -= (mean_drift := drift.mean(axis=1, keepdims=True))
        imagined += common * process.loadings[:, 0] + drift * process.loadings[:, 1]
        self._weights = channel.aimed(process.weights - imagined @ process.precision)
        self._offset = channel.offset - channel.target[1] * mean_drift[:, 0]
        prior = np.tensordot(channel.target[:2], draws, 1)
        self._amplitudes = self._height * prior[:, width:]
        self._slopes = prior[:, :width] + self._weights @ process.features
        self._slopes += process.harm * process.embedding.departure

    def _angles(self, scaled: Floats) -> NDArray[np.float32]:
        """In single precision, in which NumPy's cosine is vectorised."""
        return np.asarray(scaled @ self._frequencies + self._phases, np.float32)

    def at(self, features: Floats) -> tuple[Floats, Floats, Floats]:
        """Each surface's effect, gradient and curvature at its own row of `features`."""
        process = self._process
        scaled, reach = features * process.scales, process.beliefs.reach
        angles = self._angles(scaled)
        pulls = self._weights * process.interactions_with(scaled)
        bumps = pulls.sum(axis=1, keepdims=True)
        bent = bumps + (self._amplitudes * np.cos(angles)).sum(axis=1, keepdims=True)
        gradient = self._slopes + (pulls @ process.features - bumps * scaled) / reach
        gradient -= (self._amplitudes * np.sin(angles)) @ self._frequencies.T
        effect = (self._slopes * scaled).sum(axis=1) + bent[:, 0] + self._offset
        return effect, gradient * process.scales, -bent / reach * process.scales**2
