"""Thompson sampling: whole functions drawn from a response's posterior, one for each candidate."""

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.settings import FOURIER_FEATURES
from paretune.daemon.search.guided.surrogate.response import Response


class PosteriorSamples:
    """Draws from the prior, corrected by the data (Matheron's rule).

    Random Fourier features approximate the prior of the interactions. At a `thompson_scale` of 0
    a sample is the posterior mean, and at 1 a full draw.
    """

    def __init__(
        self, response: Response, thompson_scale: Floats, rng: np.random.Generator
    ) -> None:
        self._gp = gp = response.gp
        hyper, count, width = gp.hyper, len(thompson_scale), gp.features.shape[1]
        frequencies = rng.standard_normal((width, FOURIER_FEATURES))
        self._frequencies = frequencies / np.sqrt(hyper.length_scale)
        self._phases = rng.uniform(0, 2 * np.pi, FOURIER_FEATURES)
        self._height = np.sqrt(2 * hyper.interaction / FOURIER_FEATURES)
        basis = np.hstack([gp.features, self._height * np.cos(self._angles(gp.features))])

        # The first two loadings are the part common to all instances and its hardness slope.
        draws = rng.standard_normal((2, count, width + FOURIER_FEATURES)) * thompson_scale[:, None]
        noise = np.sqrt(gp.run_noise + gp.row_noise + gp.site_variance)
        simulated = rng.standard_normal((count, len(basis))) * noise * thompson_scale[:, None]
        common, hardness_slope = draws @ basis.T
        hardness_slope -= (mean_slope := hardness_slope.mean(axis=1, keepdims=True))
        simulated += common * gp.loadings[:, 0] + hardness_slope * gp.loadings[:, 1]
        shape = count, len(gp.trend_variances)
        trends = rng.standard_normal(shape) * np.sqrt(gp.trend_variances) * thompson_scale[:, None]
        simulated += trends @ gp.trends.T
        self._weights = response.effect_weights(gp.weights - simulated @ gp.precision)
        self._offset = response.offset - response.target[1] * mean_slope[:, 0]
        prior = np.tensordot(response.target[:2], draws, 1)
        self._amplitudes = self._height * prior[:, width:]
        self._slopes = prior[:, :width] + self._weights @ gp.features
        residual = simulated @ gp.precision @ gp.trends * gp.trend_variances
        self._slopes += gp.trend_slopes + (trends - residual) @ gp.trend_basis.T

    def _angles(self, scaled: Floats) -> NDArray[np.float32]:
        """In single precision, in which NumPy's cosine is vectorised."""
        return np.asarray(scaled @ self._frequencies + self._phases, np.float32)

    def at(self, features: Floats) -> tuple[Floats, Floats, Floats]:
        """Each sample's effect, gradient and curvature at its own row of `features`."""
        gp = self._gp
        scaled, length_scale = features * gp.scales, gp.hyper.length_scale
        angles = self._angles(scaled)
        weighted = self._weights * gp.interactions_with(scaled)
        by_data = weighted.sum(axis=1, keepdims=True)
        nonlinear = by_data + (self._amplitudes * np.cos(angles)).sum(axis=1, keepdims=True)
        gradient = self._slopes + (weighted @ gp.features - by_data * scaled) / length_scale
        gradient -= (self._amplitudes * np.sin(angles)) @ self._frequencies.T
        effect = (self._slopes * scaled).sum(axis=1) + nonlinear[:, 0] + self._offset
        return effect, gradient * gp.scales, -nonlinear / length_scale * gp.scales**2
