"""clasp, from the clingo package, on DIMACS CNF files."""

import json
import os
import sys
from collections.abc import Iterable
from itertools import takewhile
from tempfile import TemporaryFile

from clingo import Application, Control, clingo_main

from paretune.scenarios.solvers.clasp_options import arguments
from paretune.scenarios.solvers.files import Config, Result, opened, written

_SATISFIABLE = (10, 30)  # exit codes
_UNSATISFIABLE = 20


class _Clasp(Application):
    def main(self, control: Control, files: object) -> None:
        raise NotImplementedError("never called: in clasp mode, clingo reads its input itself")


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    with opened(instance) as text:
        # SATLIB's files end in "%" and "0", which clasp refuses.
        lines = takewhile(lambda line: not line.startswith("%"), text)
        with written(".cnf", lines) as path:
            model = solve(config, path, seed)
            if model is None:
                return {"answer": "UNSAT"}
            with opened(path) as formula:
                return {"answer": "SAT"} if satisfies(model, formula) else {"status": "wrong"}


def option_file(config: Config) -> str:
    """For `clasp --configuration=FILE`."""
    return f"[paretune]: {' '.join(arguments(config))}\n"


def solve(config: Config, path: str, seed: int) -> list[int] | None:
    """The numbers that the first model shows, or None if there is none. Works once a process."""
    options = ["--mode=clasp", "--outf=2", f"--seed={seed % 2**32}", *arguments(config)]
    sys.stdout.flush()
    with TemporaryFile() as output, open(os.dup(1), "wb") as stdout:
        os.dup2(output.fileno(), 1)  # clasp has no other way to hand over its model
        try:
            code = clingo_main(_Clasp(), [*options, path])
        finally:
            os.dup2(stdout.fileno(), 1)
        if code == _UNSATISFIABLE:
            return None
        if code not in _SATISFIABLE:
            raise RuntimeError(f"clasp ended with code {code}: {' '.join(options)}")
        output.seek(0)
        return list(map(int, json.load(output)["Call"][0]["Witnesses"][0]["Value"]))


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
