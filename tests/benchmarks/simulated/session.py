"""One tuning session on a simulated solver, in memory and on a virtual clock."""

import tempfile
import time
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paretune.daemon.search import driver
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Space
from paretune.daemon.space.readers.table import space_from_table
from paretune.daemon.stats.objectives import Objective
from tests.benchmarks.simulated import awkward
from tests.benchmarks.simulated.landscape import Landscape
from tests.benchmarks.simulated.score import Scorer
from tests.memory import MemoryEvaluator, run_virtually


class Result(NamedTuple):
    score: float
    runs: int
    members: int
    cases: int
    own_ms: float  # CPU time of the strategy, for each run


@cache
def solver_named(name):
    return awkward.FAMILIES.get(name.split("-")[0], Landscape)(name)


@cache
def scorer_for(name):
    """Finding the best configurations takes longer than a session, so it is kept on disk."""
    sources = b"".join(
        Path(__file__).with_name(f"{module}.py").read_bytes()
        for module in ("awkward", "landscape", "score")
    )
    folder = Path(tempfile.gettempdir(), f"paretune-scorers-{zlib.crc32(sources)}")
    folder.mkdir(exist_ok=True)
    path = folder / f"{name}.npy"
    scorer = Scorer(solver_named(name), np.load(path) if path.exists() else None)
    np.save(path, scorer.known)
    return scorer


def problem_of(solver):
    tables = {}
    for p in solver.parameters:
        if p.name in getattr(solver, "real", ()):
            table = {"type": "real", "range": [0, len(p.values) - 1], "default": p.default}
        else:
            kind = "ordinal" if p.ordered else "categorical"
            table = {"type": kind, "values": list(p.values), "default": p.values[p.default]}
        if p.parent is not None:
            parent = solver.parameters[p.parent]
            table["when"] = f"{parent.name} in {{{', '.join(parent.values[v] for v in p.when)}}}"
        tables[p.name] = table
    forbidden = [
        " && ".join(f"{solver.parameters[j].name} == {int(value)}" for j, value in clause)
        for clause in getattr(solver, "forbidden", ())
    ]
    return Problem(
        Space(space_from_table(tables, forbidden, None, lambda _: None)),
        tuple(Objective(n, "par10" if n == "runtime" else "mean") for n in solver.objectives),
        solver.cutoff,
        len(solver.train),
        deterministic=getattr(solver, "deterministic", False),
        simulated=True,
    )


def tune(name, strategy, *, share, seed, slots=1, pace=1.0):
    """`pace` scales all times, to see how the strategy behaves when runs are cheap."""
    solver = solver_named(name)
    problem, simulating = problem_of(solver), 0.0
    problem = replace(problem, cutoff=pace * problem.cutoff)

    def target(values, case):
        nonlocal simulating
        start = time.process_time()
        metrics = solver.run(solver.encode(values), case.instance, case.repeat, solver.cutoff)
        simulating += time.process_time() - start
        return metrics | {"runtime": pace * metrics["runtime"]}

    async def session():
        evaluator = MemoryEvaluator(
            problem, target, seconds=pace * share * solver.budget, slots=slots
        )
        searcher = strategy(evaluator, seed, None)
        return evaluator, (await driver.Tuner(evaluator, searcher, seed).tune()).front

    start = time.process_time()
    evaluator, (members, cases) = run_virtually(session())
    own, runs = time.process_time() - start - simulating, len(evaluator.paid)
    units = [pace if name == "runtime" else 1 for name in solver.objectives]
    claims = np.array([evaluator.history.cost(config, cases) for config in members]) / units
    front = [solver.encode(problem.space.values(config)) for config in members]
    score = scorer_for(name)(front, claims)
    return Result(score, runs, len(members), len(cases), 1000 * own / runs), evaluator
