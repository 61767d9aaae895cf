"""Turns what an optimiser claims into a run's result, the same way for every solver."""

from paretune.scenarios.solvers.interface import Result

OPTIMAL_GAP = 1e-4  # HiGHS, CPLEX and Gurobi call a solution optimal from here on,
OPTIMAL_DISTANCE = 1e-6  # or from here
INFINITE = 1e20  # to the solvers


def known(**values: float | None) -> dict[str, float]:
    """Without those that a solver gives as None or infinite."""
    return {name: x for name, x in values.items() if x is not None and abs(x) < INFINITE}


def gap(objective: float, bound: float) -> float:
    """The distance between them in percent of the larger, at most 100, and 0 from optimal on."""
    distance, scale = abs(objective - bound), max(abs(objective), abs(bound))
    if distance <= max(OPTIMAL_GAP * scale, OPTIMAL_DISTANCE):
        return 0.0
    return 100 * min(1.0, distance / scale)


def solved(claimed: float, checked: float | None, bound: float | None, *, maximize: bool) -> Result:
    """The result of a run that ended with a solution, whose value was worked out as `checked`."""
    slack = OPTIMAL_GAP * max(1, abs(claimed))
    if checked is None or abs(checked - claimed) > slack:
        return {"status": "wrong"}
    if bound is None or not known(bound=bound):
        return {"objective": checked, "gap": 100.0}
    distance = bound - claimed if maximize else claimed - bound
    if distance < -slack:
        return {"status": "wrong"}
    left = gap(claimed, bound) if distance > 0 else 0.0
    result = {"objective": checked, "bound": bound, "gap": left}
    return result if left else {**result, "answer": checked}


def without_optimum() -> Result:
    """Infeasible or unbounded. They share an answer, since presolve may leave open which."""
    return {"gap": 0.0, "answer": "UNSAT"}


def without_solution(bound: float | None = None) -> Result:
    """A limit ended the run before any solution, which must not pass for a fast run."""
    return {"status": "timeout", **known(bound=bound)}
