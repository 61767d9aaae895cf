"""What the SAT solvers share: handing over a DIMACS file, and checking a model against it."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NamedTuple

from paretune.scenarios.solvers.files import format_of, opened, written
from paretune.scenarios.solvers.interface import Result

FEATURES = "paretune.scenarios.solvers.cnf_features:features"


class SatResult(NamedTuple):
    model: list[int] | None  # None if there is none
    conflicts: int


def is_formula(instance: str) -> bool:
    return format_of(instance) == ".cnf"


def checked(solve: Callable[[str], SatResult], instance: str) -> Result:
    """The result of solving a plain copy of the instance."""
    with opened(instance) as text:
        # SATLIB's files end in "%" and "0", which solvers refuse.
        lines = takewhile(lambda line: not line.startswith("%"), text)
        with written(".cnf", lines) as path, opened(path) as formula:
            model, conflicts = solve(path)
            if model is not None and not satisfies(model, formula):
                return {"status": "wrong"}
    return {"answer": "UNSAT" if model is None else "SAT", "work": conflicts}


def satisfies(model: list[int], formula: Iterable[str]) -> bool:
    """Whether the literals satisfy these DIMACS lines, read one by one to stay out of `memory`."""
    true = set(model)
    satisfied = False
    for line in formula:
        if line.lstrip().startswith(("c", "p")):
            continue
        for literal in map(int, line.split()):
            if literal:
                satisfied = satisfied or literal in true
            elif satisfied:
                satisfied = False
            else:
                return False
    return not any(-literal in true for literal in true)
