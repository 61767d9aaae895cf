import asyncio
import random
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from paretune.daemon.experiment.design import Design
from paretune.daemon.experiment.experiment import Experiment
from paretune.daemon.experiment.scores import Scores
from paretune.daemon.experiment.sub_evaluator import SharedRuns, SubEvaluator
from paretune.daemon.scenario.spec import CompareOptions
from paretune.daemon.search.evaluator import BudgetSpent
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Parameter, Space, SpaceSpec
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Budget
from tests.daemon.search.toys import CRASH, RUNTIME, landscape, make_problem, success, tune
from tests.memory import MemoryEvaluator, run_virtually

PROBLEM = make_problem([3, 3, 4, 2], train=20, test=12)
QUICK = ("random", "baseline", "basic", "focused")


def design(problem=PROBLEM, seconds=80.0, **options):
    options = {"repeats": 2, "strategies": QUICK} | options
    return Design(problem, CompareOptions(**options), Budget(seconds), 1)


def conduct(design, target=None, saved=None, until=None, **shared):
    """`until` is the virtual time at which it is interrupted."""

    async def run():
        evaluator = MemoryEvaluator(design.problem, target or landscape(), **shared)
        experiment = Experiment(evaluator, design, saved)
        try:
            return await asyncio.wait_for(experiment.run(), until), experiment, evaluator
        except TimeoutError:
            return None, experiment, evaluator

    return run_virtually(run())


def test_neither_cores_nor_order_nor_the_cache_change_a_result():
    plan, cache = design(strategies=(*QUICK, "guided"), seconds=35.0, repeats=1), {}
    alone, experiment, evaluator = conduct(plan, cache=cache)
    assert evaluator.spent < experiment.searches.charged.target_time + alone.validation.target_time
    tune("focused", PROBLEM, landscape(), seed=9, seconds=200, cache=cache)
    assert conduct(plan, cache=cache)[0] == alone
    backwards = replace(plan, options=changed(plan.options, strategies=plan.strategies[::-1]))
    found = conduct(backwards, slots=5)[0]
    assert found.approaches[:0:-1] == alone.approaches[1:]


@pytest.mark.parametrize("strategy", ["random", "focused"])
def test_a_repeat_is_what_a_session_on_one_core_would_be(strategy):
    plan = design()
    result = conduct(plan, slots=3)[1].state.results[f"{strategy}/1/0"]
    alone = tune(strategy, PROBLEM, landscape(), seed=plan.seed_of(1), seconds=80.0)
    assert result.members == alone.front.members
    assert result.charged.runs == len(alone.evaluator.paid)
    assert result.charged.target_time == pytest.approx(alone.evaluator.spent)


def test_searches_run_side_by_side():
    assert conduct(design(), slots=8, until=250)[0]
    assert not conduct(design(), slots=1, until=250)[0]


def test_an_interrupted_experiment_ends_alike_and_repeats_no_run():
    whole, _, unbroken = conduct(design(), slots=2)
    cache = {}
    nothing, experiment, first = conduct(design(), slots=2, cache=cache, until=100)
    assert nothing is None and 0 < experiment.searches.progress < 1
    resumed, _, second = conduct(design(), saved=experiment.save(), slots=2, cache=cache)
    assert resumed == whole
    assert len(first.paid) + len(second.paid) <= len(unbroken.paid)


def test_an_account_pays_for_cached_runs_and_sees_them_under_its_own_cap():
    problem, times = make_problem([2], RUNTIME), iter([5.0, 2.0])
    run = problem.space.default, Case(0)

    async def ask():
        shared = SharedRuns(MemoryEvaluator(problem, lambda *_: {"runtime": next(times)}), {})
        first, second = (SubEvaluator(shared, problem, Budget(4.0)) for _ in range(2))
        assert await first.run(*run, 3.0) == Outcome(RunStatus.CAPPED, 3.0, wall_time=3.0)
        assert (await first.run(*run)).runtime == 2.0  # luckier this time
        assert (await first.run(*run)).runtime == 2.0
        assert (first.charged.target_time, first.charged.runs) == (5.0, 2)
        with pytest.raises(BudgetSpent):
            await first.run(problem.space.default, Case(1))
        await second.recall()
        assert not second.history.outcomes
        assert (await second.run(*run, 1.0)).status is RunStatus.CAPPED
        assert (await second.run(*run, 3.0)).status is RunStatus.CAPPED  # as it was for the first
        assert second.charged.target_time == 4.0

    run_virtually(ask())


