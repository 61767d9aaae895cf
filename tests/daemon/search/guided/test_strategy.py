"""Seeds, slots, restarts, and what the surrogate may cost."""

import pickle
import random
import subprocess
import sys

import anyio

from paretune.daemon.search.guided import Guided
from paretune.daemon.search.problem import HELD_OUT
from paretune.daemon.stats.bootstrap import MIN_UNITS
from tests.daemon.search.guided.toys import (
    MEMORY,
    RUNTIME,
    SWITCHES,
    Session,
    problem,
    real,
    slowness,
    switches,
)
from tests.daemon.search.toys import search_only
from tests.memory import MemoryEvaluator, run_virtually


class SlowWorker(MemoryEvaluator):
    """Pickles as a worker process would, and takes virtual time over it."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.requests, self.idle, self._rng = [], [], random.Random(len(options))

    async def run_in_worker(self, function, *args):
        self.requests.append(args[0])
        await anyio.sleep(self._rng.uniform(0.2, 1))
        self.idle.append((self.budget.progress, self.slots - len(self._flights)))
        return pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(args)))))


def test_with_one_slot_a_seed_fixes_the_session_however_long_a_fit_takes():
    scenario = problem(SWITCHES, [RUNTIME, MEMORY])
    first = Session(scenario, switches, runs=90)
    again = Session(scenario, switches, runs=90, kind=SlowWorker)
    assert (first.paid, first.front) == (again.paid, again.front)
    assert first.paid != Session(scenario, switches, runs=90, seed=2).paid


def test_sixteen_slots_stay_busy_while_the_surrogate_is_fitted():
    def slower_than_a_fit(values, case):
        return {"runtime": 40 * switches(values, case)["runtime"]}

    scenario = problem(SWITCHES, cutoff=4000)
    session = Session(scenario, slower_than_a_fit, seconds=10_000, slots=16, kind=SlowWorker)
    # From about the middle on, the search is now and then drained to plan the validation.
    idle = [slots for progress, slots in session.evaluator.idle if progress < 0.55]
    assert len(idle) > 5
    assert max(idle) == 0
    assert [slowness(values) for values in session.members] == [1 / 8]


def test_a_second_session_starts_where_the_first_ended():
    cache, scenario = {}, problem(SWITCHES)
    Session(scenario, switches, runs=200, cache=cache)
    second = Session(scenario, switches, runs=25, cache=cache, seed=2)
    assert [slowness(values) for values in second.members] == [1 / 8]


def test_a_restart_keeps_the_front_and_repeats_no_run():
    cache, scenario = {}, problem(SWITCHES, [RUNTIME, MEMORY])
    first = Session(scenario, switches, runs=120, cache=cache)
    state = first.strategy.save()
    assert Guided(first.evaluator, 1, state).save() == state

    class Spent(MemoryEvaluator):
        def __init__(self, *args, **options):
            super().__init__(*args, runs=1, **options)
            self.account.spent.runs = 1

    cache = {run: outcome for run, outcome in cache.items() if run[1].repeat < HELD_OUT}
    restored = Session(scenario, switches, cache=cache, state=state, kind=Spent)
    assert (restored.front, restored.paid) == (first.strategy.front(), [])
    finished = {(config, case) for config, case, outcome in first.paid if outcome.costs} & set(
        cache
    )
    extended = Session(scenario, switches, runs=30, cache=cache, state=state)
    assert finished.isdisjoint((config, case) for config, case, _ in extended.paid)


def test_a_small_budget_still_affords_a_final_with_intervals():
    assert len(Session(problem(SWITCHES), switches, runs=60).front.cases) >= MIN_UNITS


def test_a_state_of_another_version_is_set_aside():
    session = Session(problem(SWITCHES), switches, runs=20, state=b'{"version": 0, "members": 1}')
    assert len(session.members) == 1


def test_the_front_is_valid_and_improves_while_the_search_runs():
    scenario, fronts, strategies = problem(SWITCHES), [], []

    class Watcher(MemoryEvaluator):
        async def run(self, config, case, *limits):
            fronts.append(front := strategies[0].front())
            for member in [scenario.space.default, *front.members]:
                assert all(self.history.has_run(member, common) for common in front.cases)
            return await super().run(config, case, *limits)

    evaluator = Watcher(scenario, switches, runs=300, slots=4)
    strategies.append(Guided(evaluator, 1, None))
    run_virtually(search_only(strategies[0], evaluator))
    assert slowness(scenario.space.values(fronts[-1].members[0])) <= 1 / 4


def test_given_configurations_are_tried_first():
    scenario = problem(SWITCHES, initial=({"s1": "on", "s4": "on", "s7": "on"},))
    session = Session(scenario, switches, runs=30)
    assert [config for config, *_ in session.paid[:2]] == scenario.initial_configs()
    assert slowness(session.members[0]) == 1 / 8


def test_capping_can_be_turned_off():
    session = Session(problem(SWITCHES, capping=False), switches, seconds=80)
    assert all(outcome.costs for *_, outcome in session.paid)


def test_the_model_stays_bounded_and_is_refitted_less_when_runs_are_cheap(monkeypatch):
    monkeypatch.setattr(Guided, "settings", Guided.settings._replace(window_size=40))

    def requests(pace):
        def target(values, case):
            metrics = switches(values, case)
            return metrics | {"runtime": pace * metrics["runtime"]}

        scenario = problem(SWITCHES, [RUNTIME, MEMORY])
        return Session(scenario, target, runs=200, kind=SlowWorker).evaluator.requests

    cheap, expensive = requests(0.001), requests(1)
    assert len(cheap) < len(expensive) * 0.75
    assert max(len(request.fit.observations.codes) for request in expensive) < 60


def test_the_daemon_can_request_a_fit_without_loading_scipy():
    code = "import sys, paretune.daemon.search.guided; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_finalist_that_is_slow_on_the_common_cases_is_cut_off_before_the_final_race():
    scenario = problem(SWITCHES, cutoff=10_000)
    first = next(scenario.training_cases(1))

    def target(values, case):
        stalls = case == first and values != scenario.space.values(scenario.space.default)
        return {"runtime": 10_000} if stalls else switches(values, case)

    evaluator = MemoryEvaluator(scenario, target, seconds=120)
    run_virtually(search_only(Guided(evaluator, 1, None), evaluator))
    assert len(evaluator.paid) > 100
    assert all(outcome.runtime < 30 for *_, outcome in evaluator.paid)


def test_many_slots_stay_busy_to_the_end():
    class Clocked(MemoryEvaluator):
        async def _fly(self, *request):
            await super()._fly(*request)
            self.ended = anyio.current_time()

    def target(values, case):
        return switches(values, case) | {"runtime": 1.0}

    session = Session(problem(SWITCHES, [MEMORY]), target, runs=960, slots=32, kind=Clocked)
    assert session.evaluator.spent > 0.9 * 32 * session.evaluator.ended


def test_a_second_slot_does_not_outrun_the_surrogate():
    def cost(slots):
        def target(values, case):
            return {"runtime": 0.001, "memory": sum((x - 0.8) ** 2 for x in values.values())}

        scenario = problem({name: real() for name in "abcdef"}, [MEMORY], instances=1)
        return Session(scenario, target, runs=100, slots=slots, kind=SlowWorker).costs[0][0]

    assert cost(2) < cost(1) + 0.1  # the default has 2.9
