"""The validation step: candidates and the default, compared on common training cases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import sqrt

import numpy as np

from paretune.daemon.search.batch import default_runs_on_disputes, run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.space import Config
from paretune.daemon.stats.pareto import Cost, non_dominated, select_front
from paretune.protocol.runs import RunStatus

_FIRST_VERDICT = 8  # cases before anyone is dropped as a clear loser
_CONFIDENCE = 0.95  # the share of resamples in which a clear loser is dominated
_RESAMPLES = 100


class Validation:
    """Runs the pool case by case, so that it can be compared whenever the budget ends.

    `candidates` come most promising first. Of `cases`, which may be endless, those that most
    candidates have already run are used first, unless `keep_order` is set.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        candidates: Iterable[Config],
        cases: Iterable[Case],
        *,
        keep_order: bool = False,
    ) -> None:
        self._evaluator, self._history = evaluator, evaluator.history
        self._problem, self._default = evaluator.problem, evaluator.problem.space.default
        self._size = self._problem.options.front_size
        self._pool = list(dict.fromkeys([self._default, *candidates]))
        self._drop_barred()
        self._cases = list(islice(cases, self._problem.options.max_runs))
        if not keep_order:
            known = Counter(
                case
                for config in self._pool
                for case, outcome in self._history.of(config).items()
                if outcome.status is not RunStatus.CAPPED
            )
            self._cases.sort(key=lambda case: -known[case])
        if (
            evaluator.budget.progress >= evaluator.budget.stop_at
        ):  # no gap in the default's runs can be filled
            self._cases.sort(key=lambda case: not self._history.has_run(self._default, case))
        self._covered: dict[Config, int] = {}
        self._front = self._best_supported()

    def front(self) -> Front:
        """The front as of the last review. It is cheap."""
        members, cases = self._front
        return Front([config for config in members if not self._history.is_barred(config)], cases)

    async def run(self) -> Front:
        """Until the budget is spent, the cases are used up or only the default is left."""
        evaluator = self._evaluator
        if evaluator.budget.progress < evaluator.budget.stop_at:
            await run_all(evaluator, self._requests())
            await run_all(evaluator, default_runs_on_disputes(evaluator))
        self._drop_barred()
        self._front = self._best_supported()
        return self._front

    def _requests(self) -> Iterator[tuple[Config, Case]]:
        evaluator = self._evaluator
        halfway, next_review = (evaluator.budget.progress + evaluator.budget.stop_at) / 2, 0
        for index, case in enumerate(self._cases):
            if all(self._history.has_run(config, case) for config in self._pool):
                continue
            if index >= next_review:
                next_review = index + 1 + index // 4
                yield from default_runs_on_disputes(evaluator)
                self._review(self._size * (2 if evaluator.budget.progress < halfway else 1))
            if len(self._pool) == 1 and index > 0:
                return
            yield from ((c, case) for c in self._pool if not self._history.has_run(c, case))

    def _review(self, size: int) -> None:
        """Drop wrong candidates and clear losers, then all but the best `size` and the untried."""
        self._drop_barred()
        self._front = self._best_supported()
        count = min(map(self._coverage, self._pool))
        if count >= _FIRST_VERDICT:
            losers = self._clear_losers(self._cases[:count])
            self._pool = [c for c in self._pool if c == self._default or c not in losers]
        rivals = self._pool[1:]
        count = self._best_count([self._coverage(config) for config in rivals])
        if len(rivals) > size and count:
            costs = self._costs([c for c in rivals if self._coverage(c) >= count], count)
            best = select_front(costs, self._default, size)
            kept = list(dict.fromkeys([self._default, *best, *rivals]))[: size + 1]
            self._pool = kept + [c for c in rivals if c not in kept and not self._coverage(c)]

    def _drop_barred(self) -> None:
        self._pool = [self._default, *self._right(self._pool[1:])]

    def _right(self, configs: Iterable[Config]) -> list[Config]:
        return [config for config in configs if not self._history.is_barred(config)]

    def _clear_losers(self, cases: list[Case]) -> set[Config]:
        bootstrap = self._problem.bootstrap(cases, _RESAMPLES)
        front = self._front_on(self._pool, len(cases))
        if len(front) == len(self._pool):
            return set()
        resampled = {
            config: bootstrap.statistics(self._history.run_costs(config, cases))
            for config in self._pool
        }
        leaders = np.array([resampled[config] for config in front])
        return {
            config
            for config, costs in resampled.items()
            if front
            and config not in front
            and (leaders <= costs).all(axis=1).any(axis=0).mean() >= _CONFIDENCE
        }

    def _best_supported(self) -> Front:
        """Leaves out a candidate that lags so far that it would cost the others their evidence."""
        most = self._coverage(self._default)
        if not most:
            return Front([], [])
        rivals = self._right(self._pool[1:])
        count = self._best_count([min(most, self._coverage(config)) for config in rivals]) or most
        entrants = [config for config in rivals if self._coverage(config) >= count]
        # Candidates often share more cases with one another than with the default.
        longer = self._best_count([self._coverage(config) for config in entrants])
        if longer > count:
            seasoned = [config for config in entrants if self._coverage(config) >= longer]
            beaten = set(seasoned) - set(self._front_on(seasoned, longer))
            entrants = [config for config in entrants if config not in beaten]
        costs = self._costs([self._default, *entrants], count)
        return Front(select_front(costs, self._default, self._size), self._cases[:count])

    @staticmethod
    def _best_count(coverages: list[int]) -> int:
        """The number of cases that best trades precision against candidates left out."""
        ranked = enumerate(sorted(coverages, reverse=True), start=1)
        return max(ranked, key=lambda pair: pair[0] * sqrt(pair[1]), default=(0, 0))[1]

    def _coverage(self, config: Config) -> int:
        """On how many cases, from the first on, the configuration has a full run."""
        count = self._covered.get(config, 0)
        while count < len(self._cases) and self._history.has_run(config, self._cases[count]):
            count += 1
        self._covered[config] = count
        return count

    def _front_on(self, configs: Sequence[Config], count: int) -> list[Config]:
        return non_dominated(self._costs(configs, count), self._default)

    def _costs(self, configs: Sequence[Config], count: int) -> dict[Config, Cost]:
        cases = self._cases[:count]
        return {config: self._history.cost(config, cases) for config in self._right(configs)}