def anytime_problem():
    limit = Parameter("limit", "ordinal", "2", values=("1", "2", "5"))
    space = Space(SpaceSpec((*PROBLEM.space.parameters, limit)))
    return make_problem(space, (Objective("gap"), Objective("limit")), test=12)


def anytime(values, case):
    limit = float(values["limit"])
    size = landscape()({k: v for k, v in values.items() if k != "limit"}, case)["size"]
    return {"runtime": limit, "limit": limit, "gap": size / limit}


def test_the_baseline_and_the_default_go_through_the_cutoffs():
    options = {"cutoff_parameter": "limit", "quality": "gap", "strategies": ("baseline",)}
    plan = design(anytime_problem(), 400.0, **options)
    parts = plan.searches(1)[:3]
    assert [part.budget.target_time for part in parts] == [50, 100, 250]
    for part, limit in zip(parts, "125", strict=True):
        space = part.problem.space
        configs = [space.sample(random.Random(1)), space.default, *space.neighbours(space.default)]
        assert {config[-1] for config in configs} == {limit}
        assert [goal.name for goal in part.problem.objectives] == ["gap"]
    default, baseline = conduct(plan, anytime)[0].approaches
    assert [each.changes for each in default.front] == [{"limit": "5"}, {}, {"limit": "1"}]
    assert [each.costs["limit"] for each in baseline.front] == [5, 2, 1]
    assert baseline.test.hypervolume == 0 < default.test.hypervolume


def test_every_strategy_has_the_starting_points_of_the_baseline():
    plan = design(anytime_problem(), cutoff_parameter="limit", quality="gap", repeats=1)
    starts = {name: set() for name in plan.strategies}
    for search in plan.searches(1):
        starts[search.approach].update(search.problem.initial_configs())
    assert len(plan.defaults()) == 3
    assert starts == {name: set(plan.defaults()) for name in QUICK}


def test_without_a_cutoff_the_baseline_splits_the_budget_among_the_objectives():
    parts = design(strategies=("baseline",), repeats=1).searches(1)
    assert [(p.problem.objectives, p.budget.target_time) for p in parts] == [
        ((goal,), 40) for goal in PROBLEM.objectives
    ]
    assert "baseline" not in design(make_problem([2], RUNTIME), strategies=()).strategies


def test_sizes_follow_the_budget():
    day, minutes = design(seconds=86_400.0), design(seconds=180.0)
    assert (day.basic_runs(4), minutes.basic_runs(0.6), minutes.basic_runs(60)) == (100, 3, 1)
    plan = design(make_problem([2], train=1000))
    sizes = [len(plan.validation_cases(seconds, 50)) for seconds in (100, 8000, 1e6)]
    assert sizes == [10, 40, 100]


def test_only_merged_fronts_meet_every_test_instance():
    done, _, evaluator = conduct(design(validation_size=4))
    merged = {PROBLEM.space.config(m.config) for each in done.approaches for m in each.front}
    tests = {
        config: sum(case.instance >= 20 for case in runs)
        for config, runs in evaluator.history.outcomes.items()
    }
    assert {config for config, count in tests.items() if count == 12} == merged
    assert set(tests.values()) <= {0, 4, 12} and done.test.runs == sum(tests.values())


def test_validation_goes_by_solved_instances_and_their_share_but_failing_is_no_gain():
    problem = make_problem([4], (Objective("gap"), Objective("size")), train=2)
    history, cases = RunHistory(problem), [Case(0), Case(1)]
    runs = {
        ("0",): [success(4, 4), success(4, 4)],
        ("1",): [success(1, 1), CRASH],
        ("2",): [success(2, 2), CRASH],
        ("3",): [CRASH, CRASH],
    }
    for config, outcomes in runs.items():
        for case, outcome in zip(cases, outcomes, strict=True):
            history.add(config, case, outcome)
    counted, solved = (Scores(problem, history, cases, only) for only in (False, True))
    assert counted.select(runs) == [("1",), ("0",)]
    assert (solved["1",].cost, counted["1",].cost) == ((1, 1), (4.5, 4.5))


def test_random_search_ends_with_the_true_front_of_a_small_space():
    problem, target = make_problem([3, 3], train=2, deterministic=True), landscape(noise=0)
    found, exact = (tune(name, problem, target, runs=500) for name in ("random", "basic"))
    assert found.reason.startswith("nothing is left")
    assert found.front.members == exact.front.members
