"""Features of a mixed-integer program. Nothing is solved, so they cost about as much as reading."""

import numpy as np

from paretune.scenarios.solvers.mip import LinearModel
from paretune.scenarios.solvers.results import INFINITE
from paretune.scenarios.solvers.summaries import Features, share, spread_of


def features_of(model: LinearModel) -> Features:
    costs, lower, upper = (
        np.asarray(each, float) for each in (model.costs, model.lower, model.upper)
    )
    low, high = np.asarray(model.row_lower, float), np.asarray(model.row_upper, float)
    lower, upper, low, high = map(_with_infinities, (lower, upper, low, high))
    rows, columns = np.asarray(model.rows, int), np.asarray(model.columns, int)
    values, integer = np.asarray(model.values, float), np.asarray(model.integer, bool)
    binary = integer & (lower >= 0) & (upper <= 1)

    def by_row(flags: np.ndarray) -> np.ndarray:
        return np.bincount(rows, flags, len(low))

    lengths, continuous = np.bincount(rows, minlength=len(low)), by_row(~integer[columns])
    all_binary = by_row(binary[columns]) == lengths
    is_set = all_binary & (by_row(values == 1) == lengths)
    sides = np.where(np.isfinite(high), high, np.where(np.isfinite(low), low, 0))
    return {
        "log_variables": float(np.log1p(len(costs))),
        "log_constraints": float(np.log1p(len(low))),
        "log_nonzeros": float(np.log1p(len(values))),
        "log_constraints_per_variable": float(np.log((len(low) + 1) / len(costs))),
        "log_density": float(np.log((len(values) + 1) / (len(low) * len(costs) + 1))),
        "binary_variables": share(binary),
        "general_integer_variables": share(integer & ~binary),
        "unbounded_variables": share(np.isinf(lower) | np.isinf(upper)),
        "variables_with_cost": share(costs),
        "equations": share(low == high),
        "packing_constraints": share(is_set & (high == 1) & (low < 1)),
        "covering_constraints": share(is_set & (low == 1) & (high > 1)),
        "partitioning_constraints": share(is_set & (low == 1) & (high == 1)),
        "knapsack_constraints": share(all_binary & ~is_set),
        "variable_bound_constraints": share((lengths == 2) & (continuous == 1)),
        "mixed_constraints": share((continuous > 0) & (continuous < lengths)),
        "continuous_constraints": share(continuous == lengths),
        "unit_coefficients": share(np.abs(values) == 1),
        "whole_coefficients": share(values % 1 == 0),
        "negative_coefficients": share(values < 0),
        "distinct_costs": len(np.unique(costs)) / len(costs),
        **spread_of("constraint_length", lengths),
        **spread_of("variable_degree", np.bincount(columns, minlength=len(costs))),
        **spread_of("coefficient", values),
        **spread_of("cost", costs[costs != 0]),
        **spread_of("side", sides),
    }


def _with_infinities(bounds: np.ndarray) -> np.ndarray:
    return np.where(abs(bounds) < INFINITE, bounds, np.copysign(np.inf, bounds))
