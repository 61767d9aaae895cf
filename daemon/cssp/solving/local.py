"""Local search from several starts at once. It proves nothing."""

import math
import time

import numpy as np

from paretune.daemon.cssp.grid import Codes, Grid
from paretune.daemon.cssp.solving.problem import Problem, Solution
from paretune.daemon.space.scale import Floats

_CANDIDATES = 48
_BEST_STARTS, _OTHER_STARTS = 6, 6
_RANDOM_TRIES = 4000
_DOUBLE_MOVES = 128
_GAIN = 1e-10


def search_locally(problem: Problem, deadline: float = math.inf) -> Solution | None:
    """None if it met no legal configuration, though there may be one."""
    rng = np.random.default_rng(0)
    codes = _starts(problem, rng)
    if not len(codes):
        return None
    while True:
        codes, values = _descend(problem, codes, deadline)
        best, value = codes[values.argmin()], values.min()
        codes = _ruled_neighbours(problem.grid, best, rng)
        values = problem.values(codes) - problem.constant
        if time.monotonic() > deadline or not (values < value - _GAIN).any():
            return Solution(best, float(value) + problem.constant, "local search")
        codes = codes[[values.argmin()]]


def _starts(problem: Problem, rng: np.random.Generator) -> Codes:
    """The best of the anchors that attract most, and some others for variety."""
    grid, anchors = problem.grid, problem.kernel.anchors
    attractive = anchors[np.argsort(problem.weights)[:_CANDIDATES]]
    codes = _legal(grid, np.vstack([grid.unset, attractive, grid.random(rng, _OTHER_STARTS)]))
    if len(codes) < _BEST_STARTS:
        drawn = grid.random(rng, _RANDOM_TRIES)
        kept = rng.random(drawn.shape) < rng.random((len(drawn), 1))
        found = _legal(grid, np.vstack([np.where(kept, grid.unset, drawn), anchors]))
        codes = np.vstack([codes, found[:_CANDIDATES]])
    best = np.argsort(problem.values(codes))[:_BEST_STARTS]
    return np.unique(np.vstack([codes[best], codes[-_OTHER_STARTS:]]), axis=0)


def _legal(grid: Grid, rows: Codes) -> Codes:
    codes, _, legal = grid.settle(rows)
    return codes[legal]


def _descend(problem: Problem, starts: Codes, deadline: float) -> tuple[Codes, Floats]:
    """Steepest descent by single exchanges, all of which two matrix products evaluate."""
    grid, kernel = problem.grid, problem.kernel
    codes, active, _ = grid.settle(starts)
    terms = kernel.similarities(codes) * problem.weights
    values = terms.sum(axis=1)
    pinned = np.isin(grid.owners, list(grid.pins))
    refused = np.zeros((len(codes), len(grid.owners)), dtype=bool)
    live = np.arange(len(codes))
    while len(live) and time.monotonic() < deadline:
        own_factors = grid.one_hot(codes[live]) @ kernel.all_factors
        after = (terms[live] @ kernel.one_hot / own_factors) @ kernel.all_factors
        after[refused[live] | pinned | ~active[live][:, grid.owners]] = np.inf
        hopeful = after.min(axis=1) < values[live] - _GAIN
        live, moves = live[hopeful], after.argmin(axis=1)[hopeful]
        moved = grid.settle(_exchanged(grid, codes[live], moves))
        new_terms = kernel.similarities(moved.codes) * problem.weights
        better = moved.legal & (new_terms.sum(axis=1) < values[live] - _GAIN)
        refused[live, moves] = True
        gainers = live[better]
        refused[gainers] = False
        codes[gainers], active[gainers] = moved.codes[better], moved.active[better]
        terms[gainers], values[gainers] = new_terms[better], new_terms[better].sum(axis=1)
    return codes, values


def _ruled_neighbours(grid: Grid, codes: Codes, rng: np.random.Generator) -> Codes:
    """What the descent misjudges: moves that reset children, or that rules allow only in pairs."""
    moves = np.flatnonzero(np.isin(grid.owners, grid.ruled))
    rows = _exchanged(grid, np.tile(codes, (len(moves), 1)), moves)
    if len(moves):
        first, second = rng.integers(len(moves), size=(2, _DOUBLE_MOVES))
        rows = np.vstack([rows, _exchanged(grid, rows[first], moves[second])])
    found = _legal(grid, rows)
    return np.unique(found[(found != codes).any(axis=1)], axis=0)


def _exchanged(grid: Grid, codes: Codes, moves: Codes) -> Codes:
    """Each row with the value of one one-hot column."""
    rows, owners = codes.copy(), grid.owners[moves]
    rows[np.arange(len(rows)), owners] = moves - grid.starts[owners]
    return rows
