"""The strategies by name, and the steps of a tuning session. Each step is safe to repeat."""

from paretune.daemon.search.budget import BudgetMeter
from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.guided import Guided
from paretune.daemon.search.ils import BasicILS, FocusedILS, RandomSearch
from paretune.daemon.search.problem import Front
from paretune.daemon.search.strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {
    "guided": Guided,
    "focused": FocusedILS,
    "basic": BasicILS,
    "random": RandomSearch,
}
DEFAULT_STRATEGY = "guided"

_SEARCH_SHARE = {"one objective": 0.9, "several": 0.85}  # a front takes more runs to validate
_NEARLY_ALL = 0.97
_EXTRA_ROUNDS = 4


async def search(strategy: Strategy, evaluator: Evaluator, *, extended: bool = False) -> str:
    """Search, keeping a reserve for validation. Returns why it ended."""
    budget, single = evaluator.budget, len(evaluator.problem.objectives) == 1
    stop_at = _SEARCH_SHARE["one objective" if single else "several"]
    if extended:  # the reserve of the whole would swallow a small addition
        stop_at = max(stop_at, min((1 + budget.progress) / 2, 1.0))
    if await _search(strategy, budget, stop_at):
        return "the budget is spent"
    return "nothing is left to try: every configuration has all the runs that could matter"


async def confirm(strategy: Strategy, evaluator: Evaluator) -> Front:
    """Compare the candidates on common cases. What that leaves of the budget goes to the search."""
    budget, front = evaluator.budget, await strategy.confirm()
    for _ in range(_EXTRA_ROUNDS):
        if budget.progress >= _NEARLY_ALL:
            break
        more_is_left = await _search(strategy, budget, 1 - (1 - budget.progress) / 3)
        front = await strategy.confirm()
        if not more_is_left:
            break
    return front


async def _search(strategy: Strategy, budget: BudgetMeter, stop_at: float) -> bool:
    """Whether it was the budget that ended the search."""
    spent = False
    try:
        with budget.stopping_at(stop_at):
            await strategy.search()
    except* BudgetSpent:
        spent = True
    return spent
