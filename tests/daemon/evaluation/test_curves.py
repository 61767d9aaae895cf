"""Objectives from curves, from a scenario's keys to what a session makes of them."""

import json
import os
import sys

import pytest
from msgspec.structs import replace

from paretune.daemon.evaluation.bound_scenario import BoundScenario, stored_form
from paretune.daemon.evaluation.outcomes import outcome_of
from paretune.daemon.inputs import InputError
from paretune.daemon.runner.jobs import StampedValues, Termination
from paretune.daemon.search.problem import Case
from paretune.daemon.store.sessions import SessionSpec
from tests.daemon.target.test_runner import PLAIN, Measured
from tests.daemons import Daemon, wait_until, write_scenario

# Gaps of 100%, 60%, 25% and 4%.
STEPS = (
    StampedValues(1, 2, {"bound": 40, "work": 10}),
    StampedValues(2, 4, {"bound": 80, "objective": 200, "work": 20}),
    StampedValues(4, 8, {"bound": 90, "objective": 120, "work": 40}),
    StampedValues(8, 16, {"bound": 96, "objective": 100, "work": 80}),
)
STOPPED = {"ending": Termination.CPU_LIMIT, "cpu": 10.1, "wall": 20.2, "curve": STEPS}
SOLVED = {"cpu": 9, "wall": 18, "curve": STEPS, "stdout": '{"bound": 100, "work": 90}'}
GAVE_UP = {"cpu": 9, "wall": 18, "curve": STEPS}
OPTIMUM = '\n[instances]\ntrain = [{ name = "i", answer = 100 }]'


def bind(scenario):
    return BoundScenario(
        SessionSpec(scenario=scenario, python=sys.executable, env=dict(os.environ))
    )


async def outcome(project, objective, measured, cutoff=10, target=""):
    """Of a run that was stored with a cutoff of 10."""
    scenario = project.load(PLAIN + target, f"[objectives]\n{objective}")
    bound = bind(scenario)
    result = await bound.perform(Measured(**measured), bound.space.default, Case(0), 10)
    stored, _ = stored_form(result, Case(0), 10, 1, 0)
    problem = bind(replace(scenario, target=replace(scenario.target, cutoff=cutoff))).problem
    return outcome_of(stored, problem, scenario.train[0].answer)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("keys", "measured", "cutoff", "cost", "unsolved"),
    [
        ('curve = "time_then_gap"', SOLVED, 10, 9, False),
        ('curve = "time_then_gap"', {"cpu": 3}, 10, 3, False),
        ('curve = "time_then_gap"', STOPPED, 10, 10 * (1 + 8 * 0.2), True),
        ('curve = "time_then_gap"', GAVE_UP, 10, 26, True),
        ('curve = "time_then_gap", solved_gap = 5', GAVE_UP, 10, 9, False),
        ('curve = "time_then_gap"', SOLVED, 5, 5 * (1 + 8 * 0.5), True),
        ('curve = "time_then_gap"', STOPPED, 1.5, 15, True),
        ('curve = "time_then_gap"', STOPPED | {"curve": ()}, 10, 100, True),
        ('curve = "time_then_gap", clock = "work", horizon = 99', SOLVED, 10, 90, False),
        ('curve = "time_then_gap", clock = "work", horizon = 50', SOLVED, 10, 250, True),
        ('curve = "value_at", at = "5s"', SOLVED, 10, 120, False),
        ('curve = "value_at", at = 5, clock = "wall_time"', STOPPED, 10, 200, True),
        ('curve = "value_at", metric = "bound", maximize = true', STOPPED, 10, -96, True),
        ('curve = "time_to", at_most = 150', STOPPED, 10, 4, False),
        ('curve = "time_to", metric = "bound", at_least = 99', STOPPED, 10, 100, True),
        ('curve = "primal_dual_integral"', SOLVED, 10, 2 + 1.2 + 1 + 0.04, False),
        ('curve = "primal_dual_integral"', STOPPED, 5, 2 + 1.2 + 0.25, True),
        ('curve = "primal_integral"', SOLVED, 10, 2 + 1 + 4 / 6, False),
        ('curve = "primal_integral"', STOPPED, 10, 2 + 1.04 + 0.8 + 0.08, True),
    ],
)
async def test_values(project, keys, measured, cutoff, cost, unsolved):
    found = await outcome(project, f"goal = {{ {keys} }}", measured, cutoff)
    assert (found.costs, found.unsolved) == ((pytest.approx(cost),), unsolved)


@pytest.mark.anyio
async def test_solutions_are_ranked_against_a_bound_of_zero(project):
    async def cost(**values):
        measured = STOPPED | {"curve": (StampedValues(1, 2, values),)}
        return (await outcome(project, "time_then_gap = {}", measured)).costs[0]

    costs = [
        await cost(objective=20, bound=0.1),
        await cost(objective=20, bound=0),
        await cost(objective=21, bound=0),
        await cost(objective=1),
        await cost(bound=0),
    ]
    assert costs == sorted(set(costs))


