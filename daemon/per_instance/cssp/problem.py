"""The configuration space search problem: minimise a sum of Gaussian kernels on a grid."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid

MAX_DISTANCE = 30.0  # between two values, so that dividing by their similarity is safe
_CHANGE_DISTANCE = 0.1  # of one changed parameter, when the nearest configuration is sought


def are_distances(tables: Sequence[Floats], sizes: Sequence[int]) -> bool:
    """Whether tables from a file can serve a kernel on parameters with so many values."""
    return [table.shape for table in tables] == [(size, size) for size in sizes] and all(
        0 <= table.min() <= table.max() <= 2 * MAX_DISTANCE for table in tables
    )


class Kernel:
    """The similarity of a configuration to each anchor: a product with a factor per parameter."""

    def __init__(self, grid: Grid, anchors: Codes, distances: Sequence[Floats]) -> None:
        self._grid, self.anchors = grid, anchors
        self.factors = [np.exp(-table) for table in distances]
        # By one-hot column and anchor. The exponent is linear in a one-hot configuration.
        self.distances = np.vstack(
            [t.take(anchors[:, at], axis=1) for at, t in enumerate(distances)]
        )

    @cached_property
    def for_descent(self) -> tuple[NDArray[np.float32], ...]:
        """The anchors as one-hot rows, the distances, and all factors as one block matrix."""
        grid = self._grid
        blocks = np.zeros((len(grid.owners),) * 2)
        for at, factor in enumerate(self.factors):
            blocks[grid.columns(at), grid.columns(at)] = factor
        parts = grid.one_hot(self.anchors), self.distances, blocks
        return tuple(np.ascontiguousarray(part, np.float32) for part in parts)

    def similarities(self, codes: Codes) -> Floats:
        exponents = -self._grid.one_hot(codes) @ self.distances
        return np.exp(exponents, out=exponents)


class CSSP(NamedTuple):
    grid: Grid
    kernel: Kernel
    weights: Floats  # by anchor
    constant: float

    @classmethod
    def nearest(cls, grid: Grid, codes: Codes) -> "CSSP":
        """Find the legal configuration that differs least from this one."""
        unlike = [_CHANGE_DISTANCE * (1 - np.eye(size)) for size in grid.sizes]
        return cls(grid, Kernel(grid, codes[None], unlike), np.array([-1.0]), 0.0)

    def values(self, codes: Codes) -> Floats:
        return self.kernel.similarities(codes) @ self.weights + self.constant


class Solution(NamedTuple):
    codes: Codes
    value: float
    method: str
    proved: bool = False
    bound: float | None = None


class SolverResult(NamedTuple):
    """What a MINLP solver says, before it is checked."""

    codes: Codes | None = None
    bound: float = -math.inf  # infinite if nothing is legal
