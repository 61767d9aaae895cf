"""The performance map as data, and its predictions."""

import numpy as np
from msgspec import Struct

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.problem import CSSP, Kernel
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.scaling import squared_distances


class PerformanceMap(Struct, frozen=True, eq=False):
    """A label is the instance's level, which is linear in its inputs, plus a Gaussian SVR.

    The SVR sees a linear map of the inputs and one of the one-hot configuration, with the kernel's
    gamma folded into both.
    """

    projection: Floats  # from scaled features to a point
    distances: list[Floats]  # squared, between the values of each parameter
    points: Floats  # of training instances
    support_points: Codes  # each support vector's row of `points`
    support_codes: Codes
    alphas: Floats
    intercept: float
    level_weights: Floats
    level_intercept: float


class Predictor:
    def __init__(self, fitted: PerformanceMap, grid: Grid) -> None:
        self._map, self._grid = fitted, grid
        # Support vectors that share a configuration become one term.
        anchors, terms = np.unique(fitted.support_codes, axis=0, return_inverse=True)
        self._terms, self._kernel = terms.ravel(), Kernel(grid, anchors, fitted.distances)

    def labels(self, inputs: Floats, codes: Codes) -> Floats:
        """The prediction for each row's instance and configuration."""
        similar = self._kernel.similarities(codes)[:, self._terms]
        sums: Floats = np.einsum("ij,ij->i", self._weights(inputs), similar)
        return sums + self._constants(inputs)

    def problem(self, inputs: Floats, grid: Grid | None = None) -> CSSP:
        """The search for one instance's configuration, on the map's grid or a restriction of it."""
        weights = np.bincount(self._terms, self._weights(inputs[None])[0]).astype(float)
        return CSSP(grid or self._grid, self._kernel, weights, float(self._constants(inputs)))

    def _weights(self, inputs: Floats) -> Floats:
        fitted = self._map
        near = np.exp(-squared_distances(inputs @ fitted.projection, fitted.points))
        return near[:, fitted.support_points] * fitted.alphas

    def _constants(self, inputs: Floats) -> Floats:
        return inputs @ self._map.level_weights + self._map.level_intercept + self._map.intercept
