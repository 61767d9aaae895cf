"""CPLEX, on one thread, on MPS and LP files. Needs the `cplex` extra."""

from functools import reduce
from itertools import chain
from pathlib import Path

import numpy as np

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import Config, Result, unpacked, written
from paretune.scenarios.solvers.programs import Start

try:
    from cplex import Cplex
    from cplex.exceptions import CplexSolverError, error_codes
except ModuleNotFoundError:
    raise ImportError("CPLEX is not installed; it comes with Paretune's `cplex` extra") from None

_NO_OPTIMUM = (
    "infeasible",
    "unbounded",
    "infeasible_or_unbounded",
    "MIP_infeasible",
    "MIP_unbounded",
    "MIP_infeasible_or_unbounded",
)
_NO_BOUND = 1e20


def run(
    config: Config, instance: str, seed: int, cutoff: float, start: Start | None = None
) -> Result:
    with Cplex() as cplex:
        try:
            return solve(cplex, config, instance, seed, start)
        except CplexSolverError as error:
            if error.args[2] != error_codes.CPXERR_RESTRICTED_VERSION:
                raise
            size = cplex.variables.get_num(), cplex.linear_constraints.get_num()
    cause = (
        "CPLEX's Community edition takes 1000 variables and 1000 constraints, and this model has "
        f"{size[0]} and {size[1]}; install a licensed CPLEX, or use HiGHS"
    )
    return {"status": "abort", "cause": cause}  # no configuration is to blame


def solve(
    cplex: Cplex, config: Config, instance: str, seed: int, start: Start | None = None
) -> Result:
    cplex.set_log_stream(None)
    cplex.set_results_stream(None)
    cplex.set_warning_stream(None)
    with unpacked(instance) as path:
        cplex.read(path)
    if not cplex.variables.get_num():
        raise ValueError(f"CPLEX finds no model in {instance}")
    model = _model(cplex)
    _configure(cplex, {"randomseed": seed % cplex.parameters.randomseed.max(), **config})
    if start:
        names = cplex.variables.get_names()
        values = [float(start.get(name, 0)) for name in names]
        cplex.MIP_starts.add([names, values], cplex.MIP_starts.effort_level.check_feasibility)
    cplex.solve()
    return _result(cplex, model)


def option_file(config: Config) -> str:
    """For `read FILE.prm` in the interactive optimizer, and `parameters.read_file`."""
    with Cplex() as cplex, written(".prm", []) as path:
        _configure(cplex, config)
        cplex.parameters.write_file(path)
        return Path(path).read_text("utf-8")


def _configure(cplex: Cplex, config: Config) -> None:
    for name, value in {"threads": 1, **config}.items():
        parameter = reduce(getattr, name.split("."), cplex.parameters)
        parameter.set(type(parameter.default())(value))


def _result(cplex: Cplex, model: mip.LinearModel) -> Result:
    solution = cplex.solution
    status = solution.status[solution.get_status()]
    if status in _NO_OPTIMUM:
        return mip.without_optimum()
    if not solution.is_primal_feasible():
        if "limit" in status:
            return mip.without_solution()
        raise RuntimeError(f"CPLEX ended with: {solution.get_status_string()}")
    x, value = solution.get_values(), solution.get_objective_value()
    if cplex.problem_type[cplex.get_problem_type()].startswith("MI"):
        bound = solution.MIP.get_best_objective()
    else:
        bound = value if status == "optimal" else _NO_BOUND
    return mip.solved(
        value,
        model.objective(x) if _meets_side_constraints(cplex, x) else None,
        bound if abs(bound) < _NO_BOUND else None,
        maximize=model.maximize,
    )


def _meets_side_constraints(cplex: Cplex, x: list[float]) -> bool:
    excess = cplex.solution.infeasibility
    kinds = [
        (cplex.SOS, excess.SOS_constraints),
        (cplex.indicator_constraints, excess.indicator_constraints),
        (cplex.quadratic_constraints, excess.quadratic_constraints),
    ]
    scale = max(map(abs, x))
    return all(mip.within(measure(x), 0, 0, scale) for kind, measure in kinds if kind.get_num())


def _model(cplex: Cplex) -> mip.LinearModel:
    if cplex.objective.get_num_quadratic_variables():
        raise ValueError("the objective is quadratic, and only linear ones can be checked")
    variables, constraints = cplex.variables, cplex.linear_constraints
    has_kinds = cplex.problem_type[cplex.get_problem_type()].startswith("MI")
    kinds = variables.get_types() if has_kinds else ["C"] * variables.get_num()
    rows = constraints.get_rows()
    senses, sides = np.array(constraints.get_senses(), dtype=str), np.array(constraints.get_rhs())
    ranges = np.where(senses == "R", constraints.get_range_values(), 0)
    return mip.LinearModel(
        maximize=cplex.objective.get_sense() == cplex.objective.sense.maximize,
        costs=cplex.objective.get_linear(),
        offset=cplex.objective.get_offset(),
        lower=variables.get_lower_bounds(),
        upper=variables.get_upper_bounds(),
        integer=[kind in "BIN" for kind in kinds],
        semi=[kind in "SN" for kind in kinds],
        row_lower=np.where(senses == "L", -np.inf, sides + np.minimum(ranges, 0)),
        row_upper=np.where(senses == "G", np.inf, sides + np.maximum(ranges, 0)),
        rows=np.repeat(np.arange(len(rows)), np.array([len(row.ind) for row in rows], dtype=int)),
        columns=list(chain.from_iterable(row.ind for row in rows)),
        values=list(chain.from_iterable(row.val for row in rows)),
    )
