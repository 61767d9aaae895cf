"""The run history as arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.search.problem import Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus

CUT_SHORT = (RunStatus.CAPPED, RunStatus.TIMEOUT)


class RunTable(NamedTuple):
    """A row for each training run."""

    configs: list[Config]
    config: Indices
    instance: Indices
    status: NDArray[np.str_]
    costs: Floats  # of a run that was cut short, lower bounds on times; else NaN if it failed


def tabulate(history: RunHistory, problem: Problem) -> RunTable:
    configs = list(history.outcomes)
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
        np.array([_costs(problem, outcome) for _, _, outcome in runs]).reshape(
            -1, len(problem.objectives)
        ),
    )


def _costs(problem: Problem, outcome: Outcome) -> tuple[float, ...]:
    cut = outcome.status in CUT_SHORT
    return outcome.costs or tuple(
        goal.sign * outcome.reached(goal.clock) if cut and goal.clock else np.nan
        for goal in problem.objectives
    )
