"""One session's runs: those that it finds in the cache, and those that it pays for."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from paretune.daemon.cache.run_cache import TargetCache
from paretune.daemon.evaluation.bound_scenario import BoundScenario, stored_form
from paretune.daemon.evaluation.outcomes import outcome_of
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


class SessionRuns:
    def __init__(
        self, payer: Payer, bound: BoundScenario, cache: TargetCache, instance_ids: list[int]
    ) -> None:
        self.payer, self._bound, self.cache = payer, bound, cache
        self.history = RunHistory(bound.problem)
        self.unverified: list[RunKey] = []  # paid for since the files were last seen unchanged
        self._config_ids: dict[Config, int] = {}
        self.instance_ids = instance_ids
        self._hits: Counter[bool] = Counter()  # by whether they count within the budget

    def key(self, config: Config, case: Case) -> RunKey:
        if config not in self._config_ids:
            self._config_ids[config] = self._bound.keys.config_id(config)
        instance = self.instance_ids[case.instance]
        return RunKey(self._config_ids[config], instance, self._bound.keys.seed(case))

    def reuse(
        self, config: Config, case: Case, run: StoredRun | None, limit: float
    ) -> Outcome | None:
        """What a stored run says of one under `limit`, if enough. It joins the history."""
        if run is None or (run.was_cut_short and run.time_limit < limit):
            return None
        if (known := self.history.of(config).get(case)) is None:
            if (run.session, run.purpose) != (self.payer.session, self.payer.purpose):
                self._count_hit(self.payer.spent_on(case))
        elif known.status is not RunStatus.CAPPED:
            return known
        outcome = self._outcome(case, run)
        self.history.add(config, case, outcome)
        return outcome

    def _count_hit(self, spent: Spent) -> None:
        """Counted afresh after a restart, which meets the same hits again."""
        within = spent is self.payer.account.spent
        self._hits[within] += 1
        spent.cached = max(spent.cached, self._hits[within])

    def _outcome(self, case: Case, run: StoredRun) -> Outcome:
        return outcome_of(run, self._bound.problem, self._bound.instances[case.instance].answer)

    async def recall(self, configs: float = math.inf, runs: float = math.inf) -> None:
        """Of test runs only wrong answers count: they bar a configuration for good.

        With limits it takes a fair sample, since configurations come in the order of their hashes.
        """
        positions: dict[int, list[int]] = {}
        for position, instance in enumerate(self.instance_ids):
            positions.setdefault(instance, []).append(position)
        async for config_id, values in self.cache.configs():
            if runs <= 0 or len(self.history.outcomes) >= configs:
                break
            try:
                config = self._bound.space.config(values)
            except InputError:
                continue
            if self._bound.keys.config_id(config) != config_id:
                continue  # from another space, in which these values mean other arguments
            for key, run in list((await self.cache.runs_of(config_id)).items()):
                if run.repeat == 0 or not self._bound.problem.deterministic:
                    for position in positions.get(key.instance, ()):
                        if not self._bound.is_test(position) or run.status == RunStatus.WRONG:
                            self.reuse(config, Case(position, run.repeat), run, 0)
            runs -= len(self.history.of(config))

    def pay(self, config: Config, case: Case, limit: float, result: RunResult) -> None:
        """Store a run and charge it, in one commit."""
        key, payer = self.key(config, case), self.payer
        run, output = stored_form(result, case, limit, payer.session, payer.purpose)
        failure = output if result.status.is_failure else None
        self.cache.add(key, partial(self._bound.space.values, config), run, case.instance, failure)
        self.unverified.append(key)
        spent = payer.spent_on(case)
        spent.target_time += result.runtime
        spent.runs += 1
        if result.status is RunStatus.CAPPED:
            spent.capped += 1
            spent.capped_time += result.runtime
        elif result.status.is_failure:
            spent.failed += 1
            spent.failed_time += result.runtime
        payer.save()
        self.history.add(config, case, self._outcome(case, run))

    def forget_failures(self) -> None:
        """Where nothing works, the cause may lie outside the key, as a missing licence does."""
        self.cache.forget(
            self.key(config, case)
            for config, runs in self.history.outcomes.items()
            for case, outcome in runs.items()
            if outcome.status.is_failure
        )
