"""The best single configuration, by the user's own statistic."""

from statistics import NormalDist

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.data import Task
from paretune.daemon.per_instance.pmlp.gibbs import Chain
from paretune.daemon.stats.objectives import TIMES

_LUCK = [NormalDist().inv_cdf((step + 0.5) / 7) for step in range(7)]
_CANDIDATES = 300
_DOUBT = 0.5  # noise deviations held against a configuration with one run; less with more


def best_single(
    task: Task,
    chain: Chain,
    configs: Codes,
    which: Codes,
    shared: Floats,
    tasted: Floats,
    levels: Floats,
) -> Codes:
    """Among configurations that were run: by real costs where known, and else the surrogate's.

    `which` is each run's row of `configs`. Effects are `shared` by configuration, and `tasted` by
    seen instance and one-hot column.
    """
    grid, goal, runs = task.grid, task.goal, chain.runs
    noise = chain.unit * np.sqrt(chain.draw.noise_variance)
    solved = np.bincount(which, runs.solved)
    usable = np.flatnonzero(grid.settle(configs).legal & (solved > 0))
    if not len(usable):
        return grid.codes(grid.space.default)
    most_run = usable[np.argsort(-solved[usable], kind="stable")[:_CANDIDATES]]
    labels = (levels[:, None] + tasted @ grid.one_hot(configs[most_run]).T + shared[most_run]).T
    labels += (_DOUBT * noise / np.sqrt(solved[most_run]))[:, None]
    costs = np.mean([_costs(task, labels + noise * luck) for luck in _LUCK], axis=0)
    for row, config in enumerate(most_run):
        known = (which == config) & ~runs.capped
        counts = np.bincount(chain.rows[known], minlength=len(levels))
        sums = np.bincount(chain.rows[known], goal.costs(runs.high[known]), len(levels))
        np.divide(sums, counts, out=costs[row], where=counts > 0)
    scores = goal.only.summarise(costs) if goal.only else costs.mean(axis=1)
    return np.asarray(configs[most_run[scores.argmin()]])


def _costs(task: Task, labels: Floats) -> Floats:
    costs, objective = task.goal.costs(labels), task.goal.only
    if objective and objective.name in TIMES:
        return np.where(costs < task.cutoff, costs, objective.penalty * task.cutoff)
    return np.clip(costs, *task.goal.costs(np.array([task.runs.low.min(), task.runs.high.max()])))
