"""The evaluator of real sessions: a stored run if there is one, and else a new one, made once."""

import asyncio
import math
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NoReturn

import anyio
from anyio.abc import TaskGroup
from anyio.lowlevel import checkpoint

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.health import HealthCheck, InputCheck
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.runner.backend import Backend, Lease, RunLost
from paretune.daemon.runner.compute_pool import run_in_worker
from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.search.budget import BudgetMeter
from paretune.daemon.search.evaluator import Arguments, BudgetSpent, Result
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space import Config
from paretune.daemon.store.runs import RunKey

# Of ask and tell. Up to this size, all fits together take less time than starting a worker.
_MOST_CONFIGS_IN_A_THREAD = 200


class SessionEvaluator:
    """Runs belong to `tasks`, not to whoever asked: cancelling that group kills them."""

    def __init__(
        self,
        bound: BoundScenario,
        runs: SessionRuns,
        backend: Backend,
        tasks: TaskGroup,
        require_inputs: InputCheck,
        notice: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._bound, self._runs = bound, runs
        self._backend, self._tasks = backend, tasks
        self.problem, self.history = bound.problem, runs.history
        width = self.problem.cores.least if self.problem.clock == "wall_time" else 1
        self.budget = BudgetMeter(runs.payer.account, backend.clock, lambda: backend.slots * width)
        self._in_flight: set[asyncio.Event] = set()
        self._draining, self._is_told = False, bound.scenario.target.is_external
        self.computing = 0  # calls of `run_in_worker` under way
        self.health = HealthCheck(bound, runs, self.budget, require_inputs, notice)

    @property
    def slots(self) -> int:
        return self._backend.slots

    def watching_slots(self, gained: Callable[[], None]) -> AbstractContextManager[None]:
        return self._backend.watching_slots(gained)

    async def recall(self) -> None:
        await self._runs.recall()

    async def run_in_worker(
        self, function: Callable[[*Arguments], Result], *args: *Arguments
    ) -> Result:
        self.computing += 1
        is_small = len(self.history.outcomes) <= _MOST_CONFIGS_IN_A_THREAD
        try:
            if self._is_told and is_small and not self.history.imported.count:
                return await anyio.to_thread.run_sync(function, *args, abandon_on_cancel=True)
            return await run_in_worker(function, *args)
        finally:
            self.computing -= 1

    async def run(
        self, config: Config, case: Case, cap: float | None = None, rule: StopRule | None = None
    ) -> Outcome:
        limit = min(cap or math.inf, self.problem.cutoff_of(config))
        key, cache = self._runs.key(config, case), self._runs.cache
        stored = await cache.runs_of(key.config)
        name = self._name(key, case)

        def known() -> Outcome | None:
            return self._runs.known(config, case, stored.get(key), 0.0 if rule else limit)

        if outcome := known():
            await checkpoint()  # a long replay of hits must not starve the daemon
            return outcome
        while not (outcome := known()):
            if name not in cache.in_flight:
                lease = await self._take_lease(config, case, name, limit)
                if name in cache.in_flight or known() or self._must_wait(case):
                    await lease.__aexit__()
                else:
                    self._start(lease, config, case, name, limit, rule)
            if ended := cache.in_flight.get(name):
                await ended.wait()
        return outcome

    def take_over(self, lease: Lease, config: Config, case: Case, limit: float) -> None:
        """A run that was started before this attempt, and that goes on under `lease`."""
        name = self._name(self._runs.key(config, case), case)
        self._start(lease, config, case, name, limit, None)

    async def drain(self) -> None:
        """Start no further run, and wait for those in flight."""
        self._draining = True
        await self._runs_in_flight()

    def _name(self, key: RunKey, case: Case) -> Hashable:
        """Sessions share a run in flight, as they would a stored one."""
        return (self, key, case) if self.problem.is_held_out(case) else key

    async def _take_lease(self, config: Config, case: Case, name: Hashable, limit: float) -> Lease:
        """The caller must leave it."""
        if self._must_wait(case):
            await self.budget.uncommitted()
        if not self._affords(case):
            await self._refuse()
        describe = partial(self._bound.describe, self.history, config, case, limit)
        lease = self._backend.lease(name, describe, self.problem.cores_of(config))
        await lease.__aenter__()
        if self._draining or not self._affords(case):
            await lease.__aexit__()
            if self._draining:
                await anyio.sleep_forever()
            await self._refuse()
        return lease

    async def _refuse(self) -> NoReturn:
        """A caller may hold much of the budget in open trials, and finalists are chosen next."""
        if self._is_told:
            await self._runs_in_flight()
        raise BudgetSpent

    async def _runs_in_flight(self) -> None:
        for ended in list(self._in_flight):
            await ended.wait()

    def _affords(self, case: Case) -> bool:
        """Tests come on top of the budget, except that of wall time."""
        budget = self.budget
        return (budget.wall_time_left if self._bound.is_test(case.instance) else budget.left) > 0

    def _must_wait(self, case: Case) -> bool:
        return self.budget.is_committed and not self._bound.is_test(case.instance)

    def _start(
        self,
        lease: Lease,
        config: Config,
        case: Case,
        name: Hashable,
        limit: float,
        rule: StopRule | None,
    ) -> None:
        ended = self._runs.cache.in_flight[name] = asyncio.Event()
        self._in_flight.add(ended)
        self.budget.start_run(self._most_cpu(config, limit))
        self._tasks.start_soon(self._make_run, lease, config, case, name, limit, rule)

    async def _make_run(
        self,
        lease: Lease,
        config: Config,
        case: Case,
        name: Hashable,
        limit: float,
        rule: StopRule | None,
    ) -> None:
        seconds = most = self._most_cpu(config, limit)
        try:
            with self._until_wall_time_ends():
                seconds = await self.health.perform(lease, config, case, limit, rule)
        except RunLost:
            pass  # whoever still wants it finds no result, and takes a lease again
        finally:
            await lease.__aexit__()
            self.budget.end_run(most, seconds)
            self._in_flight.remove(ended := self._runs.cache.in_flight.pop(name))
            ended.set()

    def _most_cpu(self, config: Config, limit: float) -> float:
        """The budget holds nothing back for a caller's run, as that would block its next ask."""
        return 0.0 if self._is_told else limit * self.problem.most_cpu_per_second(config)

    def _until_wall_time_ends(self) -> AbstractContextManager[object]:
        left = self.budget.wall_time_left
        return nullcontext() if left == math.inf else anyio.move_on_after(left)
