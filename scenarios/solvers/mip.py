"""Turns what a MIP solver claims into a run's result, the same way for every solver."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paretune.scenarios.solvers.files import Result

OPTIMAL_GAP = 1e-4  # HiGHS and CPLEX call a solution optimal from here on,
OPTIMAL_DISTANCE = 1e-6  # or from here
TOLERANCE = 2e-5  # above the loosest of the solvers' own: CPLEX's 1e-5 for integrality


@dataclass(frozen=True)
class LinearModel:
    """A model as it was read. Entry k of the matrix is `values[k]` at `rows[k], columns[k]`."""

    costs: ArrayLike
    offset: float
    lower: ArrayLike
    upper: ArrayLike
    integer: ArrayLike
    semi: ArrayLike  # such a variable may also be zero, whatever its bounds
    row_lower: ArrayLike
    row_upper: ArrayLike
    rows: ArrayLike
    columns: ArrayLike
    values: ArrayLike

    def objective(self, solution: ArrayLike) -> float | None:
        """The solution's value, or None if it is infeasible."""
        x = np.asarray(solution, dtype=float)
        rows, count = np.asarray(self.rows, dtype=int), np.size(self.row_lower)
        terms = np.multiply(self.values, x[np.asarray(self.columns, dtype=int)])
        activity, scale = np.bincount(rows, terms, count), np.bincount(rows, abs(terms), count)
        off = np.logical_and(self.semi, abs(x) <= TOLERANCE)
        whole = x[np.flatnonzero(self.integer)]
        feasible = (
            within(x, np.where(off, 0, self.lower), np.where(off, 0, self.upper), abs(x))
            and within(activity, self.row_lower, self.row_upper, scale)
            and within(whole, whole.round(), whole.round())
        )
        return float(np.sum(np.multiply(self.costs, x))) + self.offset if feasible else None


def within(values: ArrayLike, lower: ArrayLike, upper: ArrayLike, scale: ArrayLike = 1) -> bool:
    excess = np.maximum(np.subtract(lower, values), np.subtract(values, upper))
    return bool(np.all(excess <= TOLERANCE * np.maximum(1, scale)))


def solved(claimed: float, checked: float | None, bound: float | None, *, maximize: bool) -> Result:
    """The result of a run that ended with a solution, whose value was worked out as `checked`.

    `gap` is the distance to the proven bound in percent of the larger of the two, at most 100.
    """
    slack = TOLERANCE * max(1, abs(claimed))
    if checked is None or abs(checked - claimed) > slack:
        return {"status": "wrong"}
    if bound is None or not math.isfinite(bound):
        return {"gap": 100.0}
    distance, scale = (
        bound - claimed if maximize else claimed - bound,
        max(abs(claimed), abs(bound)),
    )
    if distance < -slack:
        return {"status": "wrong"}
    if distance <= max(OPTIMAL_GAP * scale, OPTIMAL_DISTANCE):
        return {"gap": 0.0, "answer": checked}
    return {"gap": 100 * min(1.0, distance / scale)}


def without_optimum() -> Result:
    """Infeasible or unbounded. They share an answer, since presolve may leave open which."""
    return {"gap": 0.0, "answer": "UNSAT"}


def without_solution() -> Result:
    """A limit ended the run before any solution, which must not pass for a fast run."""
    return {"status": "timeout"}
