"""The paper's map: a support vector regression with one Gaussian kernel on features and values."""

from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVR

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.per_instance.maps.support_vectors import SupportVectorMap
from paretune.daemon.per_instance.pmlp.data import LabelledRuns, TrainingData

_MOST_RUNS, _INNER_RUNS, _INNER_FOLDS = 5000, 1500, 3
_CACHE_MB = 100
_TOLERANCE = 0.01


class SVRSettings(NamedTuple):
    gamma: float  # times the mean squared distance between two runs
    c: float  # in standard deviations of the labels, as is epsilon
    epsilon: float


_SETTINGS = [SVRSettings(*each) for each in product((1.0, 0.25, 4.0), (1.0, 10.0), (0.1, 0.4))]


def fit_svr(
    data: TrainingData, rng: np.random.Generator
) -> tuple[SupportVectorMap, dict[str, float]]:
    """With the hyperparameters of the least squared error on held-out instances."""
    runs = data.runs.where(~data.runs.capped)
    runs = runs.where(rng.permutation(runs.size)[:_MOST_RUNS])
    points = np.hstack([data.inputs[runs.instances], data.grid.one_hot(runs.codes)])
    mean, spread = runs.high.mean(), runs.high.std() or 1.0
    usual_distance = max(2 * points.var(axis=0).sum(), 1.0)
    labels, folds = (runs.high - mean) / spread, data.folds(_INNER_FOLDS)[runs.instances]

    def unfitted(settings: SVRSettings) -> SVR:
        gamma, c, epsilon = settings
        options = {"tol": _TOLERANCE, "cache_size": _CACHE_MB}
        return SVR(gamma=gamma / usual_distance, C=c, epsilon=epsilon, **options)

    sample = points[:_INNER_RUNS], labels[:_INNER_RUNS], folds[:_INNER_RUNS]
    settings = min(_SETTINGS, key=lambda each: _held_out_error(unfitted(each), *sample))
    svr = unfitted(settings).fit(points, labels)
    return _as_map(data, runs, svr, float(mean), float(spread)), settings._asdict()


def _held_out_error(svr: SVR, points: Floats, labels: Floats, folds: Indices) -> float:
    if not np.ptp(folds):
        return 0.0
    predicted = cross_val_predict(svr, points, labels, cv=PredefinedSplit(folds))
    return float(np.mean((predicted - labels) ** 2))


def _as_map(
    data: TrainingData, runs: LabelledRuns, svr: SVR, mean: float, spread: float
) -> SupportVectorMap:
    # Labels that all lie within epsilon leave no support vector.
    support, alphas = (svr.support_, svr.dual_coef_[0]) if len(svr.support_) else ([0], np.zeros(1))
    used, support_points = np.unique(runs.instances[support], return_inverse=True)
    projection = np.sqrt(svr.gamma) * np.eye(data.inputs.shape[1])
    return SupportVectorMap(
        projection=projection,
        distances=[2 * svr.gamma * (1 - np.eye(size)) for size in data.grid.sizes],
        points=data.inputs[used] @ projection,
        support_points=support_points,
        support_codes=runs.codes[support],
        alphas=spread * alphas,
        intercept=mean + spread * float(svr.intercept_[0]),
        level_weights=np.zeros(len(projection)),
        level_intercept=0.0,
    )
