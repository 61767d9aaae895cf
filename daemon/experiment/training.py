"""The training step: independent searches side by side, each as on one core."""

from collections import deque
from collections.abc import Sequence
from math import fsum

import anyio
import msgspec

from paretune.daemon.experiment.design import Design, Search
from paretune.daemon.experiment.sub_evaluator import SharedRuns, SubEvaluator
from paretune.daemon.search import driver
from paretune.daemon.space import Config
from paretune.protocol.comparison import Effort


class SearchResult(msgspec.Struct):
    """What a search ended with."""

    members: list[Config]
    seconds: list[float]  # of each member's mean run
    configurations: int
    charged: Effort


class Searches:
    """One that was interrupted starts again, and takes the same course through cached runs."""

    def __init__(
        self,
        shared: SharedRuns,
        design: Design,
        searches: Sequence[Search],
        results: dict[str, SearchResult],
    ) -> None:
        self._shared, self._design, self._searches = shared, design, searches
        self._results = results
        self._waiting = deque(search for search in searches if search.key not in results)
        self._evaluators: dict[str, SubEvaluator] = {}  # of those under way

    async def run(self) -> None:
        with self._shared.evaluator.watching_slots(self._fill_slots):
            async with anyio.create_task_group() as self._group:
                self._fill_slots()

    @property
    def charged(self) -> Effort:
        searches: list[SearchResult | SubEvaluator] = [
            *self._results.values(),
            *self._evaluators.values(),
        ]
        return total([search.charged for search in searches])

    @property
    def progress(self) -> float:
        done = dict.fromkeys(self._results, 1.0)
        done |= {
            key: min(evaluator.budget.progress, 1.0) for key, evaluator in self._evaluators.items()
        }
        sizes = {s.key: s.budget.target_time or s.budget.runs or 1.0 for s in self._searches}
        return sum(size * done.get(key, 0.0) for key, size in sizes.items()) / sum(sizes.values())

    def _fill_slots(self) -> None:
        while self._waiting and len(self._evaluators) < max(self._shared.evaluator.slots, 1):
            search = self._waiting.popleft()
            evaluator = SubEvaluator(self._shared, search.problem, search.budget)
            self._evaluators[search.key] = evaluator
            self._group.start_soon(self._search, search, evaluator)

    async def _search(self, search: Search, evaluator: SubEvaluator) -> None:
        seed, history = self._design.seed_of(search.repeat), evaluator.history
        strategy = driver.STRATEGIES[search.strategy](evaluator, seed, None)
        members = (await driver.Tuner(evaluator, strategy, seed).tune()).front.members
        members = members or [search.problem.space.default]  # which its user would be left with
        seconds = list(map(history.mean_seconds, members))
        tried = len(history.outcomes)
        self._results[search.key] = SearchResult(members, seconds, tried, evaluator.charged)
        del self._evaluators[search.key]
        self._fill_slots()


def total(efforts: Sequence[Effort]) -> Effort:
    return Effort(fsum(each.target_time for each in efforts), sum(each.runs for each in efforts))
