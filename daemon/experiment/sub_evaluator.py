"""Searches that share an evaluator's runs, while each pays and learns as if it were alone."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from math import inf

import anyio

from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.search.budget import Account, BudgetMeter
from paretune.daemon.search.evaluator import Arguments, BudgetSpent, Evaluator, Result
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.protocol.comparison import Effort
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Budget

CapsByRun = dict[tuple[Config, Case], float]


class SharedRuns:
    """Answers as a fresh run under the cap would, and alike each time that it is asked.

    Times vary, so a run that was capped may end within that cap when it is repeated under a
    higher one. `contradicted_caps` holds those caps, which still count as exceeded.
    """

    def __init__(self, evaluator: Evaluator, contradicted_caps: CapsByRun) -> None:
        self.evaluator, self.contradicted_caps = evaluator, contradicted_caps
        self._exceeded: CapsByRun = {}

    async def run(
        self, config: Config, case: Case, cap: float | None, rule: StopRule | None = None
    ) -> Outcome:
        """The rule is applied to the curve afterwards, so that each search finds the same run."""
        outcome, key = await self.evaluator.run(config, case, cap), (config, case)
        if outcome.status is RunStatus.CAPPED:
            self._exceeded[key] = max(outcome.runtime, self._exceeded.get(key, 0.0))
        elif outcome.runtime < (exceeded := self._exceeded.pop(key, 0.0)):
            self.contradicted_caps[key] = exceeded
        if cap is not None and outcome.runtime < cap <= self.contradicted_caps.get(key, 0.0):
            wall_time = outcome.wall_time * cap / outcome.runtime if outcome.runtime else cap
            outcome = outcome._replace(runtime=cap, wall_time=wall_time)
        return outcome.cut_short(cap, rule) or outcome


class SubEvaluator:
    """The evaluator of one search: one slot, a budget of its own, and no runs but its own.

    `problem` may have only some of the shared evaluator's objectives.
    """

    slots = 1

    def __init__(self, shared: SharedRuns, problem: Problem, budget: Budget) -> None:
        self.problem, self.history = problem, RunHistory(problem)
        self._shared, self._account = shared, Account(budget)
        self.budget = BudgetMeter(self._account)
        self._columns = list(map(shared.evaluator.problem.objectives.index, problem.objectives))
        # Known runs queue too, so that the order never depends on how long a run took.
        self._turn = anyio.Lock()

    def watching_slots(self, gained: Callable[[], None]) -> AbstractContextManager[None]:
        return nullcontext()

    @property
    def charged(self) -> Effort:
        return Effort(self._account.spent.target_time, self._account.spent.runs)

    async def run(
        self, config: Config, case: Case, cap: float | None = None, rule: StopRule | None = None
    ) -> Outcome:
        cap = cap if cap and cap < self.problem.cutoff else None
        needed = 0.0 if rule else cap or inf
        async with self._turn:
            known = self.history.of(config).get(case)
            if known and (known.status is not RunStatus.CAPPED or known.runtime >= needed):
                return known
            if self.budget.left <= 0:
                raise BudgetSpent
            outcome = await self._shared.run(config, case, cap, rule)
            if outcome.costs:
                outcome = outcome._replace(costs=tuple(outcome.costs[at] for at in self._columns))
            self.history.add(config, case, outcome)
            self._account.spent.target_time += outcome.paid
            self._account.spent.runs += 1
            return outcome

    async def recall(self) -> None:
        """There is nothing to recall, as others' runs are hidden."""

    async def run_in_worker(
        self, function: Callable[[*Arguments], Result], *args: *Arguments
    ) -> Result:
        return await self._shared.evaluator.run_in_worker(function, *args)
