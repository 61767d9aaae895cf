import anyio
import pytest

from paretune.daemon.search import driver
from paretune.daemon.search.problem import Case, Front
from tests.daemon.search.toys import landscape, make_problem
from tests.memory import MemoryEvaluator, run_virtually


class Plodder:
    """Runs the default on ever new seeds, inside a task group, and has nothing to confirm."""

    def __init__(self, evaluator):
        self.evaluator = evaluator

    async def search(self):
        async with anyio.create_task_group():
            while True:
                case = Case(0, len(self.evaluator.paid))
                await self.evaluator.run(self.evaluator.problem.space.default, case)

    async def confirm(self):
        assert self.evaluator.budget.stop_at == 1
        return Front([], [])


def test_the_reserve_that_confirmation_leaves_goes_back_to_the_search():
    evaluator = MemoryEvaluator(make_problem((2,)), landscape(), runs=200)
    assert run_virtually(driver.search(Plodder(evaluator), evaluator)) == "the budget is spent"
    assert evaluator.budget.progress == 0.85
    run_virtually(driver.confirm(Plodder(evaluator), evaluator))
    assert 0.97 <= evaluator.budget.progress <= 1


def test_other_errors_are_not_swallowed():
    evaluator = MemoryEvaluator(make_problem((2,)), landscape())
    evaluator.run = None
    with pytest.raises(ExceptionGroup) as caught:
        run_virtually(driver.search(Plodder(evaluator), evaluator))
    assert caught.group_contains(TypeError)
