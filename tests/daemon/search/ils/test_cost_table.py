"""Costs of prefixes and caps, against the plain statistic."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.search.ils.cost_table import CostTable
from paretune.daemon.stats.objectives import Objective
from tests.daemon.search.toys import CRASH, make_problem, success
from tests.memory import MemoryEvaluator

STATISTICS = st.sampled_from(["mean", "par10", "median", "q10", "q90", "geomean"])
TIMES = st.floats(0, 40)


def filled(objectives, outcomes):
    evaluator = MemoryEvaluator(make_problem((2,), objectives, train=4, max_runs=20), None)
    table = CostTable(evaluator, 0)
    for case, outcome in zip(table.cases, outcomes, strict=False):
        evaluator.history.add(table.default.config, case, outcome)
        table.accept(table.default, outcome)
    return table, evaluator.history


@given(STATISTICS, st.booleans(), st.lists(st.none() | TIMES, min_size=1, max_size=10))
def test_costs_of_prefixes_are_those_of_the_run_history(statistic, maximize, values):
    objective = Objective("size", statistic, maximize)
    outcomes = [CRASH if value is None else success(objective.sign * value) for value in values]
    table, history = filled((objective,), outcomes)
    for count in range(1, len(values) + 1):
        plain = history.cost(table.default.config, table.cases[:count])
        assert table.cost(table.default, count) == pytest.approx(plain)
