"""Fitting the performance map by support vector regression."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.svm import SVR

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.problem import MAX_DISTANCE
from paretune.daemon.per_instance.performance_map import PerformanceMap
from paretune.daemon.per_instance.pmlp.data import TrainingData
from paretune.daemon.per_instance.pmlp.posterior import Posterior

_CACHE_MB = 100
_SVR_TOLERANCE = 0.01
_RIDGE_PENALTIES = np.geomspace(0.3, 3000, 9)
_LEAST_RIDGE_INSTANCES = 3


class SVRSettings(NamedTuple):
    """Hyperparameters. Each gamma scales one part of the squared distance."""

    config_gamma: float
    projection_gamma: float
    feature_gamma: float  # of all features alike, for what the projection misses
    c: float  # in units of the labels' spread, as is epsilon
    epsilon: float
    residual_share: float  # how much of a label's departure from the surrogate is kept


SETTINGS = (
    SVRSettings(0.15, 0.5, 0.0, 3.0, 0.05, 0.25),
    SVRSettings(0.5, 1.0, 0.0, 1.0, 0.05, 0.25),
    SVRSettings(0.5, 1.0, 0.0, 1.0, 0.2, 1.0),
    SVRSettings(0.5, 4.0, 0.0, 3.0, 0.05, 0.5),
    SVRSettings(0.3, 0.5, 0.3, 1.0, 0.1, 0.5),
    SVRSettings(0.5, 0.0, 1.0, 1.0, 0.2, 1.0),
)


def fit(
    data: TrainingData,
    posterior: Posterior,
    setting: SVRSettings,
    limit: int,
    rng: np.random.Generator,
) -> PerformanceMap:
    """An SVR on at most `limit` runs, and a ridge regression of the instances' levels."""
    features = data.inputs.shape[1]
    projection = np.sqrt(setting.projection_gamma) * posterior.projection
    if setting.feature_gamma:
        alike = np.sqrt(setting.feature_gamma / (2 * features)) * np.eye(features)
        projection = np.hstack([projection, alike])
    distances = [setting.config_gamma * table for table in posterior.distances]
    distances = [table / max(1, table.max() / MAX_DISTANCE) for table in distances]
    rows = rng.permutation(posterior.runs.size)[:limit]
    instances, codes = posterior.runs.instances[rows], posterior.runs.codes[rows]
    placed = [_embedding(table)[codes[:, at]] for at, table in enumerate(distances)]
    svr = SVR(
        kernel="rbf",
        gamma=1.0,
        C=setting.c,
        epsilon=setting.epsilon,
        tol=_SVR_TOLERANCE,
        cache_size=_CACHE_MB,
    ).fit(
        np.hstack([data.inputs[instances] @ projection, *placed]),
        (posterior.smooth + setting.residual_share * posterior.residuals)[rows] / posterior.unit,
    )
    # Labels that all lie within epsilon leave no support vector.
    support, alphas = (svr.support_, svr.dual_coef_[0]) if len(svr.support_) else ([0], np.zeros(1))
    used, support_points = np.unique(instances[support], return_inverse=True)
    level_weights, level_intercept = _fit_levels(data.inputs[posterior.seen], posterior.levels)
    return PerformanceMap(
        projection=projection,
        distances=distances,
        points=data.inputs[used] @ projection,
        support_points=support_points,
        support_codes=codes[support],
        alphas=posterior.unit * alphas,
        intercept=posterior.unit * float(svr.intercept_[0]),
        level_weights=level_weights,
        level_intercept=level_intercept,
    )


def _embedding(distances: Floats) -> Floats:
    """Points with these squared distances, by classical scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    sizes, directions = np.linalg.eigh(-centring @ distances @ centring / 2)
    return np.asarray((directions * np.sqrt(np.maximum(sizes, 0)))[:, 1:])


def _fit_levels(inputs: Floats, levels: Floats) -> tuple[Floats, float]:
    if len(levels) < _LEAST_RIDGE_INSTANCES:
        return np.zeros(inputs.shape[1]), float(levels.mean())
    ridge = RidgeCV(alphas=_RIDGE_PENALTIES).fit(inputs, levels)
    return ridge.coef_, float(ridge.intercept_)
