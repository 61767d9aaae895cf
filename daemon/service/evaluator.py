"""The evaluator of real sessions. Cache, sharing of runs in flight, budget and pause live here."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial

import anyio
from anyio.abc import TaskGroup
from anyio.lowlevel import checkpoint

from paretune.daemon.runner.jobs import Ending, Execute, Job, Measurement
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.scheduler import Scheduler
from paretune.daemon.scenario.results import RunResult
from paretune.daemon.search.evaluator import Arguments, BudgetSpent, Result
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.service.budget import share
from paretune.daemon.service.ledger import Ledger
from paretune.daemon.service.setup import Setup
from paretune.daemon.service.watchdog import Watchdog, failure_of, require_finite_budget
from paretune.daemon.space import Config
from paretune.daemon.store.runs import RunKey
from paretune.protocol.activity import ActiveRun
from paretune.protocol.sessions import Session

_TERMINATED = {(Ending.SIGNALLED, signal.SIGTERM), (Ending.EXITED, 128 + signal.SIGTERM)}
_SHUTDOWN_LAG = 1.0
_START_DELAYS = (0.2, 2.0)


class SessionEvaluator:
    """Runs belong to `flights`, not to whoever asked: cancelling that group kills them."""

    def __init__(
        self,
        view: Session,
        setup: Setup,
        ledger: Ledger,
        scheduler: Scheduler,
        executor: LocalExecutor,
        flights: TaskGroup,
    ) -> None:
        self._view, self._setup, self._ledger = view, setup, ledger
        self._scheduler, self._executor, self._flights = scheduler, executor, flights
        self.problem, self.evidence, self.allowance = setup.problem, ledger.evidence, 1.0
        self.watchdog = Watchdog(self.problem)
        target = setup.scenario.target
        own_limits = (target.max_parallel, view.cores and max(view.cores // target.cores, 1))
        self._own_limit = min(filter(None, own_limits), default=None)
        self._turns = self._own_limit and anyio.Semaphore(self._own_limit, fast_acquire=True)
        self._clock_origin = time.monotonic() - view.spent.wall_time
        self._stopped_at: float | None = None
        self._in_flight: set[anyio.Event] = set()
        self._closed = False

    @property
    def slots(self) -> int:
        slots = max(self._scheduler.cores // self._setup.scenario.target.cores, 1)
        return min(slots, self._own_limit or slots)

    @property
    def running(self) -> int:
        return len(self._in_flight)

    @property
    def wall_time(self) -> float:
        return (self._stopped_at or time.monotonic()) - self._clock_origin

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """For work that a budget of wall time does not pay for."""
        self._stopped_at = start = time.monotonic()
        try:
            yield
        finally:
            self._clock_origin += time.monotonic() - start
            self._stopped_at = None

    @property
    def progress(self) -> float:
        """Runs in flight count, so that a budget of runs is met exactly."""
        spent = self._view.spent
        runs = spent.runs + self.running
        return share(self._view.budget, spent.target_time, runs, self.wall_time)

    def share_of_budget(self, seconds: float, runs: int) -> float:
        spent = self._view.spent
        pace = self.wall_time / spent.target_time if spent.target_time else 1 / self.slots
        return share(self._view.budget, seconds, runs, seconds * pace)

    async def recall(self) -> None:
        await self._ledger.recall()

    async def think(self, function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
        return await anyio.to_process.run_sync(function, *args, cancellable=True)

    async def run(self, config: Config, case: Case, cap: float | None = None) -> Outcome:
        limit = min(cap or self.problem.cutoff, self.problem.cutoff)
        key, cache = self._ledger.key(config, case), self._ledger.cache
        runs = await cache.runs_of(key.config)
        if outcome := self._ledger.reuse(config, case, runs.get(key), limit):
            await checkpoint()  # a long replay of hits must not starve the daemon
            return outcome
        while True:
            if key not in cache.flights:
                known = runs.get(key)
                async with AsyncExitStack() as held:
                    execute = await self._take_slot(held, config, case, limit)
                    if key not in cache.flights and runs.get(key) is known:
                        self._launch(held.pop_all(), execute, config, case, key, limit)
            if flight := cache.flights.get(key):
                await flight.wait()
            if outcome := self._ledger.reuse(config, case, runs.get(key), limit):
                return outcome

    async def drain(self) -> None:
        """Start no further run, and wait for those in flight."""
        self._closed = True
        for flight in list(self._in_flight):
            await flight.wait()

    async def _take_slot(
        self, held: AsyncExitStack, config: Config, case: Case, limit: float
    ) -> Execute:
        self._require_budget(case)
        target = self._setup.scenario.target
        if self._turns:
            await held.enter_async_context(self._turns)
        describe = partial(self._describe, config, case, limit)
        slot = await held.enter_async_context(
            self._scheduler.slot(self._view.session, target.cores, describe)
        )
        if self._closed:
            await held.aclose()
            await anyio.sleep_forever()
        self._require_budget(case)
        return partial(self._execute, slot.cpus if target.pin else None)

    def _describe(self, config: Config, case: Case, limit: float) -> ActiveRun:
        space, instance = self._setup.space, self._setup.instances[case.instance]
        defaults = space.values(space.default)
        return ActiveRun(
            instance=instance.listed or instance.name,
            test=self._setup.is_test(case.instance),
            limit=limit,
            changes={k: v for k, v in space.values(config).items() if defaults.get(k) != v},
        )

    async def _execute(self, cpus: tuple[int, ...] | None, job: Job) -> Measurement:
        run = await self._executor.execute(job, cpus)
        for delay in _START_DELAYS:
            if run.ending is not Ending.NOT_STARTED or not self.evidence.has_success:
                break
            await anyio.sleep(delay)  # it has started before: the machine may be at fault
            run = await self._executor.execute(job, cpus)
        if (run.ending, run.code) in _TERMINATED:
            # Slurm and systemd signal every process. If our turn follows, this was no crash.
            await anyio.sleep(_SHUTDOWN_LAG)
        return run

    def _require_budget(self, case: Case) -> None:
        if not self._setup.is_test(case.instance) and self.progress >= self.allowance:
            raise BudgetSpent

    def _launch(
        self,
        held: AsyncExitStack,
        execute: Execute,
        config: Config,
        case: Case,
        key: RunKey,
        limit: float,
    ) -> None:
        cache = self._ledger.cache
        cache.flights[key] = ended = anyio.Event()
        self._in_flight.add(ended)

        async def fly() -> None:
            try:
                async with held:
                    result = await self._setup.perform(execute, config, case, limit)
                    if result.loaded:
                        await cache.depend_on(result.loaded)
                    self._settle(config, case, key, limit, result)
            finally:
                self._in_flight.remove(ended)
                del cache.flights[key]
                ended.set()

        self._flights.start_soon(fly)

    def _settle(
        self, config: Config, case: Case, key: RunKey, limit: float, result: RunResult
    ) -> None:
        suspect = result.status.is_failure and not self.evidence.has_success
        if result.abort or suspect:
            run = self._setup.report_result(config, case, limit, result)
            if result.abort:
                raise failure_of("A run has ended the session", run)
            self.watchdog.note_failure(config, run)
        self._ledger.pay(config, case, key, limit, result)
        if suspect and self.watchdog.has_seen_enough:
            raise self.watchdog.failure()
        require_finite_budget(self._view.budget, self._view.spent)
