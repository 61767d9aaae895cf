"""Fitting a portfolio map: its members, and a blend of regressions that choose among them."""

from itertools import product

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.problem import MAX_DISTANCE
from paretune.daemon.per_instance.maps.portfolio import MOST_MEMBERS, PortfolioMap
from paretune.daemon.per_instance.pmlp.cost_table import CostTable
from paretune.daemon.per_instance.pmlp.data import Labelling, TrainingData
from paretune.daemon.per_instance.pmlp.posterior import Posterior
from paretune.daemon.per_instance.pmlp.ridge import KernelRidge

_COST_SHARES = (0.25, 0.5, 0.75)  # of the labels: plain costs decide a mean, but logs are surer
_FEW_DECIDING = 15  # instances, at which plain costs count half
_RESAMPLES = 200
_EVEN_SHARE = 0.5  # of the blend, whatever wins: a few timeouts decide that
_MARGIN = 2.0  # spreads of the labels, above the worst member
_LEAST_DISTANCE = 0.3  # between two values, for what the surrogate cannot express
_DIGITS = 6  # of the alphas, at the labels' spread


def fit_portfolio(
    data: TrainingData,
    posterior: Posterior,
    table: CostTable,
    single: int,
    rng: np.random.Generator,
) -> tuple[PortfolioMap, dict[str, float]]:
    """`single` is the table's column that is best for all instances. Also says how it blended."""
    members = _complementary(table.labels, single)
    logs, costs = table.labels[:, members], table.costs[:, members]
    to_costs = _towards_costs(logs, costs)
    ridge = KernelRidge(data.inputs[posterior.instances], _contrasts(logs + to_costs / 2), rng)
    settings = list(product(_COST_SHARES, (False, True)))
    fits = [ridge.fit(logs + share * to_costs, adaptive=adaptive) for share, adaptive in settings]
    chosen = [costs[np.arange(len(costs)), each.left_out.argmin(axis=1)] for each in fits]
    weights = _blend(data.labelling, np.array(chosen), rng)
    alphas = np.average([each.alphas for each in fits], axis=0, weights=weights)
    fitted = PortfolioMap(
        members=table.configs[members],
        distances=[
            np.minimum(_LEAST_DISTANCE + each / _MARGIN, MAX_DISTANCE) * (1 - np.eye(len(each)))
            for each in posterior.changes
        ],
        margin=_MARGIN * posterior.spread,
        features=ridge.features,
        relevance=ridge.relevance,
        points=ridge.points,
        alphas=alphas.round(_DIGITS - int(np.log10(posterior.spread))),
        means=np.average([each.means for each in fits], axis=0, weights=weights),
    )
    cost_share, adaptive_share = np.average(settings, axis=0, weights=weights).round(2).tolist()
    return fitted, {"cost_share": cost_share, "adaptive_share": adaptive_share}


def _complementary(labels: Floats, single: int) -> list[int]:
    """The best single column, the default's, and then each that adds most to those before it."""
    members = list(dict.fromkeys([single, 0]))
    while len(members) < min(MOST_MEMBERS, labels.shape[1]):
        with_each = np.minimum(labels, labels[:, members].min(axis=1)[:, None]).mean(axis=0)
        with_each[members] = np.inf
        members.append(int(np.lexsort((labels.mean(axis=0), with_each))[0]))
    return members


def _towards_costs(logs: Floats, costs: Floats) -> Floats:
    """What turns the logs into plain costs of the same spread, and keeps each instance's level.

    It goes only part of the way where a few hard instances would decide.
    """
    stakes = _centred(costs / (np.abs(costs).max() or 1)).var(axis=1)
    if not stakes.any():
        return np.zeros_like(logs)
    deciding = stakes.sum() ** 2 / np.sum(stakes**2)
    plain = _centred(costs) * _centred(logs).std() / _centred(costs).std()
    return np.asarray((plain - _centred(logs)) * deciding / (deciding + _FEW_DECIDING))


def _contrasts(labels: Floats) -> Floats:
    """The differences between members, weighted to those that are seldom far from the best."""
    regrets = (labels - labels.min(axis=1, keepdims=True)).mean(axis=0)
    weights = 1 / (regrets + (np.median(regrets) or 1.0)) ** 2
    weights /= weights.sum()
    return np.asarray((labels - (labels @ weights)[:, None]) * np.sqrt(weights))


def _blend(labelling: Labelling, costs: Floats, rng: np.random.Generator) -> Floats:
    """Each regression's weight, by the resamples of instances in which its choices cost least."""
    wins = np.zeros(len(costs))
    for sample in rng.integers(costs.shape[1], size=(_RESAMPLES, costs.shape[1])):
        statistics = labelling.summarise(costs[:, sample])
        winners = statistics == statistics.min()
        wins += winners / winners.sum()
    return _EVEN_SHARE / len(costs) + (1 - _EVEN_SHARE) * wins / _RESAMPLES


def _centred(table: Floats) -> Floats:
    return np.asarray(table - table.mean(axis=1, keepdims=True))
