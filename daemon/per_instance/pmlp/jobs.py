"""The jobs for compute workers. Heavy libraries load on the call, so never in the daemon."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.performance_map import PerformanceMap
from paretune.daemon.per_instance.pmlp.data import TrainingData
from paretune.daemon.per_instance.pmlp.draw import Draw
from paretune.daemon.per_instance.pmlp.policy_evaluation import CrossValidation

_FINAL_RUNS = 5000


class Fitted(NamedTuple):
    performance: PerformanceMap
    single: Codes
    hyperparameters: dict[str, float]


def next_runs(
    data: TrainingData, draw: Draw | None, count: int, steered: bool, seed: int
) -> tuple[Draw, Codes, Codes, Floats]:
    from paretune.daemon.per_instance.pmlp.proposals import propose

    return propose(data, draw, count, steered, np.random.default_rng([seed, data.runs.size]))


def cross_validate(data: TrainingData, seed: int) -> CrossValidation:
    from paretune.daemon.per_instance.pmlp.cross_validation import nested_cross_validation

    return nested_cross_validation(data, np.random.default_rng(seed))


def fit_all(data: TrainingData, setting: int, seed: int) -> Fitted | None:
    """None if no run succeeded."""
    from paretune.daemon.per_instance.pmlp.posterior import fit_posterior
    from paretune.daemon.per_instance.pmlp.svr import SETTINGS, fit

    rng = np.random.default_rng(seed)
    if (posterior := fit_posterior(data, data.runs, rng)) is None:
        return None
    performance = fit(data, posterior, SETTINGS[setting], _FINAL_RUNS, rng)
    return Fitted(performance, posterior.single, SETTINGS[setting]._asdict())
