"""What the tests of the bundled targets share."""

import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from importlib.util import find_spec
from random import Random

import pytest

from paretune.daemon.scenario.solvers import Solvers
from paretune.scenarios.solvers import clasp
from tests.scenarios.measurer import Measurer

FOLDER = files("paretune.scenarios") / "solvers"
SOLVERS = Solvers(sys.executable, os.environ)
NAMES = ["highs", "scip", "cplex", "gurobi", "cpsat", "clasp", "cadical"]
_EXTRAS = {"cplex": "cplex", "gurobi": "gurobipy", "cpsat": "ortools"}
needs_cplex = pytest.mark.skipif(not find_spec("cplex"), reason="needs the cplex extra")


def is_installed(name):
    return bool(shutil.which(name) if name == "cadical" else find_spec(_EXTRAS.get(name, "sys")))


def where_installed(names):
    skip = pytest.mark.skip(reason="the solver is not installed")
    return [pytest.param(name, marks=() if is_installed(name) else skip) for name in names]


def forking(function):
    """Runs a target in forks, as Paretune does: solvers take over signals and standard output."""
    return Measurer(function, cutoff=30)


def random_formula(folder, variables, clauses, seed=4, name="random.cnf"):
    random = Random(seed)
    lines = [f"p cnf {variables} {clauses}\n"]
    for _ in range(clauses):
        chosen = random.sample(range(1, variables + 1), 3)
        lines.append(" ".join(str(random.choice([v, -v])) for v in chosen) + " 0\n")
    (folder / name).write_text("".join(lines))
    return str(folder / name)


def first_model(path, *configs):
    """The model that clasp finds under each configuration: equal searches find equal ones."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return [pool.submit(clasp.solve, config, path, 1).result().model for config in configs]
