"""The strategies by name, and the steps of a tuning session. Each step is safe to repeat."""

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

_NEARLY_ALL = 0.97
_EXTRA_ROUNDS = 4


async def search(strategy: Strategy, evaluator: Evaluator, *, extended: bool = False) -> str:
    """Search, keeping a reserve for confirmation. Returns why it ended."""
    # A front of several points takes more to confirm than one winner.
    evaluator.allowance = 0.9 if len(evaluator.problem.objectives) == 1 else 0.85
    if extended:  # the reserve of the whole would swallow a small addition
        evaluator.allowance = max(evaluator.allowance, min((1 + evaluator.progress) / 2, 1.0))
    if await _search(strategy):
        return "the budget is spent"
    return "nothing is left to try: every configuration has all the runs that could matter"


async def confirm(strategy: Strategy, evaluator: Evaluator) -> Front:
    """Compare the candidates on common cases. What that leaves of the budget goes to the search."""
    evaluator.allowance = 1.0
    front = await strategy.confirm()
    for _ in range(_EXTRA_ROUNDS):
        if evaluator.progress >= _NEARLY_ALL:
            break
        evaluator.allowance = 1 - (1 - evaluator.progress) / 3
        more_is_left = await _search(strategy)
        evaluator.allowance = 1.0
        front = await strategy.confirm()
        if not more_is_left:
            break
    return front


async def _search(strategy: Strategy) -> bool:
    """Whether it was the allowance that ended the search."""
    spent = False
    try:
        await strategy.search()
    except* BudgetSpent:
        spent = True
    return spent
