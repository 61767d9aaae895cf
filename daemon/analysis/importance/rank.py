"""How much each parameter moves each objective."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from paretune.daemon.analysis.importance.additive_model import Effects, fit_effects
from paretune.daemon.analysis.importance.table import CUT_SHORT, RunTable
from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config, Space
from paretune.daemon.space.vectors import encode
from paretune.protocol.decisions import Importance
from paretune.protocol.runs import RunStatus

_MOST_LEVELS = 10  # into which an ordered parameter is divided
_MOST_COLUMNS = 600
_LEAST_SHARE = 0.005
_FOREST_CONFIGS = 30  # fewer show no interaction
_FOREST = {"n_estimators": 40, "min_samples_leaf": 3, "max_features": 0.5}
_LEAST_FOREST_R2 = 0.05
_PROBES, _PROBED_PARAMETERS = 200, 20
_LOG_OFFSET = 0.1  # of the median cost
_LEAST_GAIN = 0.1  # standard deviations; smaller predicted gains are not scaled up to a whole
_LOSS_WEIGHT = 0.25  # of an objective in which the member is predicted to lose


class _Basis:
    """Yes-or-no questions about a configuration: is a value this one, or above this one?"""

    def __init__(self, space: Space, codes: Floats) -> None:
        questions = []
        for at, parameter in enumerate(space.parameters):
            levels = np.unique(codes[:, at])
            if ordered := parameter.kind != "categorical":
                places = np.linspace(0, len(levels) - 1, _MOST_LEVELS).astype(int)
                levels = levels[np.unique(places)[:-1]]
            questions += [(at, level, ordered) for level in levels]
        table = np.array(questions, dtype=float).reshape(-1, 3)
        self.owners, self._levels, self._ordered = table[:, 0].astype(np.intp), *table.T[1:]
        spread = self.columns(codes).var(axis=0)
        kept = np.sort(np.argsort(-spread)[: min(_MOST_COLUMNS, np.count_nonzero(spread))])
        self.owners, self._levels, self._ordered = (
            self.owners[kept],
            self._levels[kept],
            self._ordered[kept],
        )

    def columns(self, codes: Floats) -> Floats:
        values = codes[:, self.owners]
        answers = np.where(self._ordered, values > self._levels, values == self._levels)
        return np.asarray(answers, dtype=float)

    def effects(self, codes: Floats, coefficients: Floats) -> Floats:
        """By configuration and parameter."""
        belongs = self.owners[:, None] == np.arange(codes.shape[1])
        effects: Floats = self.columns(codes) @ (belongs * coefficients[:, None])
        return effects


def rank_parameters(
    problem: Problem, table: RunTable, member: Config | None
) -> tuple[list[Importance], dict[str, float]]:
    """Also how much of its gain each of the member's changes is predicted to bring."""
    space, ranking = problem.space, []
    names, all_codes = list(space.index), _codes(space, table.configs)
    ends, predicted_gains = (
        _codes(space, [space.default, member or space.default]),
        np.zeros(len(names)),
    )
    for index, goal in enumerate(problem.objectives):
        y, cut, usable = _response(problem, table, index)
        tried, config = np.unique(table.config[usable], return_inverse=True)
        codes, shares, explained = all_codes[tried], {}, 0.0
        if len(tried) > 1 and np.ptp(y) > 0 and len((basis := _Basis(space, codes)).owners):
            instance = np.unique(table.instance[usable], return_inverse=True)[1]
            scaled = (y - y.mean()) / y.std()
            fit = fit_effects(basis.columns(codes), basis.owners, config, instance, scaled, cut)
            parts = basis.effects(codes, fit.coefficients)
            joint, surprises = _interactions(codes, fit)
            sizes = joint + [
                parts[np.unique(column, return_index=True)[1], at].var()
                for at, column in enumerate(codes.T)
            ]
            sizes /= max(sizes.sum(), 1e-6)
            order = np.argsort(-sizes)[: np.count_nonzero(sizes >= _LEAST_SHARE)]
            shares = {names[at]: round(float(sizes[at]), 4) for at in order}
            explained = _explained(fit.means, surprises, fit.weights)
            gains = np.subtract(*basis.effects(ends, fit.coefficients))
            weight = 1 if gains.sum() > 0 else _LOSS_WEIGHT
            predicted_gains += gains / max(np.abs(gains).sum(), _LEAST_GAIN) * weight
        ranking.append(Importance(objective=goal.name, shares=shares, explained=explained))
    return ranking, dict(zip(names, predicted_gains.tolist(), strict=True))


def _codes(space: Space, configs: Sequence[Config]) -> Floats:
    """An inactive parameter reads as its default, so that its parent gets the credit."""
    codes = encode(space, configs)
    defaults = encode(space, [tuple(parameter.default for parameter in space.parameters)])
    return np.where(np.isnan(codes), defaults, codes)


def _response(problem: Problem, table: RunTable, index: int) -> tuple[Floats, Flags, Flags]:
    """The usable runs' costs, as logarithms if they can be; which are bounds; which are usable."""
    goal = problem.objectives[index]
    cut = np.isin(table.status, CUT_SHORT) & bool(goal.clock)
    usable = cut | (table.status == RunStatus.SUCCESS)
    values = goal.sign * table.costs[usable, index]
    if len(values) and values.min() >= 0 and values.max() > 0:
        values = np.log(values + _LOG_OFFSET * np.median(values[values > 0]))
    return goal.sign * values, cut[usable], usable


def _interactions(codes: Floats, fit: Effects) -> tuple[Floats, Floats]:
    """Each parameter's part in what a sum of effects misses, and what a forest misses too."""
    sizes = np.zeros(codes.shape[1])
    if len(codes) < _FOREST_CONFIGS:
        return sizes, fit.surprises
    forest = ExtraTreesRegressor(**_FOREST, bootstrap=True, oob_score=True, random_state=0).fit(
        codes, fit.surprises
    )
    left = fit.surprises - forest.oob_prediction_
    if _explained(fit.surprises, left, fit.weights) < _LEAST_FOREST_R2:
        return sizes, fit.surprises
    rng = np.random.default_rng(0)
    probes = codes[rng.integers(len(codes), size=_PROBES)]
    before = forest.predict(probes)
    for at in np.argsort(-forest.feature_importances_)[:_PROBED_PARAMETERS]:
        changed = probes.copy()
        changed[:, at] = rng.choice(np.unique(codes[:, at]), _PROBES)
        sizes[at] = np.mean((forest.predict(changed) - before) ** 2) / 2
    return sizes, left


def _explained(values: Floats, errors: Floats, weights: Floats) -> float:
    total = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
    return round(max(0.0, float(1 - np.average(errors**2, weights=weights) / max(total, 1e-6))), 3)
