"""One session's runs: those that it finds in the cache, and those that it pays for."""

import math
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

from paretune.daemon.cache.run_cache import TargetCache
from paretune.daemon.evaluation.bound_scenario import BoundScenario, stored_form
from paretune.daemon.inputs import InputError
from paretune.daemon.search.budget import Account
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.store.runs import Purpose, RunKey, StoredRun
from paretune.daemon.target.result import RunResult
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Session, Spent


class Payer(NamedTuple):
    """Who is charged for runs."""

    session: int
    purpose: Purpose
    account: Account | Session
    spent_on: Callable[[Case], Spent]  # tests come on top of a session's budget
    save: Callable[[], None]  # called with no await since a run was stored


class KnownRun(NamedTuple):
    config: Config
    case: Case
    outcome: Outcome


class SessionRuns:
    def __init__(
        self, payer: Payer, bound: BoundScenario, cache: TargetCache, instance_ids: list[int]
    ) -> None:
        self.payer, self._bound, self.cache = payer, bound, cache
        self.history = RunHistory(bound.problem)
        self.unverified: list[RunKey] = []  # paid for since the files were last seen unchanged
        self._config_ids: dict[Config, int] = {}
        self.instance_ids = instance_ids
        self._hits = 0

    def key(self, config: Config, case: Case) -> RunKey:
        if config not in self._config_ids:
            self._config_ids[config] = self._bound.keys.config_id(config)
        instance = self.instance_ids[case.instance]
        return RunKey(self._config_ids[config], instance, self._bound.keys.seed(case))

    def known(
        self, config: Config, case: Case, stored: StoredRun | None, limit: float
    ) -> Outcome | None:
        """What the history or else the stored run says of a run under `limit`, if enough."""
        outcome = self.history.of(config).get(case)
        if outcome and (outcome.status is not RunStatus.CAPPED or outcome.runtime >= limit):
            return outcome
        if stored is None or (stored.was_cut_short and stored.time_limit < limit):
            return None
        return None if self._bound.problem.is_held_out(case) else self._reuse(config, case, stored)

    def _reuse(self, config: Config, case: Case, run: StoredRun) -> Outcome:
        if run.session != self.payer.session and case not in self.history.of(config):
            # Counted afresh after a restart, which meets the same hits again.
            self._hits, spent = self._hits + 1, self.payer.account.spent
            spent.cached = max(spent.cached, self._hits)
        return self._add(config, case, run, is_own=run.session == self.payer.session)

    def _add(self, config: Config, case: Case, run: StoredRun, *, is_own: bool = True) -> Outcome:
        """The run joins the history, also under each other cutoff that it answers."""
        outcomes = {
            each: self._bound.outcome(each, case, run)._replace(is_own=is_own)
            for each in self._bound.problem.with_each_cutoff(config)
        }
        for each, outcome in outcomes.items():
            if each == config or outcome.status is not RunStatus.CAPPED:
                self.history.add(each, case, outcome)
        return outcomes[config]

    def outcome_of(self, config: Config, case: Case, limit: float, result: RunResult) -> Outcome:
        run, _ = stored_form(result, case, limit, 0, Purpose.SESSION)
        return self._bound.outcome(config, case, run)

    async def recall_held_out(self) -> None:
        """The session's own runs of validation and test, from before a restart."""
        payer, bound = self.payer, self._bound
        for listed in await self.cache.held_out_by(payer.session, bound.problem.train_count):
            if listed.run.purpose in (Purpose.SESSION, payer.purpose):
                case = Case(listed.position, listed.run.repeat)
                self._add(bound.config_of(listed), case, listed.run)

    async def recall(self, configs: float = math.inf, runs: float = math.inf) -> None:
        """Of others' test runs only wrong answers count: they bar a configuration for good.

        With limits it takes a fair sample, since configurations come in the order of their hashes.
        """
        async with aclosing(self._stored()) as stored:
            async for cases in stored:
                if runs <= 0 or len(self.history.outcomes) >= configs:
                    break
                for config, case, run in cases:
                    if not self._bound.is_test(case.instance):
                        self._reuse(config, case, run)
                    elif run.status == RunStatus.WRONG:
                        self.history.answer_check.reject(config)
                runs -= len(cases)

    async def stored_successes(self, configs: int) -> list[KnownRun]:
        """The quickest stored success of each of so many configurations."""
        found: list[KnownRun] = []
        async with aclosing(self._stored()) as stored:
            async for cases in stored:
                outcomes = (KnownRun(*each[:2], self._bound.outcome(*each)) for each in cases)
                usable = [
                    r
                    for r in outcomes
                    if r.outcome.costs and not self._bound.is_test(r.case.instance)
                ]
                found += sorted(usable, key=lambda run: run.outcome.runtime)[:1]
                if len(found) >= configs:
                    break
        return found

    async def _stored(self) -> AsyncGenerator[list[tuple[Config, Case, StoredRun]], None]:
        """The cached runs that are of this space and these instances, by configuration."""
        problem = self._bound.problem
        positions: dict[int, list[int]] = {}
        for position, instance in enumerate(self.instance_ids):
            positions.setdefault(instance, []).append(position)
        async for config_id, values in self.cache.configs():
            try:
                config = self._bound.space.config(values)
            except InputError:
                continue
            if self._bound.keys.config_id(config) != config_id:
                continue  # from another space, in which these values mean other arguments
            yield [
                (problem.stopped_at(config, run.time_limit), Case(position, run.repeat), run)
                for key, run in (await self.cache.runs_of(config_id)).items()
                if run.repeat == 0 or not problem.deterministic
                for position in positions.get(key.instance, ())
            ]

    def pay(
        self, config: Config, case: Case, limit: float, result: RunResult, *, reusable: bool = True
    ) -> Outcome:
        """Store a run and charge it, in one commit. It joins the history."""
        spent = self.payer.spent_on(case)
        if result.status is RunStatus.CAPPED:
            spent.capped += 1
            spent.capped_time += result.runtime
        elif result.status.is_failure:
            spent.failed += 1
            spent.failed_time += result.runtime
        run = self._store(config, case, limit, result, self.payer.purpose, spent, reusable)
        self.unverified.append(self.key(config, case))
        return self._add(config, case, run)

    def pay_for_control(self, known: KnownRun, result: RunResult, spent: Spent) -> None:
        spent.control += 1
        spent.control_time += result.runtime
        purpose = self.payer.purpose or Purpose.CONTROL  # those of `explain` stay out of the logs
        self._store(*known[:2], self._bound.problem.cutoff, result, purpose, spent, False)

    def _store(
        self,
        config: Config,
        case: Case,
        limit: float,
        result: RunResult,
        purpose: Purpose,
        spent: Spent,
        reusable: bool,
    ) -> StoredRun:
        run, output = stored_form(result, case, limit, self.payer.session, purpose)
        key, values = self.key(config, case), partial(self._bound.runner.given, config)
        failure = output if result.status.is_failure else None
        self.cache.add(key, values, run, case.instance, failure, reusable=reusable)
        spent.target_time += result.runtime
        spent.runs += 1
        self.payer.save()
        return run
