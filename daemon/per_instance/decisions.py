"""What a model chooses for known instances, and simple rules that come near its choices.

It imports scikit-learn, so only compute workers load it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.tree import DecisionTreeClassifier

from paretune.daemon.analysis.report.data import Bounds, Chosen, Decisions, Rule
from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.per_instance.cssp.local_search import solve_quickly
from paretune.daemon.per_instance.maps.portfolio import Ranks
from paretune.daemon.per_instance.model import LearnedModel

_MOST_INSTANCES = 500
_TREES, _SPLIT_SHARE = 100, 1 / 3
_MOST_RULES, _LEAST_RULE_INSTANCES = 8, 2
_LARGEST = 1e30  # trees work in single precision


def decisions_of(model: LearnedModel, features: Floats, names: Sequence[str]) -> Decisions:
    """`features` and `names` are by instance. The choices are the model's own, trusted or not."""
    rows = np.sort(np.random.default_rng(0).permutation(len(names))[:_MOST_INSTANCES])
    grid = model.grid()
    predictor, features = model.performance.predictor(grid), features[rows]
    found = [solve_quickly(predictor.problem(inputs)) for inputs in model.scaling(features)]
    configs = grid.configs(np.array([each.codes if each else model.single for each in found]))
    places = {config: at for at, (config, _) in enumerate(Counter(configs).most_common())}
    choices = np.array([places[config] for config in configs])
    chosen = [
        Chosen(grid.space.changes(config), [names[row] for row in rows[choices == at]])
        for config, at in places.items()
    ]
    if len(chosen) == 1:
        return Decisions(len(rows), chosen, {}, [])
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    features = imputer.fit_transform(np.clip(features, -_LARGEST, _LARGEST))
    return Decisions(
        len(rows),
        chosen,
        _importance(features, choices, model.feature_names),
        list(_rules(features, choices, model.feature_names)),
    )


def _importance(features: Floats, choices: Indices, names: Sequence[str]) -> dict[str, float]:
    forest = ExtraTreesClassifier(_TREES, max_features=_SPLIT_SHARE, random_state=0)
    shares = forest.fit(Ranks(features).of(features), choices).feature_importances_
    return {names[at]: float(shares[at]) for at in np.argsort(-shares) if shares[at]}


def _rules(features: Floats, choices: Indices, names: Sequence[str]) -> Iterator[Rule]:
    fitted = DecisionTreeClassifier(
        max_leaf_nodes=_MOST_RULES, min_samples_leaf=_LEAST_RULE_INSTANCES, random_state=0
    ).fit(features, choices)
    leaves = fitted.apply(features)
    for leaf, bounds in _leaves(fitted.tree_, 0, {}, names):
        counts = np.bincount(choices[leaves == leaf])
        yield Rule(bounds, int(counts.argmax()), int(counts.sum()), int(counts.max()))


def _leaves(
    tree: Any, node: int, bounds: Bounds, names: Sequence[str]
) -> Iterator[tuple[int, Bounds]]:
    if tree.children_left[node] < 0:
        yield node, bounds
        return
    name, threshold = names[tree.feature[node]], float(tree.threshold[node])
    low, high = bounds.get(name, (None, None))
    yield from _leaves(tree, tree.children_left[node], bounds | {name: (low, threshold)}, names)
    yield from _leaves(tree, tree.children_right[node], bounds | {name: (threshold, high)}, names)
