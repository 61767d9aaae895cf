"""Making a run, and telling a configuration's failures from those of the machine or target."""

import signal
from collections.abc import Awaitable, Callable
from functools import partial
from operator import attrgetter

import anyio

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.disk_space import require_room
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.evaluation.streak import Streak
from paretune.daemon.evaluation.watchdog import Watchdog, failure_of, require_finite_budget
from paretune.daemon.runner.backend import CrashesInDoubt, Lease, RunRequest
from paretune.daemon.runner.jobs import Execute, Job, Measurement, Termination
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.daemon.target.result import RunResult
from paretune.protocol.runs import RunStatus

InputCheck = Callable[[Case], Awaitable[None]]  # raises if what a run reads has changed

_TERMINATED = {(Termination.SIGNALLED, signal.SIGTERM), (Termination.EXITED, 128 + signal.SIGTERM)}
_SHUTDOWN_LAG = 1.0
_START_DELAYS = (0.2, 2.0)
_WITNESS_TRIES = 3  # a target may also crash at random


class HealthCheck:
    def __init__(self, bound: BoundScenario, runs: SessionRuns, require_inputs: InputCheck) -> None:
        self._bound, self._runs, self._require_inputs = bound, runs, require_inputs
        self.watchdog = Watchdog(bound.problem)
        self.streak = Streak(runs, bound.problem.train_count)

    async def perform(self, lease: Lease, config: Config, case: Case, limit: float) -> None:
        """Makes the run and stores it. May raise RunLost."""
        try:
            result = await lease.perform(self._request(config, case, limit))
            if result.status in (RunStatus.CRASHED, RunStatus.WRONG):
                # Runs that cannot work fail fast, and would use up a budget of runs in seconds.
                await require_room(self._bound.context, result)
                await self._require_inputs(case)
            if result.loaded:
                await self._runs.cache.depend_on(result.loaded)
            self._store(config, case, limit, result)
            if result.status is RunStatus.CRASHED and (witness := self.streak.witness()):
                await self._require_success(lease, *witness)
        except CrashesInDoubt:
            self.streak.annul()
            raise

    def _request(self, config: Config, case: Case, limit: float) -> RunRequest[RunResult]:
        bound = self._bound
        return RunRequest(
            lambda execute: bound.perform(partial(self._execute, execute), config, case, limit),
            attrgetter("status"),
            partial(bound.keys.instance_files, bound.instances[case.instance]),
        )

    async def _execute(self, execute: Execute, job: Job) -> Measurement:
        run = await execute(job)
        for delay in _START_DELAYS:
            if run.ending is not Termination.NOT_STARTED or not self._runs.history.has_success:
                break
            await anyio.sleep(delay)  # it has started before: the machine may be at fault
            run = await execute(job)
        if (run.ending, run.code) in _TERMINATED:
            # Slurm and systemd signal every process. If our turn follows, this was no crash.
            await anyio.sleep(_SHUTDOWN_LAG)
        return run

    async def _require_success(self, lease: Lease, config: Config, case: Case) -> None:
        """Repeats a run free of charge. What no file shows, such as a lost licence, shows here."""
        cutoff = self._bound.problem.cutoff
        for _ in range(_WITNESS_TRIES):
            result = await lease.perform(self._request(config, case, cutoff))
            if result.status is not RunStatus.CRASHED:
                return self.streak.end()
        self.streak.annul()
        run = self._bound.report_result(config, case, cutoff, result)
        raise failure_of("The latest crashes do not count, as a run that worked fails now", run)

    def _store(self, config: Config, case: Case, limit: float, result: RunResult) -> None:
        suspect = result.status.is_failure and not self._runs.history.has_success
        if result.abort or suspect:
            run = self._bound.report_result(config, case, limit, result)
            if result.abort:
                raise failure_of("A run has ended the session", run)
            self.watchdog.note_failure(config, run)
        self._runs.pay(config, case, limit, result)
        self.streak.note(config, case, result.status)
        if suspect and self.watchdog.has_seen_enough:
            raise self.watchdog.failure()
        account = self._runs.payer.account
        require_finite_budget(account.budget, account.spent)
