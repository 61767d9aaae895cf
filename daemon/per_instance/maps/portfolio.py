"""The map that `learn` fits by default: features give each member of a portfolio its label.

Between the members, a Gaussian kernel interpolates. Far from them the label rises above the worst
of theirs, so that pins and constraints lead to a configuration near a good member.
"""

import numpy as np
from msgspec import Struct

from paretune.daemon.arrays import Floats, Indices, are_indices
from paretune.daemon.per_instance.cssp.problem import CSSP, Kernel, are_distances
from paretune.daemon.per_instance.grid import Codes, Grid

MOST_MEMBERS = 32
DECIMALS = 4  # of inputs, which keeps model files small


class PortfolioMap(Struct, frozen=True, eq=False):
    """The members' labels are their `means` plus a kernel ridge regression.

    Its kernel is Laplacian, on the ranks that some inputs have among the training instances.
    """

    members: Codes
    distances: list[Floats]  # between the values of each parameter
    margin: float  # by which an untried configuration is taken to be worse than the worst member
    features: Indices  # those inputs
    relevance: Floats  # their weights in the distance
    points: Floats  # by training instance and feature
    alphas: Floats  # by training instance and member
    means: Floats

    def predictor(self, grid: Grid) -> "PortfolioPredictor":
        return PortfolioPredictor(self, grid)

    def is_consistent(self, sizes: list[int], inputs: int) -> bool:
        members, instances, features = len(self.members), len(self.points), len(self.features)
        shapes = [
            (self.members, (members, len(sizes))),
            (self.features, (features,)),
            (self.relevance, (features,)),
            (self.points, (instances, features)),
            (self.alphas, (instances, members)),
            (self.means, (members,)),
        ]
        return (
            all(array.shape == shape for array, shape in shapes)
            and are_indices(self.members, sizes)
            and are_indices(self.features, inputs)
            and are_distances(self.distances, sizes)
            and bool((self.relevance >= 0).all())
        )


class Ranks:
    """Where inputs stand among those of the training instances, from 0 to 1."""

    def __init__(self, points: Floats) -> None:
        self._columns = np.ascontiguousarray(np.sort(points.T))

    def of(self, inputs: Floats) -> Floats:
        doubled = [
            column.searchsorted(values, "left") + column.searchsorted(values, "right")
            for column, values in zip(self._columns, inputs.T, strict=True)
        ]
        return np.asarray(np.transpose(doubled) / (2 * self._columns.shape[1]))


class PortfolioPredictor:
    def __init__(self, fitted: PortfolioMap, grid: Grid) -> None:
        self._map, self._grid = fitted, grid
        self._kernel = Kernel(grid, fitted.members, fitted.distances)
        self._interpolation = np.linalg.pinv(self._kernel.similarities(fitted.members))
        self._ranks = Ranks(fitted.points)
        self._known = self._ranks.of(fitted.points)

    def problem(self, inputs: Floats, grid: Grid | None = None) -> CSSP:
        """The search for one instance's configuration, on the map's grid or a restriction of it."""
        fitted = self._map
        gaps = self._known - self._ranks.of(inputs[None, fitted.features].round(DECIMALS))
        labels = fitted.means + np.exp(-(np.abs(gaps, out=gaps) @ fitted.relevance)) @ fitted.alphas
        ceiling = float(labels.max()) + fitted.margin
        weights = self._interpolation @ (labels - ceiling)
        return CSSP(grid or self._grid, self._kernel, weights, ceiling)
