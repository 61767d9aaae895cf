"""Features on one scale, and how to tell an instance that is unlike all training instances."""

import numpy as np
from msgspec import Struct

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes

_SKEWED = 1.5  # from this skewness on, a log scale is tried
_KNEE_QUANTILE = 0.1  # of a feature's sizes
_CONSTANT_SPREAD = 0.25  # of its size, for a feature that never varied
_MOST_MISSING = 0.5  # of a feature's values, and of an instance's usual features
_SOFT_LIMIT = 4.0  # standard deviations
_LARGEST = 1e100  # so that squares stay finite
_LANDMARKS = 1000
# An instance is unfamiliar at a multiple of the distance of landmarks to their nearest neighbours.
_NEIGHBOUR_QUANTILE, _REACH_FACTOR, _LEAST_REACH = 0.95, 2, 3.0


class Scaling(Struct, frozen=True, eq=False):
    """A feature with a long tail is taken on a log scale, from its `knee` on; 0 means none."""

    knees: Floats
    centres: Floats
    spreads: Floats
    gappy: Codes  # features that are missing at times, which is itself a feature
    usual: Codes  # features that most training instances have
    landmarks: Floats  # standard scores of training instances
    reach: float  # from the nearest landmark, beyond which an instance is unfamiliar

    def scores(self, features: Floats) -> Floats:
        """Standard scores. A missing value is the mean."""
        return np.nan_to_num((_compressed(features, self.knees) - self.centres) / self.spreads)

    def __call__(self, features: Floats) -> Floats:
        """Bounded inputs for a model, by instance."""
        bounded = _SOFT_LIMIT * np.tanh(self.scores(features) / _SOFT_LIMIT)
        return np.hstack([bounded, np.isnan(features[:, self.gappy.astype(np.intp)])])

    def why_unfamiliar(self, features: Floats) -> str:
        """Why a model cannot be trusted on one instance, if it cannot."""
        missing = np.isnan(features)
        if missing.all() or missing[self.usual.astype(np.intp)].sum() > _MOST_MISSING * len(
            self.usual
        ):
            return "most of its features are missing"
        gaps = self.landmarks - np.clip(self.scores(features[None]), -_LARGEST, _LARGEST)
        if np.einsum("ij,ij->i", gaps, gaps).min() > self.reach**2:
            return "it lies far outside the training instances"
        return ""


def fit_scaling(features: Floats) -> Scaling:
    known = [np.clip(column[~np.isnan(column)], -_LARGEST, _LARGEST) for column in features.T]
    known = [column if len(column) else np.zeros(1) for column in known]
    knees = np.array([_knee(column) for column in known])
    columns = [_compressed(column, knee) for column, knee in zip(known, knees, strict=True)]
    centres = np.array([column.mean() for column in columns])
    # A constant tells a model nothing, but another value of it marks an unfamiliar instance.
    spreads = np.array(
        [_spread(column) or max(abs(column[0]), 1) * _CONSTANT_SPREAD for column in columns]
    )
    missing = np.isnan(features)
    spreads[missing.all(axis=0)] = _LARGEST**2  # never known, so any value scores next to nothing
    usual = np.flatnonzero(missing.mean(axis=0) < _MOST_MISSING)
    gappy = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    sample = np.random.default_rng(0).permutation(len(features))[:_LANDMARKS]
    landmarks = Scaling(knees, centres, spreads, gappy, usual, features, 0).scores(features[sample])
    squared = squared_distances(landmarks, landmarks)
    np.fill_diagonal(squared, np.inf)
    gap = np.sqrt(np.quantile(squared.min(axis=1), _NEIGHBOUR_QUANTILE, method="lower"))
    reach = float(np.clip(_REACH_FACTOR * gap, _LEAST_REACH, _LARGEST))
    return Scaling(knees, centres, spreads, gappy, usual, landmarks.round(2), reach)


def squared_distances(left: Floats, right: Floats) -> Floats:
    squares = np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * left @ right.T, 0.0))


def _spread(column: Floats) -> float:
    """Zero if the values differ by rounding only."""
    spread = float(column.std())
    return spread if spread > 1e-12 * np.abs(column).max() else 0.0


def _skew(column: Floats) -> float:
    return float(abs(np.mean(((column - column.mean()) / (_spread(column) or np.inf)) ** 3)))


def _knee(column: Floats) -> float:
    if _skew(column) < _SKEWED:
        return 0.0
    knee = max(float(np.quantile(np.abs(column[column != 0]), _KNEE_QUANTILE)), 1 / _LARGEST)
    return knee if _skew(np.arcsinh(column / knee)) < _skew(column) else 0.0


def _compressed(features: Floats, knees: Floats) -> Floats:
    features = np.clip(features, -_LARGEST, _LARGEST)
    return np.where(knees > 0, np.arcsinh(features / np.where(knees > 0, knees, 1)), features)
