"""The CSSP as a Pyomo MINLP. Only compute workers import this."""

import math
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp.logic import Logic
from paretune.daemon.per_instance.cssp.problem import CSSP, SolverResult
from paretune.daemon.space.values import shown

# The objective is not convex, so the bounds of any other solver mean nothing.
_GLOBAL = ("scip", "baron", "couenne", "gurobi", "maingo")
# Pyomo's plain names stand for interfaces that take no `exp`, or need a program of their own.
_INTERFACES = {"scip": "scip_direct", "gurobi": "gurobi_direct_minlp"}
_OPTIONS = {"gurobi_direct_minlp": {"MIPGap": 0}}  # its default gap proves too little
# All variables are binary, so nothing is unbounded.
_INFEASIBLE = (pyo.TerminationCondition.infeasible, pyo.TerminationCondition.infeasibleOrUnbounded)
_TIME_OPTIONS = {"bonmin": "bonmin.time_limit", "couenne": "bonmin.time_limit", "baron": "MaxTime"}
_SOLVER_SHARE = 0.7  # of the time that is left: handing the model over takes some
_LEAST_SECONDS = 0.01
_NO_BOUND = 1e15  # solvers have their own stand-ins for infinity


def formulate(problem: CSSP) -> Any:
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


def solve(problem: CSSP, name: str, deadline: float) -> SolverResult:
    interface = _INTERFACES.get(name, name)
    solver = pyo.SolverFactory(interface)
    if not solver.available(exception_flag=False):
        raise InputError(f"Pyomo finds no solver {shown(name)}; use auto, enumerate, local or scip")
    model = formulate(problem)
    seconds = max(_SOLVER_SHARE * (deadline - time.monotonic()), _LEAST_SECONDS)
    if name in _TIME_OPTIONS:
        options: dict[str, Any] = {"options": {_TIME_OPTIONS[name]: seconds}}
    else:
        options = {"timelimit": seconds, "options": _OPTIONS.get(interface, {})}
    results = solver.solve(model, load_solutions=False, **options)
    is_global = name.startswith(_GLOBAL)
    if is_global and results.solver.termination_condition in _INFEASIBLE:
        return SolverResult(bound=math.inf)
    bound = results.problem.lower_bound if is_global else None
    result = SolverResult(
        bound=bound if isinstance(bound, float) and abs(bound) < _NO_BOUND else -math.inf
    )
    if not len(results.solution):
        return result
    results.solver.status = pyo.SolverStatus.ok  # or a solution at the time limit is refused
    model.solutions.load_from(results)
    codes = problem.grid.unset.copy()
    for (at, state), x in model.x.items():
        if state < problem.grid.sizes[at] and (x.value or 0) > 0.5:
            codes[at] = state
    return result._replace(codes=np.array(codes))


def export(problem: CSSP, suffix: str) -> str:
    """The MINLP in the format that this file suffix stands for."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"cssp.{suffix}")
        formulate(problem).write(str(path), io_options={"symbolic_solver_labels": True})
        return path.read_text()
