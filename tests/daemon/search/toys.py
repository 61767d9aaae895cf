"""Small spaces and targets whose truth is known."""

import random
from typing import NamedTuple

from paretune.daemon.scenario.model import SearchOptions
from paretune.daemon.scenario.objectives import Objective
from paretune.daemon.search import tuning
from paretune.daemon.search.problem import Front, Problem
from paretune.daemon.space import Parameter, Space, SpaceSpec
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
        make_space(*sizes),
        objectives,
        cutoff=50.0,
        train_count=train,
        test_count=test,
        deterministic=deterministic,
        options=SearchOptions(**options),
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
        strategy = tuning.STRATEGIES[name](evaluator, seed, state)
        reason = await tuning.search(strategy, evaluator)
        return Tuned(await tuning.confirm(strategy, evaluator), reason, evaluator, strategy)

    return run_virtually(session())
