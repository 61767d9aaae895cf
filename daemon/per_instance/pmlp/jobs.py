"""The worker process's jobs. Heavy libraries load on the call, so never in the daemon."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.performance_map import PerformanceMap
from paretune.daemon.per_instance.pmlp.data import Task
from paretune.daemon.per_instance.pmlp.draw import Draw
from paretune.daemon.per_instance.pmlp.plan import Examination

_FINAL_RUNS = 5000


class Fitted(NamedTuple):
    performance: PerformanceMap
    single: Codes
    hyperparameters: dict[str, float]


def next_runs(
    task: Task, draw: Draw | None, count: int, steered: bool, seed: int
) -> tuple[Draw, Codes, Codes, Floats]:
    from paretune.daemon.per_instance.pmlp.proposals import propose

    return propose(task, draw, count, steered, np.random.default_rng([seed, task.runs.size]))


def cross_validate(task: Task, seed: int) -> Examination:
    from paretune.daemon.per_instance.pmlp.cross_validation import examine

    return examine(task, np.random.default_rng(seed))


def fit_all(task: Task, setting: int, seed: int) -> Fitted | None:
    """None if no run succeeded."""
    from paretune.daemon.per_instance.pmlp.posterior import study
    from paretune.daemon.per_instance.pmlp.svr import SETTINGS, fit

    rng = np.random.default_rng(seed)
    if (insight := study(task, task.runs, rng)) is None:
        return None
    performance = fit(task, insight, SETTINGS[setting], _FINAL_RUNS, rng)
    return Fitted(performance, insight.single, SETTINGS[setting]._asdict())
