"""A search as its evaluator sees it: the runs that it asks for, and the front that it reports."""

from collections import defaultdict
from typing import NamedTuple

from paretune.daemon.search.driver import STRATEGIES
from paretune.daemon.search.evaluator import BudgetSpent
from tests.daemon.search.toys import RUNTIME, make_problem
from tests.memory import MemoryEvaluator, run_virtually


class Observed(NamedTuple):
    runs: list  # (config, case, outcome), as they ended
    fronts: list  # at each request for a run, and at the end

    @property
    def cases(self):
        """By configuration, in the order in which they were first run."""
        cases = defaultdict(list)
        for config, case, _ in self.runs:
            cases[config].append(case)
        return dict(cases)

    @property
    def tried(self):
        return list(self.cases)

    @property
    def members(self):
        return self.fronts[-1].members


def observe(name, problem, target, *, seed=1, **limits):
    """Search alone, with the whole budget."""
    fronts = []

    class Watching(MemoryEvaluator):
        async def run(self, *request):
            fronts.append(strategy.front())
            return await super().run(*request)

    evaluator = Watching(problem, target, **limits)
    strategy = STRATEGIES[name](evaluator, seed, None)

    async def search():
        try:
            await strategy.search()
        except* BudgetSpent:
            pass

    run_virtually(search())
    return Observed(evaluator.paid, [*fronts, strategy.front()])


def noiseless(sizes, objectives=RUNTIME, **options):
    """One run says all about a configuration. Every move that the test does not ask for is off."""
    options = {"random_starts": 0, "restart_probability": 0, "capping": False} | options
    return make_problem(sizes, objectives, train=1, deterministic=True, **options)


def count(values, value):
    """How many parameters have the value."""
    return list(values.values()).count(value)


def changes(values):
    return len(values) - count(values, "0")
