"""The test step: the front and the default on instances that the search never saw."""

from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Case, Front


async def run_tests(evaluator: Evaluator, front: Front) -> list[Case]:
    """Run the members and the default on every test instance, and return those cases."""
    problem = evaluator.problem
    if not front.members:
        return []
    configs = dict.fromkeys([problem.space.default, *front.members])
    cases = [Case(problem.train_count + index) for index in range(problem.test_count)]
    await run_all(evaluator, ((config, case) for case in cases for config in configs))
    return cases
