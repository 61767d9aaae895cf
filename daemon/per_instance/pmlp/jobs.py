"""The jobs for compute workers. Heavy libraries load on the call, so never in the daemon."""

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.cross_validation import Fitted, Fold, HeldOutChoice, tried_on
from paretune.daemon.per_instance.pmlp.data import MeasuredRuns, TrainingData
from paretune.daemon.per_instance.pmlp.draw import Draw
from paretune.daemon.per_instance.pmlp.policy_evaluation import PolicyRuns
from paretune.daemon.search.problem import Problem


def next_runs(
    data: TrainingData, draw: Draw | None, starts: Codes, count: int, seed: int
) -> tuple[Draw, Codes, Codes, Floats]:
    from paretune.daemon.per_instance.pmlp.proposals import propose

    return propose(data, draw, starts, count, np.random.default_rng([seed, data.runs.size]))


def fit_map(data: TrainingData, seed: int) -> Fitted | None:
    from paretune.daemon.per_instance.pmlp.fitting import fit

    return fit(data, np.random.default_rng(seed))


def fit_without(data: TrainingData, held_out: Flags, tried: Codes, seed: int) -> Fold | None:
    """Fits without the instances that are `held_out`, and chooses for those among `tried`."""
    is_held_out = held_out[data.runs.instances]
    known, new = (data._replace(runs=data.runs.where(r)) for r in (~is_held_out, is_held_out))
    fitted = fit_map(known, seed)
    return fitted and tried_on(fitted, new, tried[held_out[tried]], np.random.default_rng(seed))


def look_up_costs(
    data: TrainingData,
    measured: MeasuredRuns,
    problem: Problem,
    choices: list[HeldOutChoice],
    seed: int,
) -> PolicyRuns | None:
    from paretune.daemon.per_instance.pmlp.table_evaluation import costs_in_table

    return costs_in_table(data, measured, problem, choices, np.random.default_rng(seed))
