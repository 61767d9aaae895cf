"""Which solver a search problem goes to."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp import child
from paretune.daemon.per_instance.cssp.enumeration import MAX_CELLS, QUICK_CELLS, enumerate_all
from paretune.daemon.per_instance.cssp.local_search import search_locally
from paretune.daemon.per_instance.cssp.problem import Problem, Solution

_ENUMERATION_SHARE = 0.8  # of the time; the rest is for local search if that was too little
_PYOMO_SHARE = 0.97  # ending its process takes a moment
_TOLERANCE = 1e-5  # by which a solver's bound may miss the predictor's value


def solve_quickly(problem: Problem) -> Solution | None:
    return (enumerate_all if problem.grid.cells <= QUICK_CELLS else search_locally)(problem)


def solve(
    problem: Problem, solver: str, seconds: float, env: Mapping[str, str] | None = None
) -> Solution:
    """`solver` is auto, enumerate, local, or a name that Pyomo knows."""
    start, cells = time.monotonic(), problem.grid.cells
    if solver == "enumerate" and cells > MAX_CELLS:
        raise InputError(f"the grid is larger than the limit of {MAX_CELLS:,} for enumeration")
    if solver == "enumerate" or (solver == "auto" and cells <= QUICK_CELLS):
        with suppress(TimeoutError):
            if exact := enumerate_all(problem, start + _ENUMERATION_SHARE * seconds):
                return exact
            raise _nothing_legal()
    found = search_locally(problem, start + seconds)
    if solver in ("auto", "enumerate", "local"):
        if found:
            return found
        solver = "scip"  # it finds a legal configuration where chance does not
    return _by_pyomo(problem, solver, start + _PYOMO_SHARE * seconds, found, env)


def _by_pyomo(
    problem: Problem,
    solver: str,
    deadline: float,
    known: Solution | None,
    env: Mapping[str, str] | None,
) -> Solution:
    """Its answer is checked and scored afresh, and must be as good as the one that is known."""
    claim = child.solve(problem, solver, deadline, env)
    best = known
    if claim.codes is not None:
        codes, _, legal = problem.grid.settle(claim.codes[None])
        value = float(problem.values(codes)[0])
        if legal[0] and value <= (known.value if known else math.inf) + 1e-12:
            best = Solution(codes[0], value, solver)
    if best is None:
        if claim.bound == math.inf:
            raise _nothing_legal()
        raise InputError("no configuration that meets the pins and constraints was found in time")
    slack = _TOLERANCE * max(1, abs(best.value))
    if not -math.inf < claim.bound <= best.value + slack:
        return best
    bound = min(claim.bound, best.value)
    return best._replace(proved=bound >= best.value - slack, bound=bound)


def _nothing_legal() -> InputError:
    return InputError(
        "no configuration on the grid meets the pins, constraints and the space's rules"
    )
