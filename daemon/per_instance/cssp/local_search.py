"""Local search from several starts at once. It proves nothing.

It works in single precision, which halves the time, and scores its answer in double.
"""

import math
import time

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.per_instance.cssp.enumeration import QUICK_CELLS, enumerate_all
from paretune.daemon.per_instance.cssp.problem import CSSP, Solution
from paretune.daemon.per_instance.grid import Codes, Grid

Singles = NDArray[np.float32]

_CANDIDATES = 32
_BEST_STARTS, _OTHER_STARTS = 6, 6
_RANDOM_TRIES = 4000
_DOUBLE_MOVES = 48
_RESTARTS = 4
_FIRST_STRIDE_SHARE = 0.25  # of the parameters, that a first step may change together
_STRIDE_SHRINKAGE = 3  # after a step that failed
_LARGEST_EXPONENT = 60  # in single precision
_ROUNDING = 1e-6  # of the terms' sizes: a smaller gain may be rounding


def solve_quickly(problem: CSSP) -> Solution | None:
    """Exactly where the grid is small, and otherwise by local search."""
    return (enumerate_all if problem.grid.cells <= QUICK_CELLS else search_locally)(problem)


def search_locally(problem: CSSP, deadline: float = math.inf) -> Solution | None:
    """None if it met no legal configuration, though there may be one."""
    search = _LocalSearch(problem, deadline)
    codes = search.starts()
    if not len(codes):
        return None
    best, value = codes[0], math.inf
    while len(codes):
        codes, terms = search.descend(codes)
        found = int(terms.sum(axis=1).argmin())
        if (exact := float(problem.values(codes[[found]])[0])) >= value:
            break
        best, value = codes[found], exact
        if time.monotonic() > deadline:
            break
        codes = search.escapes(best, terms[found])
    return Solution(best, value, "local search")


class _LocalSearch:
    def __init__(self, problem: CSSP, deadline: float) -> None:
        self._grid, self._anchors, self._deadline = problem.grid, problem.kernel.anchors, deadline
        self._one_hot, self._distances, self._factors = problem.kernel.for_descent
        self._weights = (problem.weights / (np.abs(problem.weights).max() or 1)).astype(np.float32)
        self._rng = np.random.default_rng(0)

    def starts(self) -> Codes:
        """The best of the anchors that attract most, and some others for variety."""
        grid, rng = self._grid, self._rng
        attractive = self._anchors[np.argsort(self._weights)[:_CANDIDATES]]
        codes = _legal(grid, np.vstack([grid.unset, attractive, grid.random(rng, _OTHER_STARTS)]))
        if len(codes) < _BEST_STARTS:
            drawn = grid.random(rng, _RANDOM_TRIES)
            kept = rng.random(drawn.shape) < rng.random((len(drawn), 1))
            found = _legal(grid, np.vstack([np.where(kept, grid.unset, drawn), self._anchors]))
            codes = np.vstack([codes, found[:_CANDIDATES]])
        best = np.argsort(self._terms(codes).sum(axis=1))[:_BEST_STARTS]
        return np.unique(np.vstack([codes[best], codes[-_OTHER_STARTS:]]), axis=0)

    def descend(self, starts: Codes) -> tuple[Codes, Singles]:
        """Two matrix products score all one-parameter changes. The best few are made together."""
        grid = self._grid
        codes, active, _ = grid.settle(starts)
        terms, pinned = self._terms(codes), np.isin(grid.owners, list(grid.pins))
        refused = np.zeros((len(codes), len(grid.owners)), dtype=bool)
        strides = np.full(len(codes), int(_FIRST_STRIDE_SHARE * len(grid.sizes)) + 1)
        live = np.arange(len(codes))
        while len(live) and time.monotonic() < self._deadline:
            own, enough = grid.one_hot(codes[live]).astype(np.float32), _to_beat(terms[live])
            after = (terms[live] @ self._one_hot / (own @ self._factors)) @ self._factors
            after[refused[live] | pinned | (own > 0) | ~active[live][:, grid.owners]] = np.inf
            counts = np.minimum(strides[live], (after < enough[:, None]).sum(axis=1))
            hopeful = counts > 0
            live, counts, moves = live[hopeful], counts[hopeful], np.argsort(after[hopeful])
            wanted = codes[live]
            for rank in reversed(range(counts.max(initial=0))):  # the best move has the last word
                _apply_moves(
                    grid, wanted, np.flatnonzero(counts > rank), moves[counts > rank, rank]
                )
            moved = grid.settle(wanted)
            new_terms = self._terms_after(codes[live], terms[live], moved.codes)
            better = moved.legal & (new_terms.sum(axis=1) < enough[hopeful])
            refused[live, moves[:, 0]] |= ~better & (counts == 1)
            strides[live] = np.where(better, counts + 1, np.maximum(counts // _STRIDE_SHRINKAGE, 1))
            gainers = live[better]
            codes[gainers], active[gainers] = moved.codes[better], moved.active[better]
            terms[gainers] = new_terms[better]
        return codes, terms

    def escapes(self, codes: Codes, terms: Singles) -> Codes:
        """Better rows that the descent misses: it misjudges or refuses moves that rules touch."""
        grid = self._grid
        if not len(moves := np.flatnonzero(np.isin(grid.owners, grid.ruled))):
            return codes[None][:0]
        first = np.concatenate([moves, self._rng.choice(moves, _DOUBLE_MOVES)])
        second = np.concatenate([moves, self._rng.choice(moves, _DOUBLE_MOVES)])
        rows = np.tile(codes, (len(first), 1))
        for each in (first, second):
            _apply_moves(grid, rows, np.arange(len(rows)), each)
        rows = np.unique(_legal(grid, rows), axis=0)
        values = self._terms_after(codes[None], terms, rows).sum(axis=1)
        best = np.argsort(values)[:_RESTARTS]
        return np.asarray(rows[best[values[best] < _to_beat(terms)]])

    def _terms(self, codes: Codes) -> Singles:
        exponents = -self._grid.one_hot(codes).astype(np.float32) @ self._distances
        return np.asarray(np.exp(exponents, out=exponents) * self._weights)

    def _terms_after(self, old: Codes, terms: Singles, new: Codes) -> Singles:
        """Only the columns that changed need a look."""
        change = (self._grid.one_hot(old) - self._grid.one_hot(new)).astype(np.float32)
        columns = np.flatnonzero(change.any(axis=0))
        factors: Singles = change[:, columns] @ self._distances[columns]
        np.exp(np.minimum(factors, _LARGEST_EXPONENT, out=factors), out=factors)
        return np.multiply(factors, terms, out=factors)


def _to_beat(terms: Singles) -> Singles:
    return np.asarray(terms.sum(axis=-1) - _ROUNDING * np.abs(terms).sum(axis=-1))


def _legal(grid: Grid, rows: Codes) -> Codes:
    codes, _, legal = grid.settle(rows)
    return codes[legal]


def _apply_moves(grid: Grid, codes: Codes, rows: Codes, moves: Codes) -> None:
    """Give each of the rows the value of one one-hot column."""
    codes[rows, grid.owners[moves]] = moves - grid.starts[grid.owners[moves]]
