import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from tests.daemon.search.toys import BOTH, CRASH, make_problem, success

A, B, C = ("0",), ("1",), ("2",)


def evidence_for(objectives=BOTH):
    return RunHistory(make_problem((3,), objectives, train=10, test=2))


def test_a_capped_run_is_a_lower_bound_until_a_full_one_replaces_it():
    history = evidence_for()
    for seconds in (2.0, 1.0):
        history.add(A, Case(0), Outcome(RunStatus.CAPPED, seconds))
    assert not history.has_run(A, Case(0)) and not history.has_success
    assert history.of(A)[Case(0)].runtime == 2.0
    history.add(A, Case(0), success(3.0, 1.0))
    history.add(A, Case(0), Outcome(RunStatus.CAPPED, 9.0))
    assert history.cost(A, [Case(0)]) == (3.0, 1.0)
    assert history.has_success


@given(
    st.sampled_from(["mean", "median", "q10", "q90", "geomean"]),
    st.booleans(),
    st.lists(st.tuples(st.floats(0, 1e6), st.booleans()), min_size=1, max_size=10),
)
def test_failing_a_run_never_lowers_a_cost(statistic, maximize, runs):
    objective = Objective("size", statistic, maximize)
    history, cases = evidence_for((objective,)), list(map(Case, range(len(runs))))
    for case, (value, fails) in zip(cases, runs, strict=True):
        history.add(A, case, success(objective.sign * value))
        history.add(B, case, CRASH if fails else success(objective.sign * value))
    assert history.cost(B, cases)[0] >= history.cost(A, cases)[0] - 1e-6
    assert history.unsolved(B, cases) == sum(fails for _, fails in runs) / len(runs)


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        (Objective("runtime", "par10"), 500.0),
        (Objective("runtime"), 50.0),
        (Objective("size"), 16.0),
        (Objective("size", maximize=True), 0.0),
        (Objective("size", "geomean", maximize=True), -4.0),
        (Objective("size", failure=99.0), 99.0),
    ],
)
def test_what_a_failure_counts_as(objective, expected):
    history = evidence_for((objective,))
    history.add(A, Case(0), success(objective.sign * 8.0))
    for case in map(Case, range(2)):
        history.add(B, case, CRASH)
        assert history.run_costs(B, [case]).tolist() == [[expected]]


def test_a_failure_is_revalued_when_successes_come_but_not_by_test_runs():
    history = evidence_for()
    history.add(A, Case(0), CRASH)
    history.add(B, Case(0), success(1.0, 300.0))
    history.add(B, Case(10), success(1.0, 1e9))
    assert history.cost(A, [Case(0)]) == (500.0, 600.0)


def test_one_wrong_answer_spoils_all_runs():
    history = evidence_for()
    history.add(C, Case(0), success(0.1, 1.0))
    history.add(C, Case(1), Outcome(RunStatus.WRONG, 0.1))
    assert history.is_barred(C)
    assert history.cost(C, [Case(0)]) == (500.0, 2.0)
