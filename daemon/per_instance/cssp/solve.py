"""Which solver a CSSP goes to."""

import math
import os
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import anyio

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp.enumeration import MAX_CELLS, QUICK_CELLS, enumerate_all
from paretune.daemon.per_instance.cssp.local_search import search_locally
from paretune.daemon.per_instance.cssp.problem import CSSP, Solution, SolverResult
from paretune.daemon.runner.compute_pool import run_in_fresh_worker

_ENUMERATION_SHARE = 0.8  # of the time; the rest is for local search if that was too little
_PYOMO_SHARE = 0.97  # ending its process takes a moment
_EXPORT_SECONDS = 120.0
_MESSAGE_LENGTH = 500
_TOLERANCE = 1e-5  # by which a solver's bound may miss the predictor's value


async def solve(
    problem: CSSP, solver: str, seconds: float, env: Mapping[str, str] | None = None
) -> Solution:
    """`solver` is auto, enumerate, local, or a name that Pyomo knows."""
    start, cells = time.monotonic(), problem.grid.cells
    if solver == "enumerate" and cells > MAX_CELLS:
        raise InputError(f"the grid is larger than the limit of {MAX_CELLS:,} for enumeration")
    if solver == "enumerate" or (solver == "auto" and cells <= QUICK_CELLS):
        with suppress(TimeoutError):
            deadline = start + _ENUMERATION_SHARE * seconds
            if exact := await anyio.to_thread.run_sync(
                enumerate_all, problem, deadline, abandon_on_cancel=True
            ):
                return exact
            raise _nothing_legal()
    found = await anyio.to_thread.run_sync(
        search_locally, problem, start + seconds, abandon_on_cancel=True
    )
    if solver in ("auto", "enumerate", "local"):
        if found:
            return found
        solver = "scip"  # it finds a legal configuration where chance does not
    return await _by_pyomo(problem, solver, start + _PYOMO_SHARE * seconds, found, env)


async def _by_pyomo(
    problem: CSSP,
    solver: str,
    deadline: float,
    known: Solution | None,
    env: Mapping[str, str] | None,
) -> Solution:
    """Its answer is checked and scored afresh, and must be as good as the one that is known."""
    result = SolverResult()
    with anyio.move_on_after(deadline - time.monotonic()):  # solvers overrun their own limits
        result = await _in_pyomo("solve", (problem, solver, deadline), env)
    best = known
    if result.codes is not None:
        codes, _, legal = problem.grid.settle(result.codes[None])
        value = float(problem.values(codes)[0])
        if legal[0] and value <= (known.value if known else math.inf) + 1e-12:
            best = Solution(codes[0], value, solver)
    if best is None:
        if result.bound == math.inf:
            raise _nothing_legal()
        raise InputError("no configuration that meets the pins and constraints was found in time")
    slack = _TOLERANCE * max(1, abs(best.value))
    if not -math.inf < result.bound <= best.value + slack:
        return best
    bound = min(result.bound, best.value)
    return best._replace(proved=bound >= best.value - slack, bound=bound)


async def export_minlp(problem: CSSP, suffix: str) -> str:
    with anyio.move_on_after(_EXPORT_SECONDS):
        return str(await _in_pyomo("export", (problem, suffix), None))
    raise InputError(f"the MINLP was not written within {_EXPORT_SECONDS:g} s")


async def _in_pyomo(
    action: Literal["solve", "export"], arguments: tuple[Any, ...], env: Mapping[str, str] | None
) -> Any:
    """Of `env` only the search path counts, to find solvers."""
    with tempfile.TemporaryDirectory(prefix="paretune-") as folder:
        try:
            path = (env or {}).get("PATH")
            return await run_in_fresh_worker(_pyomo_job, action, arguments, folder, path)
        except ChildProcessError as error:
            raise InputError(f"Pyomo could not {action} the MINLP: {error}") from None


def _pyomo_job(action: str, arguments: tuple[Any, ...], folder: str, path: str | None) -> Any:
    """Solvers leave files about, so the worker moves to a folder that is removed after it."""
    os.chdir(folder)
    os.environ.update({"TMPDIR": folder} | ({"PATH": path} if path else {}))
    from paretune.daemon.per_instance.cssp import minlp

    try:
        return getattr(minlp, action)(*arguments)
    except InputError:
        raise
    except Exception as error:
        cause = str(error)[:_MESSAGE_LENGTH]
        raise InputError(f"Pyomo could not {action} the MINLP: {cause}") from None


def _nothing_legal() -> InputError:
    return InputError(
        "no configuration on the grid meets the pins, constraints and the space's rules"
    )
