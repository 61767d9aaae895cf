"""The model proposes and evidence decides: the archive and the default on common cases."""

from math import sqrt

from paretune.daemon.analysis.validation import Validation
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.adviser import Advice
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.pareto import select_front
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.space import Config


class Finals:
    """Holds the front of the latest comparison."""

    def __init__(self, evaluator: Evaluator, settings: Settings, cases: list[Case]) -> None:
        self._evaluator, self._settings, self._cases = evaluator, settings, cases
        self._problem, self._evidence = evaluator.problem, evaluator.evidence
        self._front = Front([], [])

    def front(self) -> Front:
        members, cases = self._front
        default = self._problem.space.default
        if not cases and self._evidence.has_run(default, self._cases[0]):
            members, cases = [default], self._cases[:1]
        return Front([config for config in members if not self._evidence.is_wrong(config)], cases)

    def restore(self, front: Front) -> None:
        configs = [self._problem.space.default, *front.members]
        if all(self._evidence.has_run(config, case) for config in configs for case in front.cases):
            self._front = front

    def finalists(self, advice: Advice, share: float) -> list[Config]:
        """As many as `share` of the budget can tell apart. Few and sure beats many and vague."""
        seconds = sum(advice.seconds[config] for config in advice.archive) / len(advice.archive)
        price = self._evaluator.share_of_budget(seconds, 1)
        runs = min(max(share, 0) / price, 1e9) if price else 1e9
        objectives = len(self._problem.objectives)
        count = max(objectives * self._settings.finalists * sqrt(runs), objectives)
        count = max(count, runs / len(self._cases) - 1)
        return advice.archive[: min(round(count), max(self._problem.options.front_size, 3))]

    async def heat(self, advice: Advice, share: float) -> None:
        """A comparison on the way, for about `share` of the budget."""
        finalists = self.finalists(advice, share)
        configs = dict.fromkeys([self._problem.space.default, *finalists])
        count = 0
        for case in self._cases:
            owing = [config for config in configs if not self._evidence.has_run(config, case)]
            seconds = sum(advice.seconds[config] for config in owing)
            share -= self._evaluator.share_of_budget(seconds, len(owing))
            if share < 0 and count:
                break
            count += 1
        await self.compare(finalists, self._cases[:count])

    async def compare(self, finalists: list[Config], cases: list[Case]) -> None:
        front = await Validation(self._evaluator, finalists, cases, keep_order=True).run()
        entered = any(self._evidence.has_run(config, cases[0]) for config in finalists)
        if (
            entered and len(front.cases) >= min(len(self._front.cases), 3)
        ) or not self._front.cases:
            self._front = front

    def exact_front(self) -> list[Config]:
        """The best of those that have run on every case, where no model is needed."""
        evidence, problem = self._evidence, self._problem
        costs = {
            config: evidence.cost(config, self._cases)
            for config, runs in evidence.outcomes.items()
            if len(runs) >= len(self._cases)
            and all(evidence.has_run(config, case) for case in self._cases)
            and not evidence.is_wrong(config)
        }
        return select_front(costs, problem.space.default, problem.options.front_size)
