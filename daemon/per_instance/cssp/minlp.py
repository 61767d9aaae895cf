"""The search problem as a Pyomo MINLP. As a program, this is the other end of `child`."""

import math
import os
import pickle
import signal
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp.child import Claim
from paretune.daemon.per_instance.cssp.logic import Logic
from paretune.daemon.per_instance.cssp.problem import Problem
from paretune.daemon.space.values import shown

# The objective is not convex, so the bounds of any other solver mean nothing.
_GLOBAL = ("scip", "baron", "couenne", "gurobi", "maingo")
_TIME_OPTIONS = {"bonmin": "bonmin.time_limit", "couenne": "bonmin.time_limit", "baron": "MaxTime"}
_SOLVER_SHARE = 0.7  # of the time that is left: handing the model over takes some


def formulate(problem: Problem) -> Any:
    """Minimise the constant plus the sum of weight * exp(-squared distance to an anchor).

    On one-hot variables each squared distance is linear.
    """
    grid, model = problem.grid, pyo.ConcreteModel("cssp")
    Logic(model, grid).impose()
    variables = list(model.x.values())
    columns = [
        grid.starts[at] + (state if state < grid.sizes[at] else grid.unset[at])
        for at, state in model.x
    ]

    def exponent(distances: list[float]) -> Any:
        pairs = zip(distances, variables, strict=True)
        return LinearExpression([-distance * x for distance, x in pairs if distance])

    terms = zip(problem.weights.tolist(), problem.kernel.distances[columns].T.tolist(), strict=True)
    total = sum(weight * pyo.exp(exponent(distances)) for weight, distances in terms)
    model.predicted = pyo.Objective(expr=problem.constant + total)
    return model


def solve(problem: Problem, name: str, deadline: float) -> Claim:
    solver = pyo.SolverFactory("scip_direct" if name == "scip" else name)
    if not solver.available(exception_flag=False):
        raise InputError(f"Pyomo finds no solver {shown(name)}; use auto, enumerate, local or scip")
    model = formulate(problem)
    seconds = max(_SOLVER_SHARE * (deadline - time.monotonic()), 0.01)
    if name in _TIME_OPTIONS:
        options: dict[str, Any] = {"options": {_TIME_OPTIONS[name]: seconds}}
    else:
        options = {"timelimit": seconds}
    results = solver.solve(model, load_solutions=False, **options)
    is_global = name.startswith(_GLOBAL)
    if is_global and results.solver.termination_condition == pyo.TerminationCondition.infeasible:
        return Claim(bound=math.inf)
    bound = results.problem.lower_bound if is_global else None
    claim = Claim(bound=bound if isinstance(bound, float) and abs(bound) < 1e15 else -math.inf)
    if not len(results.solution):
        return claim
    results.solver.status = pyo.SolverStatus.ok  # or a solution at the time limit is refused
    model.solutions.load_from(results)
    codes = problem.grid.unset.copy()
    for (at, state), x in model.x.items():
        if state < problem.grid.sizes[at] and (x.value or 0) > 0.5:
            codes[at] = state
    return claim._replace(codes=np.array(codes))


def export(problem: Problem, suffix: str) -> str:
    path = Path(f"cssp.{suffix}")
    formulate(problem).write(str(path), io_options={"symbolic_solver_labels": True})
    return path.read_text()


def main() -> None:
    function, arguments, deadline = pickle.loads(Path("call").read_bytes())
    signal.alarm(math.ceil(max(deadline - time.monotonic(), 0)) + 2)  # in case the parent is gone
    try:
        result: object = (solve if function == "solve" else export)(*arguments)
    except InputError as error:
        result = error
    except Exception as error:
        result = InputError(f"Pyomo could not {function} the MINLP: {str(error)[:500]}")
    Path("partial").write_bytes(pickle.dumps(result))
    os.rename("partial", "result")
    os._exit(0)  # taking a large model apart would only use up time


if __name__ == "__main__":
    main()
