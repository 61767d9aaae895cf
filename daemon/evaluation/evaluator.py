"""The evaluator of real sessions: a stored run if there is one, and else a new one, made once."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

import anyio
from anyio.abc import TaskGroup
from anyio.lowlevel import checkpoint

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.health import HealthCheck
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.runner.backend import Backend, Lease, RunLost
from paretune.daemon.runner.compute_pool import run_in_worker
from paretune.daemon.search.budget import BudgetMeter
from paretune.daemon.search.evaluator import Arguments, BudgetSpent, Result
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space import Config
from paretune.daemon.store.runs import RunKey


class SessionEvaluator:
    """Runs belong to `tasks`, not to whoever asked: cancelling that group kills them."""

    def __init__(
        self,
        bound: BoundScenario,
        runs: SessionRuns,
        health: HealthCheck,
        backend: Backend,
        tasks: TaskGroup,
    ) -> None:
        self._bound, self._runs, self.health = bound, runs, health
        self._backend, self._tasks = backend, tasks
        self.problem, self.history = bound.problem, runs.history
        self.budget = BudgetMeter(runs.payer.account, backend.clock, lambda: backend.slots)
        self._in_flight: set[asyncio.Event] = set()
        self._draining = False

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
        return await run_in_worker(function, *args)

    async def run(self, config: Config, case: Case, cap: float | None = None) -> Outcome:
        limit = min(cap or self.problem.cutoff, self.problem.cutoff)
        key, cache = self._runs.key(config, case), self._runs.cache
        stored = await cache.runs_of(key.config)
        if outcome := self._runs.reuse(config, case, stored.get(key), limit):
            await checkpoint()  # a long replay of hits must not starve the daemon
            return outcome
        while True:
            if key not in cache.in_flight:
                known = stored.get(key)
                lease = await self._take_lease(config, case, key, limit)
                if key not in cache.in_flight and stored.get(key) is known:
                    self._start(lease, config, case, key, limit)
                else:
                    await lease.__aexit__()
            if ended := cache.in_flight.get(key):
                await ended.wait()
            if outcome := self._runs.reuse(config, case, stored.get(key), limit):
                return outcome

    async def drain(self) -> None:
        """Start no further run, and wait for those in flight."""
        self._draining = True
        for ended in list(self._in_flight):
            await ended.wait()

    async def _take_lease(self, config: Config, case: Case, key: RunKey, limit: float) -> Lease:
        """The caller must leave it."""
        if not self._affords(case):
            raise BudgetSpent
        lease = self._backend.lease(key, partial(self._bound.describe, config, case, limit))
        await lease.__aenter__()
        if self._draining or not self._affords(case):
            await lease.__aexit__()
            if self._draining:
                await anyio.sleep_forever()
            raise BudgetSpent
        return lease

    def _affords(self, case: Case) -> bool:
        return self._bound.is_test(case.instance) or self.budget.left > 0

    def _start(self, lease: Lease, config: Config, case: Case, key: RunKey, limit: float) -> None:
        ended = self._runs.cache.in_flight[key] = asyncio.Event()
        self._in_flight.add(ended)
        self.budget.start_run()

        async def make_run() -> None:
            try:
                await self.health.perform(lease, config, case, limit)
            except RunLost:
                pass  # whoever still wants it finds no result, and takes a lease again
            finally:
                await lease.__aexit__()
                self.budget.end_run()
                self._in_flight.remove(self._runs.cache.in_flight.pop(key))
                ended.set()

        self._tasks.start_soon(make_run)
