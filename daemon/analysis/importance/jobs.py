"""The job for a compute worker. Heavy libraries load on the call, so never in the daemon."""

from typing import NamedTuple

from paretune.daemon.analysis.importance.table import RunTable
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config
from paretune.protocol.decisions import Hazard, Importance


class ParameterAnalysis(NamedTuple):
    importance: list[Importance]
    correlates: list[Hazard]
    predicted_gains: dict[str, float]  # each change's predicted share of a member's gain


def analyse_parameters(
    problem: Problem, table: RunTable, member: Config | None
) -> ParameterAnalysis:
    from threadpoolctl import threadpool_limits

    from paretune.daemon.analysis.importance.failures import failure_correlates
    from paretune.daemon.analysis.importance.rank import rank_parameters

    with threadpool_limits(1):
        importance, predicted_gains = rank_parameters(problem, table, member)
    return ParameterAnalysis(importance, failure_correlates(problem.space, table), predicted_gains)
