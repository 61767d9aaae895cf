"""The model proposes and evidence decides: the archive and the default on common cases."""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice, takewhile
from math import sqrt

from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.model_updater import Advice
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.validation import Validation
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.pareto import select_front

Cap = Callable[[Config, Case, float], float | None]

_HEAT_SLACK = 2.0  # times the default's time on the case


class Finals:
    """Holds the standing front. A new comparison replaces it only on enough cases."""

    def __init__(self, evaluator: Evaluator, cases: list[Case], cap: Cap) -> None:
        self._evaluator, self._cases, self._cap = evaluator, cases, cap
        self._problem, self._history = evaluator.problem, evaluator.history
        self._default = evaluator.problem.space.default
        self._front, self._enough = Front([], []), 0

    def front(self) -> Front:
        members, cases = self._front
        if not cases and self._history.has_run(self._default, self._cases[0]):
            members, cases = [self._default], self._cases[:1]
        return Front([config for config in members if not self._history.is_barred(config)], cases)

    def restore(self, front: Front) -> None:
        if all(self._has_run(config, front.cases) for config in [self._default, *front.members]):
            self._front, self._enough = front, len(front.cases) // 2

    def finalists(self, advice: Advice, share: float) -> list[Config]:
        """As many as `share` of the budget can tell apart. Few and sure beats many and vague."""
        seconds = sum(advice.seconds[config] for config in advice.archive) / len(advice.archive)
        price = self._evaluator.budget.share_of(seconds, 1)
        runs = min(max(share, 0) / price, 1e9) if price else 1e9
        clarity = 0.5 / min(max(advice.plan.blur, 0.15), 0.5)
        count = 0.24 * len(self._problem.objectives) * clarity * sqrt(runs)
        count = max(
            min(count, runs // MIN_UNITS - 1), advice.plan.ends, runs / len(self._cases) - 1
        )
        return advice.archive[: min(round(count), max(self._problem.options.front_size, 3))]

    def least_share(self, advice: Advice) -> float:
        """What the smallest final costs that yields confidence intervals."""
        seconds = [advice.seconds[config] for config in advice.archive[: advice.plan.ends]]
        each = self._evaluator.budget.share_of(sum(seconds), len(seconds))
        return sum(each + default for default in islice(self._prices(advice, []), MIN_UNITS))

    async def heat(self, advice: Advice, share: float) -> None:
        """A comparison on the way, for about `share` of the budget."""
        finalists = self.finalists(advice, share)
        paid = takewhile(lambda total: total <= share, accumulate(self._prices(advice, finalists)))
        cases = self._cases[: max(len(list(paid)), 1)]
        if await self._compare(await self._qualify(finalists, cases, advice), cases):
            self._enough = max(self._enough, min(len(self._front.cases), 3))

    async def _qualify(
        self, finalists: list[Config], cases: list[Case], advice: Advice
    ) -> list[Config]:
        """Those that finish under caps. Early favourites are often slow, and would cost dearly."""
        default, seconds = self._default, advice.seconds
        if not await run_all(self._evaluator, ((default, case) for case in cases)):
            return []

        def cap(config: Config, case: Case) -> float | None:
            slowness = max(seconds[config] / seconds[default], 1) if seconds[default] else 1
            usual = self._history.of(default)[case].runtime
            return self._cap(config, case, _HEAT_SLACK * slowness * usual)

        requests = ((config, case, cap(config, case)) for config in finalists for case in cases)
        await run_all(self._evaluator, requests)
        return [config for config in finalists if self._has_run(config, cases)]

    async def final(self, finalists: list[Config], pitfall: int | None) -> None:
        """A few random cases would often miss the `pitfall`, and let a fragile finalist through."""
        first = self._cases[:1] + ([] if pitfall is None else [Case(pitfall)])
        cases = list(dict.fromkeys([*first, *self._front.cases, *self._cases]))
        await self._compare([*finalists, *self._exact_front()], cases)
        self._enough = max(self._enough, len(self._front.cases) // 2)

    async def _compare(self, finalists: list[Config], cases: list[Case]) -> bool:
        members, cases = await Validation(self._evaluator, finalists, cases, keep_order=True).run()
        entered = any(self._has_run(config, cases) for config in finalists)
        standing = self.front().members
        if not cases or (standing and (not entered or len(cases) < self._enough)):
            return False
        defenders = [config for config in standing if self._has_run(config, cases)]
        self._front = Front(self._best([*members, *defenders], cases), cases)
        return True

    def _prices(self, advice: Advice, finalists: list[Config]) -> Iterator[float]:
        """The share of the budget that each further case of a comparison takes."""
        configs = dict.fromkeys([self._default, *finalists])
        for case in self._cases:
            owing = [advice.seconds[c] for c in configs if not self._history.has_run(c, case)]
            yield self._evaluator.budget.share_of(sum(owing), len(owing))

    def _exact_front(self) -> list[Config]:
        """The best of those that have run on every case, where no model is needed."""
        complete = [c for c in self._history.outcomes if self._has_run(c, self._cases)]
        return self._best(complete, self._cases)

    def _best(self, configs: list[Config], cases: list[Case]) -> list[Config]:
        history = self._history
        costs = {c: history.cost(c, cases) for c in configs if not history.is_barred(c)}
        return select_front(costs, self._default, self._problem.options.front_size)

    def _has_run(self, config: Config, cases: list[Case]) -> bool:
        return all(self._history.has_run(config, case) for case in cases)
