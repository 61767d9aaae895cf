"""CaDiCaL, the program on PATH, on DIMACS CNF files."""

import re
import shutil
from collections import deque
from itertools import chain, zip_longest
from subprocess import PIPE, Popen, check_output

from paretune.scenarios.solvers import cnf
from paretune.scenarios.solvers.cadical import options
from paretune.scenarios.solvers.files import SPACES
from paretune.scenarios.solvers.interface import Config, Result, Solver, long_options
from paretune.scenarios.solvers.progress import Progress, reported

if not shutil.which(options.PROGRAM):
    raise ImportError("CaDiCaL is not on PATH: apt install cadical")

_SATISFIABLE, _UNSATISFIABLE = 10, 20  # exit codes
_LARGEST_SEED = 2 * 10**9
_HEADING_LINES = 3  # over which the columns of its report take turns
_HEADINGS = re.compile(r"c  +[A-Za-z][\w\s]*")
_REPORT_ROW = re.compile(r"c \S +\d+\.\d+ .*%")


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    words = long_options({"seed": seed % _LARGEST_SEED, **options.settings(config)})
    return reported(cnf.checked(lambda path: _solve(words, path), instance))


def _solve(words: list[str], path: str) -> cnf.SatResult:
    model: list[int] = []
    conflicts, headings = 0, deque[list[str]](maxlen=_HEADING_LINES)
    command = [options.PROGRAM, *words, path]
    with Popen(command, stdout=PIPE, encoding="utf-8") as cadical, Progress() as progress:
        for line in cadical.stdout or ():
            if line.startswith("v "):
                model += filter(None, map(int, line.split()[1:]))
            elif line.startswith("c conflicts:"):
                conflicts = int(line.split()[2])
            elif _HEADINGS.fullmatch(line):
                headings.append(line.split()[1:])
            elif _REPORT_ROW.match(line):
                names = chain.from_iterable(zip_longest(*headings))
                cell = dict(zip(names, line.split()[2:], strict=False)).get("conflicts", "")
                progress.update(work=int(cell) if cell.isdecimal() else None)
    if cadical.returncode not in (_SATISFIABLE, _UNSATISFIABLE):
        raise RuntimeError(f"CaDiCaL ended with code {cadical.returncode}: {' '.join(words)}")
    return cnf.SatResult(model if cadical.returncode == _SATISFIABLE else None, conflicts)


SOLVER = Solver(
    description="SAT formulas, as DIMACS CNF files",
    version=check_output([options.PROGRAM, "--version"], encoding="utf-8").strip(),
    reads=cnf.is_formula,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    prior=SPACES / "cadical" / "prior.json",
    features=cnf.FEATURES,
    preference=1,
)
