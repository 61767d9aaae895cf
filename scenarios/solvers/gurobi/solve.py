"""One solve by Gurobi."""

from gurobipy import GRB, GurobiError, Model

from paretune.scenarios.solvers import mip, results
from paretune.scenarios.solvers.gurobi.model import linear_model
from paretune.scenarios.solvers.interface import Result
from paretune.scenarios.solvers.progress import Progress

_NO_OPTIMUM = (GRB.INFEASIBLE, GRB.INF_OR_UNBD, GRB.UNBOUNDED)
_LIMITS = (
    GRB.ITERATION_LIMIT,
    GRB.NODE_LIMIT,
    GRB.SOLUTION_LIMIT,
    GRB.TIME_LIMIT,
    GRB.USER_OBJ_LIMIT,
    GRB.WORK_LIMIT,
)


def solve(problem: Model) -> Result:
    """`work` is in Gurobi's work units."""

    def on_event(problem: Model, where: int) -> None:
        ask, what = problem.cbGet, GRB.Callback
        if where == what.MIP:
            progress.update(ask(what.MIP_OBJBST), ask(what.MIP_OBJBND), ask(what.WORK))
        elif where == what.MIPSOL:  # a solution, which need not be the best
            values = ask(what.MIPSOL_OBJ), ask(what.MIPSOL_OBJBST)
            progress.update(best(values), ask(what.MIPSOL_OBJBND), ask(what.WORK))

    model = linear_model(problem)
    best = max if model.maximize else min
    try:
        with Progress() as progress:
            problem.optimize(on_event)
    except GurobiError as error:
        if error.errno != GRB.Error.SIZE_LIMIT_EXCEEDED:
            raise
        cause = (
            f"this model, of {problem.NumVars} variables and {problem.NumConstrs} constraints, is "
            "too large for Gurobi's size-limited licence; install a full one, or use HiGHS"
        )
        return {"status": "abort", "cause": cause}  # no configuration is to blame
    return {"work": problem.Work, **_ending(problem, model)}


def _ending(problem: Model, model: mip.LinearModel) -> Result:
    status = problem.Status
    if status in _NO_OPTIMUM:
        return results.without_optimum()
    if status != GRB.OPTIMAL and status not in _LIMITS:
        raise RuntimeError(f"Gurobi ended with the status {status}")
    bound = problem.ObjBound if problem.IsMIP else None
    if not problem.SolCount:
        return results.without_solution(bound)
    x, value = problem.getAttr("X", problem.getVars()), problem.ObjVal
    if not mip.within(problem.MaxVio, 0, 0, max(map(abs, x))):  # for what is not linear
        return {"status": "wrong"}
    return model.result(value, x, value if bound is None and status == GRB.OPTIMAL else bound)
