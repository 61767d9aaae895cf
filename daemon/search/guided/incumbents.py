"""The surrogate proposes and runs decide: its best race the default on common cases."""

from collections.abc import Iterator
from itertools import accumulate, islice, takewhile
from math import sqrt

from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.capping import cap_for
from paretune.daemon.search.guided.model_updater import Proposals
from paretune.daemon.search.guided.settings import (
    FINALIST_NOISE_RANGE,
    FINALISTS_PER_OBJECTIVE,
    INTERIM_CAP_FACTOR,
    INTERIM_CASES_TO_MATCH,
    MIN_FINALIST_LIMIT,
)
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.validation import Validation
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.pareto import select_front

_UNLIMITED_RUNS = 1e9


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

    def finalists(self, proposals: Proposals, share: float) -> list[Config]:
        """As many as `share` of the budget can tell apart. Few and sure beats many and vague."""
        batch, ranked = proposals.batch, proposals.ranked
        seconds = sum(proposals.seconds[config] for config in ranked) / len(ranked)
        run_share = self._evaluator.budget.share_of(seconds, 1)
        runs = min(max(share, 0) / run_share, _UNLIMITED_RUNS) if run_share else _UNLIMITED_RUNS
        least_noise, most_noise = FINALIST_NOISE_RANGE
        precision = most_noise / min(max(batch.loss_noise, least_noise), most_noise)
        count = FINALISTS_PER_OBJECTIVE * len(self._problem.objectives) * precision * sqrt(runs)
        count = min(count, runs // MIN_UNITS - 1)
        count = max(count, batch.front_ends, runs / len(self._cases) - 1)
        limit = max(self._problem.options.front_size, MIN_FINALIST_LIMIT)
        return ranked[: min(round(count), limit)]

    def min_final_share(self, proposals: Proposals) -> float:
        """What the smallest final race costs that yields confidence intervals."""
        ends = proposals.ranked[: proposals.batch.front_ends]
        seconds = [proposals.seconds[config] for config in ends]
        each = self._evaluator.budget.share_of(sum(seconds), len(seconds))
        defaults = islice(self._case_shares(proposals, []), MIN_UNITS)
        return sum(each + default for default in defaults)

    async def interim_race(self, proposals: Proposals, share: float) -> None:
        """A race on the way, for about `share` of the budget."""
        finalists = self.finalists(proposals, share)
        totals = accumulate(self._case_shares(proposals, finalists))
        paid = takewhile(lambda total: total <= share, totals)
        cases = self._cases[: max(len(list(paid)), 1)]
        if await self._race(await self._qualify(finalists, cases, proposals), cases):
            to_match = min(len(self._front.cases), INTERIM_CASES_TO_MATCH)
            self._min_cases = max(self._min_cases, to_match)

    async def _qualify(
        self, finalists: list[Config], cases: list[Case], proposals: Proposals
    ) -> list[Config]:
        """Those that finish under caps. Early finalists are often slow and so expensive."""
        default, seconds = self._default, proposals.seconds
        if not await run_all(self._evaluator, ((default, case) for case in cases)):
            return []

        def cap(config: Config, case: Case) -> float | None:
            slowness = max(seconds[config] / seconds[default], 1) if seconds[default] else 1
            usual = self._history.of(default)[case].runtime
            return cap_for(self._evaluator, config, case, INTERIM_CAP_FACTOR * slowness * usual)

        requests = ((config, case, cap(config, case)) for config in finalists for case in cases)
        await run_all(self._evaluator, requests)
        return [config for config in finalists if self._has_run(config, cases)]

    async def final_race(self, finalists: list[Config], crash_prone: int | None) -> None:
        """The `crash_prone` instance comes early, as a few random cases would often miss it."""
        first = self._cases[:1] + ([] if crash_prone is None else [Case(crash_prone)])
        cases = list(dict.fromkeys([*first, *self._front.cases, *self._cases]))
        await self._race([*finalists, *self._exact_front()], cases)
        self._min_cases = max(self._min_cases, len(self._front.cases) // 2)

    async def _race(self, finalists: list[Config], cases: list[Case]) -> bool:
        members, cases = await Validation(self._evaluator, finalists, cases, keep_order=True).run()
        entered = any(self._has_run(config, cases) for config in finalists)
        standing = self.front().members
        if not cases or (standing and (not entered or len(cases) < self._min_cases)):
            return False
        defenders = [config for config in standing if self._has_run(config, cases)]
        self._front = Front(self._best([*members, *defenders], cases), cases)
        return True

    def _case_shares(self, proposals: Proposals, finalists: list[Config]) -> Iterator[float]:
        """The share of the budget that each further case of a race takes."""
        configs = dict.fromkeys([self._default, *finalists])
        for case in self._cases:
            missing = [proposals.seconds[c] for c in configs if not self._history.has_run(c, case)]
            yield self._evaluator.budget.share_of(sum(missing), len(missing))

    def _exact_front(self) -> list[Config]:
        """The best of those that have run on every case, where no surrogate is needed."""
        complete = [c for c in self._history.outcomes if self._has_run(c, self._cases)]
        return self._best(complete, self._cases)

    def _best(self, configs: list[Config], cases: list[Case]) -> list[Config]:
        history = self._history
        costs = {c: history.cost(c, cases) for c in configs if not history.is_barred(c)}
        return select_front(costs, self._default, self._problem.options.front_size)

    def _has_run(self, config: Config, cases: list[Case]) -> bool:
        return all(self._history.has_run(config, case) for case in cases)
