"""The surrogate proposes and runs decide: its best race the default on common cases."""

from collections.abc import Iterator
from itertools import accumulate, takewhile

from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.capping import cap_for
from paretune.daemon.search.guided.settings import (
    INTERIM_CAP_FACTOR,
    INTERIM_CASES_TO_MATCH,
)
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.race import Race
from paretune.daemon.search.strategy import Shortlist
from paretune.daemon.search.validation import finalists_for
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS


class Incumbents:
    """The front so far. A new race replaces it only on enough cases."""

    def __init__(self, evaluator: Evaluator, cases: list[Case]) -> None:
        self._evaluator, self._cases = evaluator, cases
        self._problem, self._history = evaluator.problem, evaluator.history
        self._default = evaluator.problem.space.default
        self._front, self._min_cases = Front([], []), 0

    def front(self) -> Front:
        members, cases = self._front
        if not cases and self._history.has_run(self._default, self._cases[0]):
            members, cases = [self._default], self._cases[:1]
        return Front([config for config in members if not self._history.is_barred(config)], cases)

    def restore(self, front: Front) -> None:
        if all(self._has_run(config, front.cases) for config in [self._default, *front.members]):
            self._front, self._min_cases = front, len(front.cases) // 2

    async def race(self, shortlist: Shortlist, share: float) -> None:
        """For about `share` of the budget."""
        finalists = finalists_for(self._evaluator, shortlist, share, MIN_UNITS, len(self._cases))
        totals = accumulate(self._case_shares(shortlist, finalists))
        paid = takewhile(lambda total: total <= share, totals)
        cases = self._cases[: max(len(list(paid)), 1)]
        if await self._race(await self._qualify(finalists, cases, shortlist), cases):
            to_match = min(len(self._front.cases), INTERIM_CASES_TO_MATCH)
            self._min_cases = max(self._min_cases, to_match)

    async def _qualify(
        self, finalists: list[Config], cases: list[Case], shortlist: Shortlist
    ) -> list[Config]:
        """Those that finish under caps. Early finalists are often slow and so expensive."""
        default, rate = self._default, self._history.cpu_per_second
        seconds = {c: shortlist.seconds[c] / (rate(c) or 1) for c in [default, *finalists]}
        if not await run_all(self._evaluator, ((default, case) for case in cases)):
            return []

        def cap(config: Config, case: Case) -> float | None:
            slowness = max(seconds[config] / seconds[default], 1) if seconds[default] else 1
            usual = self._history.of(default)[case].runtime
            return cap_for(self._evaluator, config, case, INTERIM_CAP_FACTOR * slowness * usual)

        requests = ((config, case, cap(config, case)) for config in finalists for case in cases)
        await run_all(self._evaluator, requests)
        return [config for config in finalists if self._has_run(config, cases)]

    async def _race(self, finalists: list[Config], cases: list[Case]) -> bool:
        members, cases = await Race(self._evaluator, finalists, cases).run()
        entered = any(self._has_run(config, cases) for config in finalists)
        standing = self.front().members
        if not cases or (standing and (not entered or len(cases) < self._min_cases)):
            return False
        defenders = [config for config in standing if self._has_run(config, cases)]
        self._front = Front(self._history.front_of([*members, *defenders], cases), cases)
        return True

    def _case_shares(self, shortlist: Shortlist, finalists: list[Config]) -> Iterator[float]:
        """The share of the budget that each further case of a race takes."""
        configs = dict.fromkeys([self._default, *finalists])
        for case in self._cases:
            missing = [shortlist.seconds[c] for c in configs if not self._history.has_run(c, case)]
            yield self._evaluator.budget.share_of(sum(missing), len(missing))

    def _has_run(self, config: Config, cases: list[Case]) -> bool:
        return all(self._history.has_run(config, case) for case in cases)
