"""One solve by CPLEX."""

from cplex import Cplex
from cplex.callbacks import MIPInfoCallback
from cplex.exceptions import CplexSolverError, error_codes

from paretune.scenarios.solvers import mip, results
from paretune.scenarios.solvers.cplex.model import (
    has_integers,
    linear_model,
    meets_side_constraints,
)
from paretune.scenarios.solvers.interface import Result
from paretune.scenarios.solvers.programs import Start
from paretune.scenarios.solvers.progress import Progress

_NO_OPTIMUM = (
    "infeasible",
    "unbounded",
    "infeasible_or_unbounded",
    "MIP_infeasible",
    "MIP_unbounded",
    "MIP_infeasible_or_unbounded",
)


class _Reporter(MIPInfoCallback):  # type: ignore[misc]
    """An informational callback, the one kind that leaves the search as it is."""

    progress: Progress
    start: float

    def __call__(self) -> None:
        objective = self.get_incumbent_objective_value() if self.has_incumbent() else None
        work = self.get_dettime() - self.start
        self.progress.update(objective, self.get_best_objective_value(), work)


def solve(cplex: Cplex, start: Start | None) -> Result:
    """`work` is in CPLEX's deterministic ticks."""
    model = linear_model(cplex)
    if start:
        names = cplex.variables.get_names()
        values = [float(start.get(name, 0)) for name in names]
        cplex.MIP_starts.add([names, values], cplex.MIP_starts.effort_level.check_feasibility)
    reporter = cplex.register_callback(_Reporter)
    reporter.start = cplex.get_dettime()
    try:
        with Progress() as reporter.progress:
            cplex.solve()
    except CplexSolverError as error:
        if error.args[2] != error_codes.CPXERR_RESTRICTED_VERSION:
            raise
        cause = (
            "CPLEX's Community edition takes 1000 variables and 1000 constraints, and this model "
            f"has {cplex.variables.get_num()} and {cplex.linear_constraints.get_num()}; install a "
            "licensed CPLEX, or use HiGHS"
        )
        return {"status": "abort", "cause": cause}  # no configuration is to blame
    return {"work": cplex.get_dettime() - reporter.start, **_ending(cplex, model)}


def _ending(cplex: Cplex, model: mip.LinearModel) -> Result:
    solution = cplex.solution
    status = solution.status[solution.get_status()]
    if status in _NO_OPTIMUM:
        return results.without_optimum()
    bound = solution.MIP.get_best_objective() if has_integers(cplex) else None
    if not solution.is_primal_feasible():
        if "limit" in status:
            return results.without_solution(bound)
        raise RuntimeError(f"CPLEX ended with: {solution.get_status_string()}")
    x, value = solution.get_values(), solution.get_objective_value()
    if not meets_side_constraints(cplex, x):
        return {"status": "wrong"}
    return model.result(value, x, value if status == "optimal" else bound)
