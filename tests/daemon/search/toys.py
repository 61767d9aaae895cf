"""Small spaces and targets whose truth is known."""

import random
from typing import NamedTuple

from paretune.daemon.scenario.spec import SearchOptions
from paretune.daemon.search import driver
from paretune.daemon.search.evaluator import BudgetSpent
from paretune.daemon.search.problem import Front, Outcome, Problem
from paretune.daemon.space import Parameter, Space, SpaceSpec
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus
from tests.memory import MemoryEvaluator, run_virtually

RUNTIME = (Objective("runtime", "par10"),)
BOTH = (*RUNTIME, Objective("size"))


def make_space(*sizes):
    """Parameters p0, p1... with the values "0", "1"..., the first of which is the default."""
    parameters = (
        Parameter(f"p{index}", "categorical", "0", values=tuple(map(str, range(size))))
        for index, size in enumerate(sizes)
    )
    return Space(SpaceSpec(tuple(parameters)))


def make_problem(sizes, objectives=BOTH, *, train=20, test=0, deterministic=False, **options):
    return Problem(
        sizes if isinstance(sizes, Space) else make_space(*sizes),
        objectives,
        cutoff=50.0,
        train_count=train,
        test_count=test,
        deterministic=deterministic,
        options=SearchOptions(**options),
        simulated=True,
    )


def landscape(seed=0, noise=0.2, scale=1.0):
    """Every value multiplies runtime and size by factors of its own; runs vary by `noise`."""
    effects = {}

    def effect(item):
        if item not in effects:
            rng = random.Random(f"{seed}/{item}")
            effects[item] = (rng.lognormvariate(0, 0.3), rng.lognormvariate(0, 0.3))
        return effects[item]

    def target(values, case):
        runtime, size = effect(case.instance)
        for item in values.items():
            slower, larger = effect(item)
            runtime, size = runtime * slower, size * larger
        luck = random.Random(f"{seed}/{values}/{case}").lognormvariate(0, noise)
        return {"runtime": scale * runtime * luck, "size": size}

    return target


class Tuned(NamedTuple):
    front: Front
    reason: str
    evaluator: MemoryEvaluator
    strategy: object


def tune(name, problem, target, *, seed=1, state=None, **limits):
    async def session():
        evaluator = MemoryEvaluator(problem, target, **limits)
        strategy = driver.STRATEGIES[name](evaluator, seed, state)
        tuner = driver.Tuner(evaluator, strategy, seed)
        return Tuned((await tuner.tune()).front, tuner.validation.reason, evaluator, strategy)

    return run_virtually(session())


async def search_only(strategy, evaluator, stop_at=0.85):
    reason = "nothing is left"
    try:
        with evaluator.budget.stopping_at(stop_at):
            await strategy.search()
    except* BudgetSpent:
        reason = "the budget is spent"
    return reason


def search(name, problem, target, **limits):
    """A session without validation."""

    async def session():
        evaluator = MemoryEvaluator(problem, target, **limits)
        strategy = driver.STRATEGIES[name](evaluator, 1, None)
        reason = await search_only(strategy, evaluator)
        return Tuned(strategy.front(), reason, evaluator, strategy)

    return run_virtually(session())


def success(*costs, answer=None):
    return Outcome(RunStatus.SUCCESS, 1.0, costs, answer)


CRASH = Outcome(RunStatus.CRASHED, 0.001)
