"""Adaptive capping: how long a run may take before its configuration has certainly lost."""

from math import exp, inf, log

import numpy as np

from paretune.daemon.search.ils.cost_table import ConfigStats, CostTable
from paretune.daemon.search.problem import Problem
from paretune.daemon.stats.objectives import GEOMEAN_FLOOR, parse_statistic

MIN_CAP = 0.01  # seconds; shorter limits cannot be enforced
_SLACK = 1.01  # times the bound, so that a tie is never capped
# A quantile lies between two runs, so a run may have to exceed the bound by far to settle it.
_QUANTILE_CAPS = 1.0, 2.0  # times the bound
_LARGEST_EXPONENT = 700  # beyond which `exp` overflows


def can_cap(problem: Problem) -> bool:
    """Only if time on its clock is the one objective, and a failure costs at least the cutoff."""
    objective, *others = problem.objectives
    return (
        problem.options.capping
        and not others
        and objective.clock == problem.clock
        and not objective.maximize
        and (objective.failure is None or objective.failure >= problem.cutoff)
    )


def cap_for(table: CostTable, conf: ConfigStats, done: int, count: int, bound: float) -> float:
    """A time for the next run beyond which the cost on `count` cases exceeds `bound`.

    The first `done` runs are known, and later ones are taken to be instant. The cap is infinite if
    no time would settle it, and zero if it is settled already.
    """
    if bound == inf:
        return inf
    objective, bound = table.problem.objectives[0], bound * _SLACK
    kind, _ = parse_statistic(objective.statistic)
    if kind in ("median", "q"):
        room = _quantile_room(table, conf, done, count, bound)
    else:
        so_far = table.cost(conf, done)[0] if done else 1.0
        if kind == "geomean":
            rest = done * log(so_far) + (count - done - 1) * log(GEOMEAN_FLOOR)
            room = exp(min(count * log(bound) - rest, _LARGEST_EXPONENT))
            room = room if room >= GEOMEAN_FLOOR else -1.0
        else:
            room = count * bound - done * so_far
    return 0.0 if room < 0 else max(room, MIN_CAP)


def _quantile_room(
    table: CostTable, conf: ConfigStats, done: int, count: int, bound: float
) -> float:
    summarise, costs = table.problem.objectives[0].summarise, np.zeros(count)
    costs[:done] = table.run_costs(conf, done)[0]
    if summarise(costs) > bound:
        return -1.0
    for factor in _QUANTILE_CAPS:
        costs[done] = factor * bound * _SLACK
        if summarise(costs) > bound:
            return float(costs[done])
    return inf