@pytest.mark.anyio
async def test_a_known_optimum_is_the_reference(project):
    objectives = 'a = { curve = "primal_integral" }\nb = { curve = "time_to" }' + OPTIMUM
    assert (await outcome(project, objectives, STOPPED)).costs == pytest.approx((3 + 4 / 6, 8))


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("objectives", "target", "measured", "cutoff", "status", "costs"),
    [
        ("runtime = {}", "progress = true", STOPPED, 10, "timeout", ()),
        ("objective = {}", "", STOPPED, 10, "timeout", ()),
        ("objective = {}", "progress = true", STOPPED, 10, "success", (100,)),
        ("objective = {}", "progress = true", SOLVED, 3, "success", (200,)),
        ("objective = {}", "progress = true", SOLVED, 1.5, "timeout", ()),
        ("objective = {}", "progress = true", STOPPED, 20, "capped", ()),
        ("time_then_gap = {}", "", STOPPED, 20, "capped", ()),
        ("time_then_gap = {}\nruntime = {}", "", STOPPED, 10, "success", (26, 100)),
        ("time_then_gap = {}", "", GAVE_UP | {"code": 1}, 10, "crashed", ()),
        ("time_then_gap = {}", "", STOPPED | {"ending": Termination.WALL_LIMIT}, 10, "timeout", ()),
        ('early = { curve = "value_at", at = 1 }', "", SOLVED, 10, "timeout", ()),
    ],
)
async def test_what_is_a_result(project, objectives, target, measured, cutoff, status, costs):
    found = await outcome(project, objectives, measured, cutoff, target)
    assert (found.status, found.costs) == (status, pytest.approx(costs))
    assert found.curve.points()[-1]["runtime"] <= cutoff


@pytest.mark.parametrize(
    ("target", "objective", "cause"),
    [
        ("progress = '^o (.*)'", "", "named group"),
        ("stop_signal = 'STOP'", "", "one of TERM"),
        ("", 'a = { curve = "value" }', "value_at"),
        ("", "a = { at = 3 }", "with a curve key"),
        ("", 'a = { curve = "value_at", at = "1m" }', "beyond the cutoff"),
        ("", 'a = { curve = "time_to" }', "no known optimum"),
        ("", 'time_then_gap = { clock = "work" }', "give horizon"),
        ("", "time_then_gap = { at_most = 1 }", "does not go with"),
        ("", "time_then_gap = { maximize = true }", "cannot be maximised"),
    ],
)
def test_bad_keys(project, target, objective, cause):
    with pytest.raises(InputError, match=cause):
        project.load(PLAIN + target, f"[objectives]\n{objective}")


NEVER_SOLVED = """\
echo '{"objective": 200, "bound": 100}'
echo "{\\"objective\\": $((101 + x))}"
while :; do :; done
"""


def test_a_session_ranks_unsolved_runs_and_a_shorter_one_reuses_them(tmp_path):
    def scenario(objective, cutoff):
        return write_scenario(
            tmp_path / "scenario",
            NEVER_SOLVED,
            objectives=[objective],
            cutoff=cutoff,
            target="deterministic = true",
            instances='train = ["i"]',
            space="x ordinal {0, 3, 9} [3]\nmode categorical {a} [a]",
        )

    daemon = Daemon(tmp_path / "home").start(cores=1)
    try:
        view = daemon.tune(scenario("time_then_gap", 0.1))
        assert (view["state"], view["spent"]["failed"]) == ("finished", 0)
        assert (view["front"][0]["config"]["x"], view["front"][0]["unsolved"]) == ("0", 1)
        run = daemon.runs(view["session"])[0]
        assert (run["status"], run["stopped"], len(run["curve"])) == ("success", True, 2)
        assert 0.1 < run["metrics"]["time_then_gap"] < 1
        daemon.call("session.export", session=1, folder=str(tmp_path / "out"), format="json")
        assert json.loads((tmp_path / "out/runs.json").read_text())[-1]["curve"] == run["curve"]

        path = scenario("area", 0.08)
        path.write_text(
            path.read_text().replace("statistic", "curve").replace("mean", "primal_integral")
        )
        assert daemon.tune(path)["spent"]["cached"] == 3

        daemon.create(scenario("time_then_gap", 30))
        curves = lambda: [s["run"]["curve"] for s in daemon.call("daemon.activity")["slots"]]  # noqa: E731
        assert wait_until(lambda: any(curves()) and curves())[0][-1]["bound"] == 100
    finally:
        daemon.stop()
