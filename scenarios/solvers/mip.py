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

    maximize: bool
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
        """The solution's value with its integers rounded, or None if it is infeasible so.

        A solver takes 4e-6 for 0, which a big-M coefficient turns into a licence to do anything.
        """
        x = np.asarray(solution, dtype=float)
        rounded = np.where(self.integer, x.round(), x)
        if not within(x, rounded, rounded):
            return None
        if self._is_feasible(rounded):
            return self._value(rounded)
        if not self._is_feasible(x) or (best := self._best_completion(rounded)) is None:
            return None
        # Rounding only disturbed the continuous variables. The claim stands if they can reach it.
        return (min if self.maximize else max)(best, self._value(x))

    def _value(self, x: np.ndarray) -> float:
        return float(np.sum(np.multiply(self.costs, x))) + self.offset

    def _bounds(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        off = np.logical_and(self.semi, abs(x) <= TOLERANCE)
        return np.where(off, 0, self.lower), np.where(off, 0, self.upper)

    def _is_feasible(self, x: np.ndarray) -> bool:
        rows, count = np.asarray(self.rows, dtype=int), np.size(self.row_lower)
        terms = np.multiply(self.values, x[np.asarray(self.columns, dtype=int)])
        activity, scale = np.bincount(rows, terms, count), np.bincount(rows, abs(terms), count)
        bounded = within(x, *self._bounds(x), abs(x))
        return bounded and within(activity, self.row_lower, self.row_upper, scale)

    def _best_completion(self, x: np.ndarray) -> float | None:
        """The optimum of the linear program that is left with the integers fixed at `x`."""
        from highspy import Highs, HighsModelStatus  # rarely needed, and a run pays for imports

        highs, sign = Highs(), -1 if self.maximize else 1
        highs.setOptionValue("output_flag", False)
        lower, upper = (np.where(self.integer, x, bound) for bound in self._bounds(x))
        highs.addVars(len(x), lower, upper)
        highs.changeColsCost(len(x), np.arange(len(x)), np.multiply(self.costs, sign))
        order, count = np.argsort(self.rows, kind="stable"), np.size(self.row_lower)
        starts = np.searchsorted(np.take(self.rows, order), np.arange(count))
        matrix = starts, np.take(self.columns, order), np.take(self.values, order)
        highs.addRows(count, self.row_lower, self.row_upper, len(order), *matrix)
        highs.run()
        if highs.getModelStatus() != HighsModelStatus.kOptimal:
            return None
        return self._value(np.asarray(highs.getSolution().col_value))


def within(values: ArrayLike, lower: ArrayLike, upper: ArrayLike, scale: ArrayLike = 1) -> bool:
    excess = np.maximum(np.subtract(lower, values), np.subtract(values, upper))
    return bool(np.all(excess <= TOLERANCE * np.maximum(1, scale)))


def solved(claimed: float, checked: float | None, bound: float | None, *, maximize: bool) -> Result:
    """The result of a run that ended with a solution, whose value was worked out as `checked`.

    `gap` is the distance to the proven bound in percent of the larger of the two, at most 100.
    """
    slack = OPTIMAL_GAP * max(1, abs(claimed))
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
