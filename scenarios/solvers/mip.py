"""Checking a solution of a mixed-integer program, the same way for every solver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paretune.scenarios.solvers import results
from paretune.scenarios.solvers.interface import Result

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
    products: Sequence[tuple[int, int, float]] = ()  # in the objective: two columns and a factor

    def result(self, claimed: float, solution: ArrayLike, bound: float | None) -> Result:
        return results.solved(claimed, self.objective(solution), bound, maximize=self.maximize)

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
        quadratic = sum(factor * x[i] * x[j] for i, j, factor in self.products)
        return float(np.sum(np.multiply(self.costs, x)) + quadratic + self.offset)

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
