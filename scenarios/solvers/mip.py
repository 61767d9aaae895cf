"""Turns what a MIP solver claims into a run's result, the same way for every solver."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from paretune.scenarios.solvers.files import Result

OPTIMAL_GAP = 1e-4  # HiGHS and CPLEX call a solution optimal from here on
TOLERANCE = 1e-5  # ten times the solvers' own, which they apply to a scaled model


@dataclass(frozen=True)
class LinearModel:
    """A model as it was read. Entry k of the matrix is `values[k]` at `rows[k], columns[k]`."""

    costs: ArrayLike
    offset: float
    lower: ArrayLike
    upper: ArrayLike
    integer: ArrayLike
    row_lower: ArrayLike
    row_upper: ArrayLike
    rows: ArrayLike
    columns: ArrayLike
    values: ArrayLike

    def objective(self, solution: ArrayLike) -> float | None:
        """The solution's value, or None if it is infeasible."""
        x = np.asarray(solution, dtype=float)
        rows, count = np.asarray(self.rows, dtype=int), np.size(self.row_lower)
        terms = np.asarray(self.values) * x[np.asarray(self.columns, dtype=int)]
        activity, scale = np.bincount(rows, terms, count), np.bincount(rows, abs(terms), count)
        whole = x[np.flatnonzero(self.integer)]
        feasible = (
            _within(x, self.lower, self.upper, abs(x))
            and _within(activity, self.row_lower, self.row_upper, scale)
            and _within(whole, whole.round(), whole.round(), 1)
        )
        return float(np.sum(np.multiply(self.costs, x))) + self.offset if feasible else None


def solved(claimed: float, checked: float | None, bound: float, *, maximize: bool) -> Result:
    """The result of a run that ended with a solution, whose value we worked out as `checked`.

    `gap` is the distance to the proven bound in percent of the larger of the two, at most 100.
    """
    slack = TOLERANCE * max(1, abs(claimed))
    distance = bound - claimed if maximize else claimed - bound
    if checked is None or abs(checked - claimed) > slack or distance < -slack:
        return {"status": "wrong"}
    scale = max(abs(claimed), abs(bound))
    if not math.isfinite(bound):
        return {"gap": 100.0}
    if distance <= max(OPTIMAL_GAP * scale, 1e-6):
        return {"gap": 0.0, "answer": checked}
    return {"gap": 100 * min(1.0, distance / scale)}


def without_optimum(answer: Literal["UNSAT", "UNBOUNDED"] | None) -> Result:
    """The result of proving that there is no optimum; None if the proof leaves open why."""
    return {"gap": 0.0, "answer": answer} if answer else {"gap": 0.0}


def stopped_empty_handed() -> Result:
    """A limit ended the run before any solution, which must not pass for a fast run."""
    return {"status": "timeout"}


def _within(values: ArrayLike, lower: ArrayLike, upper: ArrayLike, scale: ArrayLike) -> bool:
    excess = np.maximum(np.subtract(lower, values), np.subtract(values, upper))
    return bool(np.all(excess <= TOLERANCE * np.maximum(1, scale)))
