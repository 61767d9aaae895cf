"""Making a run, and telling a configuration's failures from those of the machine or target."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

import anyio
from msgspec.structs import replace

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.control import ControlRuns
from paretune.daemon.evaluation.disk_space import require_room
from paretune.daemon.evaluation.giving_up import (
    FirstFailures,
    SessionFailed,
    described,
    require_finite_budget,
)
from paretune.daemon.evaluation.session_runs import KnownRun, SessionRuns
from paretune.daemon.runner.backend import Backend, Lease, RunLost, RunRequest
from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.search.budget import BudgetMeter, share
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space import Config
from paretune.daemon.store.runs import RunKey
from paretune.daemon.target.result import RunResult
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Spent

InputCheck = Callable[[Case], Awaitable[None]]  # raises if what a run reads has changed

_CONTROL_SHARE = 0.02  # of what a session has spent
_LEAST_CONTROL_GAP = 20  # runs
_STORED_SAMPLE, _STORED_CHECKED = 12, 3  # configurations looked at, and repeated, before any reuse
_STORED_CHECK_SHARE = 0.05  # of the budget, after which no further one is repeated
_TIMEOUTS_IN_A_ROW = 3, 12  # that call for a control run; it doubles each time that one succeeds


class TargetUnwell(Exception):
    """A control run went wrong. The session pauses, and the message says why."""


class StoredRunsDiffer(Exception):
    """The session cannot go on with them. The message says what a repeated one does."""


@dataclass
class _Machine:
    """What one machine has done since it was last seen to work."""

    has_worked: bool = False
    failures: int = 0
    unsuccessful: list[RunKey] = field(default_factory=list)  # capped runs too


class HealthCheck:
    """A failure counts against a configuration only if it repeats on a machine that works."""

    def __init__(
        self,
        bound: BoundScenario,
        runs: SessionRuns,
        budget: BudgetMeter,
        require_inputs: InputCheck,
        notice: Callable[[str], None],
    ) -> None:
        self._bound, self._runs, self._budget = bound, runs, budget
        self._require_inputs, self._notice = require_inputs, notice
        self._controls, self._first_failures = (
            ControlRuns(bound.problem),
            FirstFailures(bound.problem),
        )
        self._machines: dict[Hashable, _Machine] = {}
        self._patience = _TIMEOUTS_IN_A_ROW[0]
        self._executing, self._news = 0, anyio.Event()
        self._next_control: KnownRun | None = None
        self._unchecked: list[RunKey] = []  # runs since a control run last gave its known result
        self._unchecked_seconds, self._has_changed = 0.0, False
        self._last_control = ""

    def nothing_succeeded(self) -> SessionFailed:
        return self._first_failures.error()

    async def recall_controls(self) -> list[KnownRun]:
        """Stored successes, which can serve as control runs from now on."""
        stored = await self._runs.stored_successes(_STORED_SAMPLE)
        for run in stored:
            self._controls.note_success(run)
        return stored

    async def check_stored_runs(self, backend: Backend) -> None:
        """Call before any is reused. May raise StoredRunsDiffer or TargetUnwell."""
        stored = await self.recall_controls()
        account, default = self._runs.payer.account, self._bound.space.default
        spent, is_resumed = account.spent, account.spent.runs > account.spent.control
        if share(account.budget, spent.target_time, spent.runs, 0) >= 1:
            return  # nothing is left for them to steer
        stored.sort(key=lambda run: (run.config == default, run.outcome.runtime))
        while stored:
            with suppress(RunLost):
                async with backend.lease("control") as lease:
                    if is_resumed:
                        await self._look_for_change(stored[0], lease, spent)
                        return
                    repeat = partial(self._repeat, lease, spent)
                    if change := await self._controls.change_in(stored[0], repeat):
                        raise StoredRunsDiffer(change.words)
                cost = share(account.budget, spent.target_time, spent.runs, 0)
                stored = stored[1:_STORED_CHECKED] if cost < _STORED_CHECK_SHARE else []

    async def perform(
        self, lease: Lease, config: Config, case: Case, limit: float, rule: StopRule | None
    ) -> float:
        """Makes the run, stores it and returns its time. May raise RunLost."""
        machine = self._machines.setdefault(lease.machine, _Machine())
        result = await self._execute(lease, config, case, limit, rule)
        if self._bound.scenario.target.is_external:  # a caller's word is final
            self._store(machine, config, case, limit, result)
            return result.runtime
        if result.status.is_failure:
            result = await self._confirmed(lease, machine, config, case, limit, result)
        if result.loaded:
            await self._runs.cache.depend_on(result.loaded)
        self._store(machine, config, case, limit, result)
        spent, is_test = self._runs.payer.spent_on(case), self._bound.is_test(case.instance)
        if not is_test and self._is_control_due(lease) and self._has_a_run_to_spare(spent):
            assert self._next_control
            await self._look_for_change(self._next_control, lease, spent)
        return result.runtime

    async def _execute(
        self, lease: Lease, config: Config, case: Case, limit: float, rule: StopRule | None = None
    ) -> RunResult:
        bound = self._bound
        request: RunRequest[RunResult] = RunRequest(
            lambda execute: bound.perform(execute, config, case, limit, rule),
            attrgetter("status"),
            partial(bound.keys.instance_files, bound.instances[case.instance]),
            (config, case, limit),
        )
        self._executing += 1
        try:
            return await lease.perform(request)
        finally:
            self._executing -= 1
            if not self._controls.known:
                self._news.set()

    async def _confirmed(
        self,
        lease: Lease,
        machine: _Machine,
        config: Config,
        case: Case,
        limit: float,
        result: RunResult,
    ) -> RunResult:
        """The failure, or what its repeat gave. The budget pays for the time of both."""
        spent = self._runs.payer.spent_on(case)
        if result.status is RunStatus.TIMEOUT and not result.hit_wall_limit:
            if machine.failures + 1 >= self._patience:
                await self._require_success(lease, spent)
                self._patience = min(2 * self._patience, _TIMEOUTS_IN_A_ROW[1])
            return result
        await require_room(self._bound.context, result)
        await self._require_inputs(case)
        while self._executing and not self._controls.known:  # one of those may serve as a control
            self._news = anyio.Event() if self._news.is_set() else self._news
            await self._news.wait()
        if machine.failures or not machine.has_worked or self._bound.problem.is_held_out(case):
            await self._require_success(lease, spent)
        # A wrong answer is not undone by a right one.
        if result.status is RunStatus.WRONG or (result.abort and not self._controls.known):
            return result
        spent.target_time += result.runtime
        repeated = await self._execute(lease, config, case, limit)
        return replace(repeated, loaded=result.loaded + repeated.loaded)

    async def _require_success(self, lease: Lease, spent: Spent) -> None:
        """If no control run succeeds, the machine's latest failures are forgotten."""
        if not self._controls.known:
            return
        machine = self._machines.setdefault(lease.machine, _Machine())
        if await self._controls.any_succeeds(partial(self._repeat, lease, spent)):
            machine.unsuccessful.clear()
            machine.has_worked, machine.failures = True, 0
            return
        self._runs.cache.forget(self._machines.pop(lease.machine, machine).unsuccessful)
        lease.give_up_machine("fails a run that has succeeded before")
        heading = "The latest failures do not count, as a run that worked fails now"
        raise TargetUnwell(f"{heading}. Mend the cause, then resume. {self._last_control}")

    async def _repeat(self, lease: Lease, spent: Spent, known: KnownRun) -> Outcome:
        run = known.config, known.case, self._bound.problem.cutoff
        result = await self._execute(lease, *run)
        if result.status.is_failure:
            await require_room(self._bound.context, result)
            await self._require_inputs(known.case)
            self._last_control = described("That run", self._bound.report_result(*run, result))
        if self._has_a_run_to_spare(spent):
            self._runs.pay_for_control(known, result, spent)
        else:  # like a failure's repeat, it costs only its time
            spent.target_time += result.runtime
        return self._runs.outcome_of(*run, result)

    def _has_a_run_to_spare(self, spent: Spent) -> bool:
        """A budget of runs is never exceeded. What comes on top of it has no limit."""
        account = self._runs.payer.account
        most = account.budget.runs if spent is account.spent else None
        return most is None or spent.runs + self._budget.running < most

    def _is_control_due(self, lease: Lease) -> bool:
        """Once the runs since the last have cost enough to pay for it."""
        if self._has_changed or not self._controls.known:
            return False
        if any(self._bound.problem.cores_of(c.config) > lease.cores for c in self._controls.known):
            return False  # its time would be false
        self._next_control = self._next_control or self._controls.in_turn()
        runs, seconds = len(self._unchecked), self._next_control.outcome.paid
        budget = self._runs.payer.account.budget
        counts_time = budget.target_time or budget.wall_time
        if counts_time and _CONTROL_SHARE * self._unchecked_seconds < seconds:
            return False
        return runs >= (1 / _CONTROL_SHARE if budget.runs else _LEAST_CONTROL_GAP)

    async def _look_for_change(self, known: KnownRun, lease: Lease, spent: Spent) -> None:
        """Drift cannot make a false gain, as validation takes turns. So the session goes on."""
        unchecked, repeat = self._unchecked, partial(self._repeat, lease, spent)
        self._next_control, self._unchecked, self._unchecked_seconds = None, [], 0.0
        change = await self._controls.change_in(known, repeat)
        if change and change.kind == "failure":  # an outage may just be ending
            await self._require_success(lease, spent)
            change = await self._controls.change_in(known, repeat)
        if not change:
            return
        scenario = self._bound.scenario  # an assumption may have missed a rare noise
        is_exact = scenario.target.deterministic and not scenario.assumes_determinism
        if change.kind != "time" and is_exact:
            self._runs.cache.forget(unchecked + self._unchecked)
            raise StoredRunsDiffer(change.words)
        self._has_changed = True
        self._runs.cache.retire()
        self._notice(f"A repeated run {change.words}, so later sessions will reuse no runs.")

    def _store(
        self, machine: _Machine, config: Config, case: Case, limit: float, result: RunResult
    ) -> None:
        runs, status = self._runs, result.status
        if result.abort:
            run = self._bound.report_result(config, case, limit, result)
            raise SessionFailed(described("A run has ended the session", run))
        # Until something succeeds, the cause may lie outside the key, as a missing licence does.
        in_doubt = not (self._controls.known or runs.outcome_of(config, case, limit, result).costs)
        outcome, key = (
            runs.pay(config, case, limit, result, reusable=not in_doubt),
            runs.key(config, case),
        )
        self._unchecked.append(key)
        self._unchecked_seconds += result.runtime
        if outcome.costs:
            machine.has_worked, machine.failures = True, 0
            machine.unsuccessful.clear()
            self._controls.note_success(KnownRun(config, case, outcome))
        else:
            machine.failures += status.is_failure
            machine.unsuccessful.append(key)
        if status.is_failure and not runs.history.has_success:
            self._first_failures.note(
                config, self._bound.report_result(config, case, limit, result)
            )
        require_finite_budget(runs.payer.account.budget, runs.payer.account.spent)
