"""The run history as arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.search.problem import Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus


class RunTable(NamedTuple):
    """A row for each training run."""

    configs: list[Config]
    config: Indices
    instance: Indices
    status: NDArray[np.str_]
    runtime: Floats
    costs: Floats  # NaN unless it succeeded


def tabulate(history: RunHistory, problem: Problem) -> RunTable:
    configs, blank = list(history.outcomes), (np.nan,) * len(problem.objectives)
    overruled = [config in history.answer_check.overruled() for config in configs]
    runs = [
        (row, case.instance, outcome)
        for row, config in enumerate(configs)
        for case, outcome in history.of(config).items()
        if case.instance < problem.train_count
    ]
    statuses = [RunStatus.WRONG if overruled[row] else each.status for row, _, each in runs]
    return RunTable(
        configs,
        np.array([row for row, _, _ in runs], dtype=np.intp),
        np.array([instance for _, instance, _ in runs], dtype=np.intp),
        np.array([status.value for status in statuses], dtype=str),
        np.array([outcome.runtime for _, _, outcome in runs]),
        np.array([outcome.costs or blank for _, _, outcome in runs]).reshape(-1, len(blank)),
    )
