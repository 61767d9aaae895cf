"""The run history as arrays, and the compute worker's job on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.search.problem import Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.protocol.decisions import Hazard, Importance
from paretune.protocol.runs import RunStatus


class RunTable(NamedTuple):
    """A row for each training run."""

    configs: list[Config]
    config: Indices
    instance: Indices
    status: NDArray[np.str_]
    runtime: Floats
    costs: Floats  # NaN unless it succeeded


class ParameterAnalysis(NamedTuple):
    importance: list[Importance]
    correlates: list[Hazard]
    predicted_gains: dict[str, float]  # each change's predicted share of a member's gain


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


def analyse_parameters(
    problem: Problem, table: RunTable, member: Config | None
) -> ParameterAnalysis:
    from threadpoolctl import threadpool_limits

    from paretune.daemon.analysis.importance.failures import failure_correlates
    from paretune.daemon.analysis.importance.rank import rank_parameters

    with threadpool_limits(1):
        importance, predicted_gains = rank_parameters(problem, table, member)
    return ParameterAnalysis(importance, failure_correlates(problem.space, table), predicted_gains)
