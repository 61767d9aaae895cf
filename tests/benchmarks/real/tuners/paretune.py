"""A session of `guided` without the daemon, and what plain `pick` makes of it."""

from paretune.daemon.analysis.pick import recommend
from paretune.daemon.analysis.results import describe
from paretune.daemon.search.driver import Tuner
from paretune.daemon.search.guided import Guided
from paretune.daemon.search.problem import Case
from paretune.protocol.sessions import Session
from tests.benchmarks.real.tuners.ledger import SEEDS_APART
from tests.memory import MemoryEvaluator, run_virtually


class _RealEvaluator(MemoryEvaluator):
    def __init__(self, problem, solves, budget, seed, progress):
        super().__init__(problem, None, seconds=budget)
        self._solves, self._seed, self._progress = solves, seed, progress

    def _measure(self, config, case, limit, rule):
        shifted = Case(case.instance, case.repeat + SEEDS_APART * self._seed)
        outcome = self._solves.run(config, shifted, limit)
        if not self._progress:
            return outcome._replace(curve=None)
        return outcome.cut_short(None, rule) or outcome


def session(solves, budget, seed, *, progress=True, settings=(), **options):
    """`options` replace those of the scenario's search."""
    problem = solves.problem_with(**options)
    strategy = type("Varied", (Guided,), {"settings": Guided.settings._replace(**dict(settings))})

    async def tune():
        evaluator = _RealEvaluator(problem, solves, budget, seed, progress)
        return evaluator, await Tuner(evaluator, strategy(evaluator, seed, None), seed).tune()

    return run_virtually(tune())


def tune(solves, budget, seed, **variant):
    evaluator, findings = session(solves, budget, seed, **variant)
    results = describe(evaluator.history, evaluator.problem, findings, list, is_final=True)
    view = Session(
        **dict.fromkeys(Session.__struct_fields__)
        | {"front": results.front, "default": results.default, "validated": True}
        | {"objectives": solves.scenario.objective_infos()}
    )
    points = results.front if solves.task.kind == "front" else [recommend(view).point]
    return [solves.space.config(point.config) for point in points]
