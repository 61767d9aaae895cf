"""CPLEX on the plant `hydro-NUMBER`, for as much CPU time as the cutoff."""

from cplex import Cplex

from paretune.scenarios.hydro import plants
from paretune.scenarios.solvers import cplex
from paretune.scenarios.solvers.files import Config, Result, written

_CPU_CLOCK = 1


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    limit = {"clocktype": _CPU_CLOCK, "timelimit": cutoff}
    with Cplex() as solver, written(".lp", plants.as_lp(plants.named(instance))) as path:
        result = cplex.solve(solver, {**config, **limit}, path, seed)
        bounds = {"dual": solver.solution.MIP.get_best_objective()}
        if solver.solution.is_primal_feasible():
            bounds["primal"] = solver.solution.get_objective_value()
    return plants.with_bounds(result, bounds)
