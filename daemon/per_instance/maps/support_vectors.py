"""The paper's map, a support vector regression. Models of the first format are of this kind."""

import numpy as np
from msgspec import Struct

from paretune.daemon.arrays import Floats, are_indices
from paretune.daemon.per_instance.cssp.problem import CSSP, Kernel, are_distances
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.scaling import squared_distances


class SupportVectorMap(Struct, frozen=True, eq=False):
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

    def predictor(self, grid: Grid) -> "SupportVectorPredictor":
        return SupportVectorPredictor(self, grid)

    def is_consistent(self, sizes: list[int], inputs: int) -> bool:
        supports = len(self.alphas)
        shapes = [
            (self.projection, (inputs, self.points.shape[-1])),
            (self.points, (len(self.points), self.projection.shape[-1])),
            (self.level_weights, (inputs,)),
            (self.alphas, (supports,)),
            (self.support_points, (supports,)),
            (self.support_codes, (supports, len(sizes))),
        ]
        return (
            all(array.shape == shape for array, shape in shapes)
            and are_indices(self.support_codes, sizes)
            and are_indices(self.support_points, len(self.points))
            and are_distances(self.distances, sizes)
        )


class SupportVectorPredictor:
    def __init__(self, fitted: SupportVectorMap, grid: Grid) -> None:
        self._map, self._grid = fitted, grid
        # Support vectors that share a configuration become one term.
        anchors, terms = np.unique(fitted.support_codes, axis=0, return_inverse=True)
        self._terms, self._kernel = terms.ravel(), Kernel(grid, anchors, fitted.distances)

    def problem(self, inputs: Floats, grid: Grid | None = None) -> CSSP:
        """The search for one instance's configuration, on the map's grid or a restriction of it."""
        fitted = self._map
        [near] = np.exp(-squared_distances(inputs[None] @ fitted.projection, fitted.points))
        weights = np.bincount(self._terms, near[fitted.support_points] * fitted.alphas)
        constant = inputs @ fitted.level_weights + fitted.level_intercept + fitted.intercept
        return CSSP(grid or self._grid, self._kernel, weights.astype(float), float(constant))
