"""Standard test functions, and small scikit-learn models on its bundled data. All are minimised."""

from collections.abc import Callable
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.linear_model import ElasticNet
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier


class Problem(NamedTuple):
    """`space` has tables as `paretune.tune` takes them. `when` is (parent, values)."""

    function: Callable
    space: dict
    reference: tuple = ()  # of the hypervolume, with two objectives

    @property
    def objectives(self):
        return ["first", "second"] if self.reference else ["value"]

    def start(self, seed):
        """A random default, as the middle of a test function's box is often its optimum."""
        rng = Random(seed)
        return {name: _draw(table, rng) for name, table in self.space.items()}


def _draw(table, rng):
    if "values" in table:
        return rng.choice(table["values"])
    low, high = table["range"]
    if isinstance(low, int):
        return rng.randint(low, high)
    share = rng.random()
    value = low * (high / low) ** share if table.get("log") else low + share * (high - low)
    return float(f"{value:.4g}")


def box(*bounds):
    return {f"x{at}": {"range": each} for at, each in enumerate(bounds)}


def on_vector(function):
    return lambda config: function(np.array([config[name] for name in sorted(config)], float))


@on_vector
def branin(x):
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10


_HARTMANN_A = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_P = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


@on_vector
def hartmann(x):
    return -np.dot([1, 1.2, 3, 3.2], np.exp(-(_HARTMANN_A * (x - _HARTMANN_P) ** 2).sum(axis=1)))


@on_vector
def rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2).sum()


@on_vector
def ackley(x):
    bowl, ripple = -0.2 * np.sqrt((x**2).mean()), np.cos(2 * np.pi * x).mean()
    return 20 + np.e - 20 * np.exp(bowl) - np.exp(ripple)


@on_vector
def styblinski_tang(x):
    return (x**4 - 16 * x**2 + 5 * x).sum() / 2


@on_vector
def rastrigin(x):
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum()


@on_vector
def gear_train(x):
    """Sandgren's problem: the numbers of teeth for a ratio of 1 to 6.931."""
    return (1 / 6.931 - x[0] * x[1] / (x[2] * x[3])) ** 2


@on_vector
def zdt1(x):
    g = 1 + 9 * x[1:].mean()
    return x[0], g * (1 - np.sqrt(x[0] / g))


@on_vector
def dtlz2(x):
    radius, angle = 1 + ((x[1:] - 0.5) ** 2).sum(), x[0] * np.pi / 2
    return radius * np.cos(angle), radius * np.sin(angle)


@on_vector
def kursawe(x):
    first = -10 * np.exp(-0.2 * np.hypot(x[:-1], x[1:])).sum()
    return first, (np.abs(x) ** 0.8 + 5 * np.sin(x**3)).sum()


@cache
def _halves(name):
    """Even rows train, and odd ones test."""
    features, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    features, labels = scale(features), scale(labels) if name == "diabetes" else labels
    return (features[::2], labels[::2]), (features[1::2], labels[1::2])


def _error(model, data):
    train, test = _halves(data)
    return 1 - model.fit(*train).score(*test)


def svr(config):
    return _error(SVR(**config, max_iter=5000), "diabetes")


def neighbours(config):
    return _error(KNeighborsRegressor(**config, algorithm="brute"), "diabetes")


def tree(config):
    model = DecisionTreeClassifier(**config, random_state=0)
    return _error(model, "digits"), model.tree_.node_count


def elastic_net(config):
    model = ElasticNet(**config)
    return _error(model, "diabetes"), np.abs(model.coef_).sum()


def _log(low, high):
    return {"range": (low, high), "log": True}


PROBLEMS = {
    "branin": Problem(branin, box((-5.0, 10.0), (0.0, 15.0))),
    "hartmann": Problem(hartmann, box(*[(0.0, 1.0)] * 6)),
    "rosenbrock": Problem(rosenbrock, box(*[(-5.0, 10.0)] * 4)),
    "ackley": Problem(ackley, box(*[(-15.0, 30.0)] * 5)),
    "styblinski_tang": Problem(styblinski_tang, box(*[(-5.0, 5.0)] * 8)),
    "gear_train": Problem(gear_train, box(*[(12, 60)] * 4)),
    "rastrigin_mixed": Problem(rastrigin, box(*[(-5, 5)] * 3, *[(-5.12, 5.12)] * 3)),
    "svr": Problem(
        svr,
        {
            "kernel": {"values": ["rbf", "poly", "sigmoid"]},
            "C": _log(1e-3, 1e2),
            "gamma": _log(1e-4, 1.0),
            "epsilon": {"range": (0.0, 1.0)},
            "degree": {"range": (1, 4), "when": ("kernel", ["poly"])},
            "coef0": {"range": (-1.0, 1.0), "when": ("kernel", ["poly", "sigmoid"])},
        },
    ),
    "neighbours": Problem(
        neighbours,
        {
            "n_neighbors": {"range": (1, 100)},
            "weights": {"values": ["uniform", "distance"]},
            "metric": {"values": ["euclidean", "manhattan", "chebyshev", "cosine"]},
        },
    ),
    "zdt1": Problem(zdt1, box(*[(0.0, 1.0)] * 6), (1.1, 5.0)),
    "dtlz2": Problem(dtlz2, box(*[(0.0, 1.0)] * 6), (1.5, 1.5)),
    "kursawe": Problem(kursawe, box(*[(-5.0, 5.0)] * 3), (-10.0, 10.0)),
    "tree": Problem(
        tree,
        {
            "criterion": {"values": ["gini", "entropy"]},
            "splitter": {"values": ["best", "random"]},
            "max_depth": {"range": (1, 14)},
            "min_samples_leaf": {"range": (1, 40)},
            "max_features": {"range": (0.05, 0.5)},
            "min_impurity_decrease": _log(1e-4, 1e-1),
        },
        (0.9, 300),
    ),
    "elastic_net": Problem(
        elastic_net,
        {
            "alpha": _log(1e-3, 1e1),
            "l1_ratio": {"range": (0.01, 1.0)},
            "positive": {"values": [False, True]},
        },
        (1.1, 2.0),
    ),
}
