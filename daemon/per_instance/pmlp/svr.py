"""Fitting the performance map."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.svm import SVR

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.problem import MAX_DISTANCE
from paretune.daemon.per_instance.performance_map import PerformanceMap
from paretune.daemon.per_instance.pmlp.data import Task
from paretune.daemon.per_instance.pmlp.posterior import Insight

_CACHE_MB = 100


class Setting(NamedTuple):
    """Hyperparameters. Each gamma scales one part of the squared distance."""

    config_gamma: float
    projection_gamma: float
    feature_gamma: float  # of all features alike, for what the projection misses
    c: float  # in units of the labels' spread, as is epsilon
    epsilon: float
    residual_share: float  # how much of a label's departure from the surrogate is kept


SETTINGS = (
    Setting(0.15, 0.5, 0.0, 3.0, 0.05, 0.25),
    Setting(0.5, 1.0, 0.0, 1.0, 0.05, 0.25),
    Setting(0.5, 1.0, 0.0, 1.0, 0.2, 1.0),
    Setting(0.5, 4.0, 0.0, 3.0, 0.05, 0.5),
    Setting(0.3, 0.5, 0.3, 1.0, 0.1, 0.5),
    Setting(0.5, 0.0, 1.0, 1.0, 0.2, 1.0),
)


def fit(
    task: Task, insight: Insight, setting: Setting, limit: int, rng: np.random.Generator
) -> PerformanceMap:
    """An SVR on at most `limit` runs, and a ridge regression of the instances' levels."""
    features = task.inputs.shape[1]
    projection = np.sqrt(setting.projection_gamma) * insight.projection
    if setting.feature_gamma:
        alike = np.sqrt(setting.feature_gamma / (2 * features)) * np.eye(features)
        projection = np.hstack([projection, alike])
    distances = [setting.config_gamma * table for table in insight.distances]
    distances = [table / max(1, table.max() / MAX_DISTANCE) for table in distances]
    rows = rng.permutation(insight.runs.size)[:limit]
    instances, codes = insight.runs.instances[rows], insight.runs.codes[rows]
    placed = [_embedding(table)[codes[:, at]] for at, table in enumerate(distances)]
    svr = SVR(
        kernel="rbf",
        gamma=1.0,
        C=setting.c,
        epsilon=setting.epsilon,
        tol=0.01,
        cache_size=_CACHE_MB,
    ).fit(
        np.hstack([task.inputs[instances] @ projection, *placed]),
        (insight.smooth + setting.residual_share * insight.residuals)[rows] / insight.unit,
    )
    # Labels that all lie within epsilon leave no support vector.
    support, alphas = (svr.support_, svr.dual_coef_[0]) if len(svr.support_) else ([0], np.zeros(1))
    used, support_points = np.unique(instances[support], return_inverse=True)
    level_weights, level_intercept = _fit_levels(task.inputs[insight.seen], insight.levels)
    return PerformanceMap(
        projection=projection,
        distances=distances,
        points=task.inputs[used] @ projection,
        support_points=support_points,
        support_codes=codes[support],
        alphas=insight.unit * alphas,
        intercept=insight.unit * float(svr.intercept_[0]),
        level_weights=level_weights,
        level_intercept=level_intercept,
    )


def _embedding(distances: Floats) -> Floats:
    """Points with these squared distances, by classical scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    sizes, directions = np.linalg.eigh(-centring @ distances @ centring / 2)
    return np.asarray((directions * np.sqrt(np.maximum(sizes, 0)))[:, 1:])


def _fit_levels(inputs: Floats, levels: Floats) -> tuple[Floats, float]:
    if len(levels) < 3:
        return np.zeros(inputs.shape[1]), float(levels.mean())
    ridge = RidgeCV(alphas=np.geomspace(0.3, 3000, 9)).fit(inputs, levels)
    return ridge.coef_, float(ridge.intercept_)
