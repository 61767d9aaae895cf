"""The list of known solvers."""

from collections.abc import Sequence

from paretune.protocol.solvers import SolverInfo
from paretune.tui.views.text import GAP, Lines, bold, cells, inert, table, wrap


def solver_listing(solvers: Sequence[SolverInfo], width: int) -> Lines:
    labels = table(([bold(inert(s.name)), inert(s.version or "missing")] for s in solvers), "<<")
    indent, lines = max(map(cells, labels), default=0), []
    for label, solver in zip(labels, solvers, strict=True):
        padded = label + " " * (indent - cells(label)) + GAP
        lines += wrap(solver.install or solver.description, width, padded)
    return lines
