"""The evaluator of real sessions. Cache, sharing of runs in flight, budget and pause live here."""

import asyncio
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter

import anyio
from anyio.abc import TaskGroup
from anyio.lowlevel import checkpoint

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.crew import Crew
from paretune.daemon.evaluation.disk_space import require_room
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.evaluation.streak import Streak
from paretune.daemon.evaluation.watchdog import Watchdog, failure_of, require_finite_budget
from paretune.daemon.runner.backend import CrashesInDoubt, RunRequest, RunLost, Lease, Backend
from paretune.daemon.runner.compute_pool import run_in_worker
from paretune.daemon.runner.jobs import Termination, Execute, Job, Measurement
from paretune.daemon.search.budget import share
from paretune.daemon.search.evaluator import Arguments, BudgetSpent, Result
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space import Config
from paretune.daemon.store.runs import RunKey
from paretune.daemon.target.result import RunResult
from paretune.protocol.activity import ActiveRun
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Session

_TERMINATED = {(Termination.SIGNALLED, signal.SIGTERM), (Termination.EXITED, 128 + signal.SIGTERM)}
_SHUTDOWN_LAG = 1.0
_START_DELAYS = (0.2, 2.0)
_SLOTS_GAP = 0.2  # seconds between looks at how many there are
_WITNESS_TRIES = 3  # a target may also crash at random


