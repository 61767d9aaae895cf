"""The exact optimum, from the objective's value on the whole grid.

The kernel is a product over parameters. So the weights are put into a tensor with an axis per
parameter, and each axis is multiplied by one small matrix, however many support vectors there are.
"""

import math
import time
from weakref import WeakKeyDictionary

import numpy as np

from paretune.daemon.arrays import Flags
from paretune.daemon.per_instance.cssp.problem import CSSP, Solution
from paretune.daemon.per_instance.grid import Codes, Grid

QUICK_CELLS = 1_000_000
MAX_CELLS = 20_000_000
_CHUNK = 20_000
_masks: WeakKeyDictionary[Grid, Flags] = WeakKeyDictionary()


def enumerate_all(problem: CSSP, deadline: float = math.inf) -> Solution | None:
    """None if no configuration is legal. Raises TimeoutError at the deadline."""
    grid, kernel = problem.grid, problem.kernel
    if grid not in _masks:
        _masks[grid] = _illegal_cells(grid, deadline)
    pinned = [grid.starts[at] + code for at, code in grid.pins.items()]
    weights = problem.weights * np.exp(-kernel.distances[pinned].sum(axis=0))
    cells = kernel.anchors[:, grid.free] @ _strides(grid, grid.free)
    values = np.bincount(cells, weights, grid.cells).astype(float, copy=False)
    for at in grid.free:  # each product moves the first axis to the end
        _keep(deadline)
        values = values.reshape(grid.sizes[at], -1).T @ kernel.factors[at]
    values = values.reshape(grid.sizes[grid.free])
    np.copyto(values, np.inf, where=_masks[grid])
    flat = values.reshape(-1)
    while flat[best := int(flat.argmin())] < np.inf:
        codes, _, legal = grid.settle(_rows(grid, grid.free, np.array([best])))
        if legal[0]:
            value = float(problem.values(codes)[0])
            return Solution(codes[0], value, "enumeration", proved=True, bound=value)
        flat[best] = np.inf
    return None


def _illegal_cells(grid: Grid, deadline: float) -> Flags:
    """With an axis of length one for each parameter that no rule touches."""
    count, parts = math.prod(grid.sizes[grid.ruled].tolist()), []
    for start in range(0, count, _CHUNK):
        _keep(deadline)
        rows = _rows(grid, grid.ruled, np.arange(start, min(start + _CHUNK, count)))
        codes, _, legal = grid.apply_rules(rows)
        parts.append(~legal | (codes != rows)[:, grid.ruled].any(axis=1))
    shape = [grid.sizes[at] if at in grid.ruled else 1 for at in grid.free]
    return np.concatenate(parts).reshape(shape)


def _strides(grid: Grid, axes: list[int]) -> Codes:
    sizes = grid.sizes[axes]
    return np.cumprod(sizes[::-1])[::-1] // sizes


def _rows(grid: Grid, axes: list[int], cells: Codes) -> Codes:
    rows = np.tile(grid.unset, (len(cells), 1))
    rows[:, axes] = cells[:, None] // _strides(grid, axes) % grid.sizes[axes]
    return rows


def _keep(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError
