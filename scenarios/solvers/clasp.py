"""clasp, from the clingo package, on DIMACS CNF files."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryFile

from clingo import Application, Control, clingo_main

from paretune.scenarios.solvers.clasp_options import arguments
from paretune.scenarios.solvers.files import Config

_SATISFIABLE, _UNSATISFIABLE = 10, 20  # exit codes; 30 is a model that proved to be the only one


class _Clasp(Application):
    def main(self, control: Control, files: object) -> None:
        raise AssertionError("clasp mode reads its input itself")


def solve(config: Config, path: str | Path, seed: int) -> list[int] | None:
    """The numbers that the first model shows, or None if there is none."""
    options = ["--mode=clasp", "--outf=2", f"--seed={seed % 2**32}", *arguments(config)]
    sys.stdout.flush()
    with TemporaryFile() as output, open(os.dup(1), "wb") as stdout:
        os.dup2(output.fileno(), 1)  # clasp only prints its model
        try:
            code = clingo_main(_Clasp(), [*options, str(path)])
        finally:
            os.dup2(stdout.fileno(), 1)
        if code == _UNSATISFIABLE:
            return None
        if code not in (_SATISFIABLE, _SATISFIABLE + _UNSATISFIABLE):
            raise RuntimeError(f"clasp ended with code {code}: {' '.join(options)}")
        output.seek(0)
        return list(map(int, json.load(output)["Call"][0]["Witnesses"][0]["Value"]))
