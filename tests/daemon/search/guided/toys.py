"""Small scenarios whose best configurations are known, and sessions on them in memory."""

import math
import random

from paretune.daemon.scenario.spec import SearchOptions
from paretune.daemon.search import driver
from paretune.daemon.search.guided import Guided
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Space
from paretune.daemon.space.readers.table import space_from_table
from paretune.daemon.stats.objectives import Objective
from tests.memory import MemoryEvaluator, run_virtually

RUNTIME = Objective("runtime", "par10")
MEMORY = Objective("memory")


def real(default=0.1):
    return {"type": "real", "range": [0, 1], "default": default}


def problem(parameters, objectives=(RUNTIME,), *, forbidden=(), instances=20, **rest):
    space = Space(space_from_table(parameters, forbidden, None, lambda _: None))
    deterministic, cutoff = rest.pop("deterministic", False), rest.pop("cutoff", 100)
    return Problem(
        space,
        tuple(objectives),
        cutoff,
        instances,
        deterministic=deterministic,
        options=SearchOptions(**rest),
        simulated=True,
    )


def luck(values, case, size=0.2):
    """The instance's hardness times a run's noise, which the same run always gets again."""
    hardness = random.Random(case.instance).gauss(0, 0.5)
    return math.exp(hardness + random.Random(repr((values, case))).gauss(0, size))


SWITCHES = {f"s{k}": ["off", "on", "auto"] for k in range(12)}


def slowness(values):
    """1 at the default and 1/8 at best."""
    gains = sum(values[name] == "on" for name in ("s1", "s4", "s7"))
    return 2.0 ** (3 * (values["s2"] == "auto") - gains)


def switches(values, case):
    memory = 100 + 200 * (values["s1"] == "on") - 50 * (values["s9"] == "auto")
    return {"runtime": slowness(values) * luck(values, case), "memory": memory}


class Session:
    def __init__(self, problem, target, *, seed=1, state=None, kind=MemoryEvaluator, **budget):
        self.evaluator = evaluator = kind(problem, target, **budget)
        self.strategy = Guided(evaluator, seed, state)
        self.tuner = driver.Tuner(evaluator, self.strategy, seed)
        self.ending, self.front = run_virtually(self._run())
        self.paid = evaluator.paid
        self.members = [problem.space.values(config) for config in self.front.members]
        self.costs = [evaluator.history.cost(c, self.front.cases) for c in self.front.members]

    async def _run(self):
        findings = await self.tuner.tune()
        return self.tuner.validation.reason, findings.front
