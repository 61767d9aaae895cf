"""Reading a model with CPLEX."""

from itertools import chain

import numpy as np
from cplex import Cplex

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import unpacked


def silent() -> Cplex:
    cplex = Cplex()
    cplex.set_log_stream(None)
    cplex.set_results_stream(None)
    cplex.set_warning_stream(None)
    return cplex


def load(cplex: Cplex, instance: str) -> None:
    with unpacked(instance) as path:
        cplex.read(path)
    if not cplex.variables.get_num():
        raise ValueError(f"CPLEX finds no model in {instance}")


def has_integers(cplex: Cplex) -> bool:
    return bool(cplex.problem_type[cplex.get_problem_type()].startswith("MI"))


def meets_side_constraints(cplex: Cplex, x: list[float]) -> bool:
    excess = cplex.solution.infeasibility
    kinds = [
        (cplex.SOS, excess.SOS_constraints),
        (cplex.indicator_constraints, excess.indicator_constraints),
        (cplex.quadratic_constraints, excess.quadratic_constraints),
    ]
    scale = max(map(abs, x))
    return all(mip.within(measure(x), 0, 0, scale) for kind, measure in kinds if kind.get_num())


def linear_model(cplex: Cplex) -> mip.LinearModel:
    variables, constraints = cplex.variables, cplex.linear_constraints
    kinds = variables.get_types() if has_integers(cplex) else ["C"] * variables.get_num()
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
        products=[
            (i, j, factor / 2)
            for i, row in enumerate(cplex.objective.get_quadratic())
            for j, factor in zip(row.ind, row.val, strict=True)
        ],
    )
