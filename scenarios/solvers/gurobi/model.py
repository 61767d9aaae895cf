"""Reading a model with Gurobi."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from gurobipy import GRB, Env, Model, QuadExpr, read
from scipy.sparse import coo_array

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import unpacked


def silent() -> Env:
    return Env(params={"OutputFlag": 0})


@contextmanager
def loaded(instance: str) -> Iterator[Model]:
    with silent() as env:
        with unpacked(instance) as path:
            problem = read(path, env)
        with problem:
            if not problem.NumVars:
                raise ValueError(f"Gurobi finds no model in {instance}")
            if problem.NumObj > 1:
                raise ValueError(f"{instance} has several objectives, and so no one gap")
            yield problem


def linear_model(problem: Model) -> mip.LinearModel:
    variables, constraints = problem.getVars(), problem.getConstrs()
    kinds, matrix = problem.getAttr("VType", variables), coo_array(problem.getA())
    senses = np.array(problem.getAttr("Sense", constraints), dtype=str)
    sides = np.array(problem.getAttr("RHS", constraints))
    return mip.LinearModel(
        maximize=problem.ModelSense == GRB.MAXIMIZE,
        costs=problem.getAttr("Obj", variables),
        offset=problem.ObjCon,
        lower=problem.getAttr("LB", variables),
        upper=problem.getAttr("UB", variables),
        integer=[kind in "BIN" for kind in kinds],
        semi=[kind in "SN" for kind in kinds],
        row_lower=np.where(senses == GRB.LESS_EQUAL, -np.inf, sides),
        row_upper=np.where(senses == GRB.GREATER_EQUAL, np.inf, sides),
        rows=matrix.row,
        columns=matrix.col,
        values=matrix.data,
        products=_products(problem),
    )


def _products(problem: Model) -> list[tuple[int, int, float]]:
    terms = problem.getObjective()
    if not isinstance(terms, QuadExpr):
        return []
    return [
        (terms.getVar1(at).index, terms.getVar2(at).index, terms.getCoeff(at))
        for at in range(terms.size())
    ]