class SessionEvaluator:
    """Runs belong to `flights`, not to whoever asked: cancelling that group kills them."""

    def __init__(
        self, view: Session, bound: BoundScenario, session_runs: SessionRuns, backend: Backend, flights: TaskGroup
    ) -> None:
        self._view, self._bound, self._session_runs = view, bound, session_runs
        self._backend, self._flights = backend, Crew(flights)
        self.problem, self.history, self.allowance = bound.problem, session_runs.history, 1.0
        self.watchdog = Watchdog(self.problem)
        self.streak = Streak(session_runs, self.problem.train_count)
        own_limit = backend.requirements.most_runs
        self._turns = own_limit and anyio.Semaphore(own_limit, fast_acquire=True)
        self._clock_origin = self._now() - view.spent.wall_time
        self._stopped_at: float | None = None
        self._in_flight: set[asyncio.Event] = set()
        self._closed = False

    @property
    def slots(self) -> int:
        return self._backend.slots

    @contextmanager
    def watching_slots(self, gained: Callable[[], None]) -> Iterator[None]:
        timer: asyncio.TimerHandle

        def look(before: int) -> None:
            nonlocal timer
            timer = loop.call_later(_SLOTS_GAP, look, self.slots)
            if self.slots > before:
                gained()

        loop = asyncio.get_running_loop()
        timer = loop.call_later(_SLOTS_GAP, look, self.slots)
        try:
            yield
        finally:
            timer.cancel()

    @property
    def running(self) -> int:
        return len(self._in_flight)

    @property
    def wall_time(self) -> float:
        return (self._stopped_at or self._now()) - self._clock_origin

    def _now(self) -> float:
        """Waiting for a cluster to have workers is not charged."""
        return time.monotonic() - self._backend.stalled

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """For work that a budget of wall time does not pay for."""
        self._stopped_at = start = self._now()
        try:
            yield
        finally:
            self._clock_origin += self._now() - start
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
        await self._session_runs.recall()

    async def run_in_worker(self, function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
        return await run_in_worker(function, *args)

    async def run(self, config: Config, case: Case, cap: float | None = None) -> Outcome:
        limit = min(cap or self.problem.cutoff, self.problem.cutoff)
        key, cache = self._session_runs.key(config, case), self._session_runs.cache
        runs = await cache.runs_of(key.config)
        if outcome := self._session_runs.reuse(config, case, runs.get(key), limit):
            await checkpoint()  # a long replay of hits must not starve the daemon
            return outcome
        while True:
            if key not in cache.flights:
                known = runs.get(key)
                lease = await self._take_seat(config, case, key, limit)
                if key not in cache.flights and runs.get(key) is known:
                    cache.flights[key] = asyncio.Event()
                    self._in_flight.add(cache.flights[key])
                    self._flights.start_soon(partial(self._fly, lease, config, case, key, limit))
                else:
                    await self._leave(lease)
            if flight := cache.flights.get(key):
                await flight.wait()
            if outcome := self._session_runs.reuse(config, case, runs.get(key), limit):
                return outcome

    async def drain(self) -> None:
        """Start no further run, and wait for those in flight."""
        self._closed = True
        for flight in list(self._in_flight):
            await flight.wait()

    async def _take_seat(self, config: Config, case: Case, key: RunKey, limit: float) -> Lease:
        """It must be given back with `_leave`."""
        if not self._affords(case):
            raise BudgetSpent
        if self._turns:
            await self._turns.acquire()
        try:
            lease = self._backend.lease(key, partial(self._describe, config, case, limit))
            await lease.__aenter__()
        except BaseException:
            if self._turns:
                self._turns.release()
            raise
        if self._closed or not self._affords(case):
            await self._leave(lease)
            if self._closed:
                await anyio.sleep_forever()
            raise BudgetSpent
        return lease

    async def _leave(self, lease: Lease) -> None:
        await lease.__aexit__()
        if self._turns:
            self._turns.release()

    def _describe(self, config: Config, case: Case, limit: float) -> ActiveRun:
        space, instance = self._bound.space, self._bound.instances[case.instance]
        return ActiveRun(
            instance=instance.as_listed,
            test=self._bound.is_test(case.instance),
            limit=limit,
            changes=space.changes(config),
        )

    def _run_request(self, config: Config, case: Case, limit: float) -> RunRequest[RunResult]:
        bound = self._bound
        return RunRequest(
            lambda execute: bound.perform(partial(self._execute, execute), config, case, limit),
            attrgetter("status"),
            partial(bound.instance_files, bound.instances[case.instance]),
        )

    async def _execute(self, execute: Execute, job: Job) -> Measurement:
        run = await execute(job)
        for delay in _START_DELAYS:
            if run.ending is not Termination.NOT_STARTED or not self.history.has_success:
                break
            await anyio.sleep(delay)  # it has started before: the machine may be at fault
            run = await execute(job)
        if (run.ending, run.code) in _TERMINATED:
            # Slurm and systemd signal every process. If our turn follows, this was no crash.
            await anyio.sleep(_SHUTDOWN_LAG)
        return run

    def _affords(self, case: Case) -> bool:
        return self._bound.is_test(case.instance) or self.progress < self.allowance

    async def _fly(self, lease: Lease, config: Config, case: Case, key: RunKey, limit: float) -> None:
        cache = self._session_runs.cache
        try:
            result = await lease.perform(self._run_request(config, case, limit))
            await self._rule_out_other_causes(case, result)
            if result.loaded:
                await cache.depend_on(result.loaded)
            self._settle(config, case, key, limit, result)
            if result.status is RunStatus.CRASHED and (witness := self.streak.witness()):
                await self._require_success(lease, *witness)
        except CrashesInDoubt:
            self.streak.annul()
            raise
        except RunLost:
            pass  # whoever still wants it finds no result, and takes a seat again
        finally:
            await self._leave(lease)
            ended = cache.flights.pop(key)
            self._in_flight.remove(ended)
            ended.set()

    async def _rule_out_other_causes(self, case: Case, result: RunResult) -> None:
        """Runs that cannot work fail fast, and would use up a budget of runs within seconds."""
        if result.status in (RunStatus.CRASHED, RunStatus.WRONG):
            await require_room(self._bound.context, result)
            if self._session_runs.require_inputs:
                await self._session_runs.require_inputs(case)

    async def _require_success(self, lease: Lease, config: Config, case: Case) -> None:
        """Repeats a run free of charge. What no file shows, such as a lost licence, shows here."""
        cutoff = self.problem.cutoff
        for _ in range(_WITNESS_TRIES):
            result = await lease.perform(self._run_request(config, case, cutoff))
            if result.status is not RunStatus.CRASHED:
                return self.streak.end()
        self.streak.annul()
        run = self._bound.report_result(config, case, cutoff, result)
        raise failure_of("The latest crashes do not count, as a run that worked fails now", run)

    def _settle(
        self, config: Config, case: Case, key: RunKey, limit: float, result: RunResult
    ) -> None:
        suspect = result.status.is_failure and not self.history.has_success
        if result.abort or suspect:
            run = self._bound.report_result(config, case, limit, result)
            if result.abort:
                raise failure_of("A run has ended the session", run)
            self.watchdog.note_failure(config, run)
        self._session_runs.pay(config, case, key, limit, result)
        self.streak.note(config, case, result.status)
        if suspect and self.watchdog.has_seen_enough:
            raise self.watchdog.failure()
        require_finite_budget(self._view.budget, self._view.spent)
