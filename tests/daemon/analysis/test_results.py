import random

import pytest

from paretune.daemon.analysis.results import describe
from paretune.daemon.search.driver import Findings
from paretune.daemon.search.problem import Case, Front, Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from tests.daemon.search.toys import BOTH, CRASH, RUNTIME, make_problem, success


def described(members, outcome, objectives=BOTH, *, train=20, test=0, repeats=1, intervals=True):
    """`outcome(value, case)` gives the runs of the default "0" and of the members."""
    problem = make_problem((3,), objectives, train=train, test=test)
    history = RunHistory(problem)
    cases = [Case(instance, repeat) for repeat in range(repeats) for instance in range(train)]
    tests = [Case(train + at, repeat) for repeat in range(repeats) for at in range(test)]
    for value in sorted({"0", *members}):
        for case in cases + tests:
            history.add((value,), case, outcome(value, case))
    front = Front([(value,) for value in members], cases)
    judged = (tests or cases) * intervals
    findings = Findings(front, tests, judged, len({*members} - {"0"}))
    return describe(history, problem, findings, list, is_final=intervals)


def scaled(**factors):
    def outcome(value, case):
        time, size = factors.get(f"v{value}", (1, 1))
        return success(time * (1 + case.instance % 5), size * 10.0)

    return outcome


def test_a_winner_is_reported_with_its_interval_on_the_test_set():
    results = described("1", scaled(v1=(0.5, 1)), test=30)
    [point] = results.front
    assert (point.config, point.changes, point.arguments) == ({"p0": "1"}, {"p0": "1"}, ["1"])
    assert point.costs == point.test_costs == {"runtime": 1.5, "size": 10.0}
    assert (point.runs, point.test_runs, results.default.costs["runtime"]) == (20, 30, 3.0)
    runtime = point.versus_default["runtime"]
    assert runtime.low < runtime.difference == -1.5 < runtime.high < 0
    assert (runtime.verdict, point.versus_default["size"].verdict) == ("better", "same")
    assert results.verdict.startswith("1 configuration beats the default on 30 test instances")


def test_without_a_test_set_the_verdict_says_so():
    results = described("1", scaled(v1=(0.5, 1)))
    assert "20 fresh training runs" in results.verdict
    assert results.front[0].test_costs is None


@pytest.mark.parametrize(
    ("members", "factors", "test", "words"),
    [
        ("0", {}, 10, "Nothing beats the default"),
        ("01", {"v1": (0.5, 2)}, 10, "1 trade-off with better runtime"),
        ("1", {"v1": (1, 1)}, 10, "no gain is clear"),
        ("1", {"v1": (0.5, 1)}, 5, "too few for a confidence interval"),
    ],
)
def test_says_plainly_when_nothing_beats_the_default(members, factors, test, words):
    verdict = described(members, scaled(**factors), test=test).verdict
    assert verdict.startswith("Nothing") and words in verdict


def test_maximised_objectives_keep_the_users_signs():
    objectives = (Objective("score", maximize=True), Objective("size"))
    results = described("21", lambda v, c: success(-int(v) * (1.0 + c.instance), 1.0), objectives)
    assert [point.costs["score"] for point in results.front] == [10.5, 21.0]
    gain = results.front[0].versus_default["score"]
    assert 0 < gain.low < gain.difference == 10.5 < gain.high
    assert gain.verdict == "better"


@pytest.mark.parametrize(
    ("statistic", "train", "repeats"),
    [("mean", 6, 1), ("mean", 8, 10), ("median", 15, 1), ("geomean", 20, 1)],
)
def test_intervals_rarely_claim_a_difference_that_is_not_there(statistic, train, repeats):
    rng, claims = random.Random(0), 0
    for _ in range(100):
        # Each configuration suits some instances, which more seeds do not average out.
        suits = {(value, i): rng.gauss(10, 1) for value in "01" for i in range(train + 1)}
        results = described(
            "1",
            lambda v, c, suits=suits: success(suits[v, c.instance] + rng.gauss(0, 0.1)),
            (Objective("size", statistic),),
            train=1,
            test=train,
            repeats=repeats,
        )
        claims += results.front[0].versus_default["size"].verdict != "unclear"
    assert claims <= 10


def test_a_member_found_wrong_on_the_test_set_leaves_and_the_default_returns():
    def outcome(value, case):
        wrong = value == "1" and case.instance == 22
        return Outcome(RunStatus.WRONG, 0.1) if wrong else scaled(v1=(0.5, 1))(value, case)

    results = described("1", outcome, test=5)
    assert results.front == [results.default]
    assert "1 member left the front for a wrong answer." in results.notices


def test_a_failing_default_is_noticed():
    results = described("1", lambda value, _: CRASH if value == "0" else success(1.0), RUNTIME)
    assert results.default.unsolved == 1
    assert results.notices == ["The default failed 20 of its 20 training runs."]


def test_an_overruled_default_is_noticed():
    results = described("1", lambda v, _: success(1.0, answer=str(v == "0")), RUNTIME)
    assert results.front == [results.default]
    results = described("12", lambda v, _: success(1.0, 1.0, answer=str(v == "0")))
    assert "overruled" in results.notices[0]
    assert "wrong answers" in results.verdict


def test_live_results_have_no_intervals_and_cope_with_an_empty_front():
    live = described("1", scaled(v1=(0.5, 1)), intervals=False)
    assert live.front[0].versus_default["runtime"].low is None and not live.verdict
    problem = make_problem((2,))
    for intervals in (False, True):
        empty = describe(
            RunHistory(problem), problem, Findings(Front([], [])), list, is_final=intervals
        )
        assert (empty.front, empty.default) == ([], None)
