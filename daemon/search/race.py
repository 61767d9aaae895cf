"""A race: candidates and the default take turns on common cases, and clear losers drop out."""

from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from statistics import median_low

import numpy as np

from paretune.daemon.search.batch import default_runs_on_disputes, run_all, taking_turns
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.gain import simplest_as_good
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.pareto import Cost, distance, dominates, non_dominated

_FIRST_ELIMINATION = 8  # cases before anyone is dropped as a clear loser
_CONFIDENCE = 0.95  # the share of resamples in which a clear loser is dominated
_RESAMPLES = 100
_ROUNDING = 1e-9
_REVIEW_DIVISOR = 4  # the next review comes after this fraction of the cases so far


class Race:
    """Runs case by case, so that all can be compared whenever the budget ends."""

    def __init__(
        self, evaluator: Evaluator, candidates: Iterable[Config], cases: Sequence[Case]
    ) -> None:
        self._evaluator, self._history, self._cases = evaluator, evaluator.history, cases
        self._problem, self._default = evaluator.problem, evaluator.problem.space.default
        self._rivals = [config for config in dict.fromkeys(candidates) if config != self._default]
        self._covered: dict[Config, int] = {}

    def front(self) -> Front:
        """Leaves out a candidate that lags so far that it would cost the others their cases."""
        if not (most := self._coverage(self._default)):
            return Front([], [])
        coverages = {c: min(most, self._coverage(c)) for c in self._unbarred(self._rivals)}
        ranked = enumerate(sorted(coverages.values(), reverse=True), start=1)
        count = max(ranked, key=lambda pair: pair[0] * sqrt(pair[1]), default=(0, 0))[1] or most
        entrants = [config for config, covered in coverages.items() if covered >= count]
        cases = list(self._cases[:count])
        return Front(self._history.front_of([self._default, *entrants], cases), cases)

    async def run(self) -> Front:
        """Until the budget is spent, the cases are used up or only the default is left."""
        await run_all(self._evaluator, self._requests())
        await run_all(self._evaluator, default_runs_on_disputes(self._evaluator))
        return self.front()

    def _requests(self) -> Iterator[tuple[Config, Case]]:
        has_run, next_review = self._history.has_run, 0
        for index, case in enumerate(self._cases):
            if all(has_run(config, case) for config in [self._default, *self._rivals]):
                continue
            if index >= next_review:
                next_review = index + 1 + index // _REVIEW_DIVISOR
                yield from default_runs_on_disputes(self._evaluator)
                self._eliminate()
            if 0 < index < MIN_UNITS:
                self._make_room(MIN_UNITS - index)
            if not self._rivals and index >= self._problem.train_count:
                return
            turn = index or self._first_turn()
            yield from taking_turns(self._evaluator, [self._default, *self._rivals], case, turn)

    def _first_turn(self) -> int:
        """The default goes last if its run would end the budget, and leave nothing to compare."""
        budget = self._evaluator.budget
        return int(budget.share_of(self._history.mean_seconds(self._default), 0) >= budget.left)

    def _make_room(self, cases: int) -> None:
        """Trailing rivals leave if the budget would else end short of a confidence interval."""
        history, budget = self._history, self._evaluator.budget
        while len(self._rivals) > 1 and budget.left > 0:
            pool = [self._default, *self._rivals]
            if not (ran := self._cases[: min(map(self._coverage, pool))]):
                return
            paying = self._problem.longest_of(pool)
            seconds = sum(median_low(history.of(c)[case].paid for case in ran) for c in paying)
            if cases * budget.share_of(seconds, len(paying)) <= budget.left + _ROUNDING:
                return
            costs = {config: history.cost(config, ran) for config in self._rivals}
            leaders = non_dominated(costs, self._default)
            front = [simplest_as_good(self._evaluator, c, self._rivals, ran) for c in leaders]
            if not (trailing := [config for config in self._rivals if config not in front]):
                return
            self._rivals.remove(max(trailing, key=lambda config: distance(config, self._default)))

    def _eliminate(self) -> None:
        self._rivals = self._unbarred(self._rivals)
        pool = [self._default, *self._rivals]
        if (count := min(map(self._coverage, pool))) < _FIRST_ELIMINATION:
            return
        cases = self._cases[:count]
        costs: dict[Config, Cost] = {c: self._history.cost(c, cases) for c in self._unbarred(pool)}
        front = non_dominated(costs, self._default)
        if not (trailing := [config for config in self._rivals if config not in front]):
            return
        bootstrap = self._problem.bootstrap(cases, _RESAMPLES)
        resampled = {c: bootstrap.statistics(self._history.run_costs(c, cases)) for c in costs}
        leaders = np.array([resampled[config] for config in front])
        for config in trailing:
            is_loser = (leaders <= resampled[config]).all(axis=1).any(axis=0).mean() >= _CONFIDENCE
            if is_loser and not self._is_simplest(config, costs):
                self._rivals.remove(config)

    def _is_simplest(self, config: Config, costs: dict[Config, Cost]) -> bool:
        """Better than the default with the fewest changes, which a user may prefer to the best."""
        default, changes = self._default, distance(config, self._default)
        has_fewest = all(distance(c, default) > changes for c in self._rivals if c != config)
        return has_fewest and default in costs and dominates(costs[config], costs[default])

    def _unbarred(self, configs: Iterable[Config]) -> list[Config]:
        return [config for config in configs if not self._history.is_barred(config)]

    def _coverage(self, config: Config) -> int:
        """On how many cases, from the first on, the configuration has a full run."""
        count = self._covered.get(config, 0)
        while count < len(self._cases) and self._history.has_run(config, self._cases[count]):
            count += 1
        self._covered[config] = count
        return count
