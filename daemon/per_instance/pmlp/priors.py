"""What the surrogate believes before any run, and how its variances follow the effects."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.pmlp.draw import Draw

_SMOOTH_SHARE, _SMOOTH_RANGE = 0.85, 0.35
_FREEDOM = 2.0  # few, so that some parameters may matter far more than others
_LEAST_VARIANCE = 1e-5
TASTE_SHARE = 0.3
DEFAULT_EDGE = 0.5  # standard deviations by which a default value is expected to be better


def first_draw(grid: Grid, inputs: Floats, rng: np.random.Generator) -> Draw:
    width, parameters, features = len(grid.owners), len(grid.sizes), inputs.shape[1]
    rank = 4 if width <= 150 else 3 if width <= 400 else 1
    mapping = rng.normal(size=(features, rank)) / np.sqrt(features)
    return Draw(
        main=np.zeros(width),
        tastes=np.zeros((width, rank)),
        pairs={},
        mapping=mapping,
        traits=inputs @ mapping,
        main_variances=np.full(parameters, 1 / parameters),
        taste_variances=np.full(parameters, TASTE_SHARE / parameters),
        pair_variances={},
        input_variances=np.full(features, 1 / features),
        own_variance=0.3,
        noise_variance=0.5,
    )


def value_precision(grid: Grid) -> Floats:
    """The inverse correlation of one-hot columns: neighbouring ordered values act alike."""
    blocks = []
    for parameter, size in zip(grid.spec.parameters, grid.sizes, strict=True):
        correlation = np.eye(size)
        if parameter.kind != "categorical":
            steps = np.linspace(0, 1 / _SMOOTH_RANGE, size)
            smooth = np.exp(-np.square(steps[:, None] - steps) / 2)
            correlation += _SMOOTH_SHARE * (smooth - correlation)
        blocks.append(np.linalg.inv(correlation))
    return np.asarray(block_diag(*blocks))


def draw_variances(
    squares: ArrayLike, counts: ArrayLike, usual: float, rng: np.random.Generator
) -> Floats:
    """The variance of each group of `counts` effects, from their sum of squares."""
    drawn = np.add(_FREEDOM * usual, squares) / rng.chisquare(np.add(_FREEDOM, counts))
    return np.asarray(np.maximum(drawn, _LEAST_VARIANCE))


def draw_usual(variances: Floats, expected: float, rng: np.random.Generator) -> float:
    """The scale that the groups' variances share."""
    rate = _FREEDOM / 2 * np.sum(1 / variances) + 1 / expected
    return float(rng.gamma(_FREEDOM * len(variances) / 2 + 1) / rate)
