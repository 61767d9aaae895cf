"""Kernel ridge regression from features to the columns of a table."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.ensemble import ExtraTreesRegressor

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.per_instance.maps.portfolio import DECIMALS, Ranks

_TREES = 60
_LEAF_SIZE, _LEAST_LEAVES = 4, 16  # leaves are smaller where instances are too few for so many
_SPLIT_SHARE, _MOST_SPLIT_FEATURES = 1 / 3, 50  # of the features, that are tried at each split
_MOST_FEATURES = 100
_LEAST_RANK_SPREAD = 0.05  # so that a feature that is nearly constant does not decide alone
_COMMON_PENALTY = 0.4
_OWN_PENALTIES = np.geomspace(0.1, 30, 11)


class RidgeFit(NamedTuple):
    means: Floats
    alphas: Floats
    left_out: Floats  # what each instance's labels would be predicted to be without it


class KernelRidge:
    """The kernel weighs each feature by its importance to extra trees on `contrasts`."""

    def __init__(self, inputs: Floats, contrasts: Floats, rng: np.random.Generator) -> None:
        inputs = inputs.round(DECIMALS)
        ranks = Ranks(inputs).of(inputs)
        forest = ExtraTreesRegressor(
            _TREES,
            max_features=int(np.clip(_SPLIT_SHARE * inputs.shape[1], 1, _MOST_SPLIT_FEATURES)),
            min_samples_leaf=int(np.clip(len(inputs) // _LEAST_LEAVES, 1, _LEAF_SIZE)),
            random_state=rng.integers(2**31),
        )
        targets = contrasts if contrasts.shape[1] > 1 else contrasts.ravel()
        importances = forest.fit(ranks, targets).feature_importances_
        self.features: Indices = np.argsort(-importances)[:_MOST_FEATURES]
        self.points = inputs[:, self.features]
        weights = (importances / (ranks.std(axis=0) + _LEAST_RANK_SPREAD))[self.features]
        distances = squareform(pdist(ranks[:, self.features] * weights, "cityblock"))
        usual = distances.mean() or 1.0
        self.relevance: Floats = weights / usual
        sizes, self._basis = np.linalg.eigh(np.exp(-distances / usual))
        self._sizes = np.maximum(sizes, 0)[:, None]

    def fit(self, labels: Floats, *, adaptive: bool) -> RidgeFit:
        """If `adaptive`, each principal component of the labels gets its likeliest penalty.

        That drops the differences between columns that are mere noise, and keeps the sharp ones.
        """
        means = labels.mean(axis=0)
        directions = np.linalg.svd(labels - means, full_matrices=False).Vh
        spectra = self._basis.T @ (labels - means) @ directions.T
        penalties = self._likeliest(spectra) if adaptive else np.array([_COMMON_PENALTY])
        inverses = 1 / (self._sizes + penalties)
        alphas = self._basis @ (spectra * inverses)
        misses = alphas / (self._basis**2 @ inverses)
        return RidgeFit(means, alphas @ directions, labels - misses @ directions)

    def _likeliest(self, spectra: Floats) -> Floats:
        """By the marginal likelihood of a Gaussian process, whose scale is profiled out."""
        variances = self._sizes + _OWN_PENALTIES
        scales = (1 / variances).T @ spectra**2 + np.finfo(float).tiny
        surprise = np.log(scales) + np.log(variances).mean(axis=0)[:, None]
        return np.asarray(_OWN_PENALTIES[surprise.argmin(axis=0)])
