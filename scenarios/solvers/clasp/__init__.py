"""clasp, from the clingo package, on DIMACS CNF files."""

import json
import os
import sys
from tempfile import TemporaryFile

from clingo import Application, Control, __version__, clingo_main

from paretune.scenarios.solvers import cnf
from paretune.scenarios.solvers.clasp import options
from paretune.scenarios.solvers.files import SPACES
from paretune.scenarios.solvers.interface import Config, Result, Solver

_SATISFIABLE = (10, 30)  # exit codes
_UNSATISFIABLE = 20


class _Clasp(Application):
    def main(self, control: Control, files: object) -> None:
        raise NotImplementedError("never called: in clasp mode, clingo reads its input itself")


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    return cnf.checked(lambda path: solve(config, path, seed), instance)


def solve(config: Config, path: str, seed: int) -> cnf.SatResult:
    """With the numbers that the first model shows. Works once a process."""
    words = options.arguments({"seed": seed % 2**32, **options.joined(config)})
    sys.stdout.flush()
    with TemporaryFile() as output, open(os.dup(1), "wb") as stdout:
        os.dup2(output.fileno(), 1)  # clasp has no other way to hand over its model
        try:
            code = clingo_main(_Clasp(), ["--mode=clasp", "--outf=2", "--stats", *words, path])
        finally:
            os.dup2(stdout.fileno(), 1)
        if code not in (*_SATISFIABLE, _UNSATISFIABLE):
            raise RuntimeError(f"clasp ended with code {code}: {' '.join(words)}")
        output.seek(0)
        report = json.load(output)
    conflicts = report["Stats"]["Core"]["Conflicts"]
    if code == _UNSATISFIABLE:
        return cnf.SatResult(None, conflicts)
    return cnf.SatResult(list(map(int, report["Call"][0]["Witnesses"][0]["Value"])), conflicts)


SOLVER = Solver(
    description="SAT formulas, as DIMACS CNF files",
    version=__version__,
    reads=cnf.is_formula,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    arguments=options.arguments,
    suffix=".cfg",
    space=[SPACES / "clasp.pcs"],
    prior=SPACES / "clasp" / "prior.json",
    features=cnf.FEATURES,
)
option_file = SOLVER.option_file
