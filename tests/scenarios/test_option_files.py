"""Each solver reads the option file that its target writes."""

import random
import subprocess
import sys
from functools import reduce
from importlib.resources import files
from pathlib import Path

import pytest
from highspy import Highs, HighsStatus
from pyscipopt import Model

from paretune.daemon.space import Space
from paretune.daemon.space.readers import read_space
from paretune.scenarios.solvers import clasp, highs, scip


@pytest.fixture
def written(tmp_path):
    def write(solver, space, suffix):
        space = Space(read_space(Path(str(files("paretune.scenarios") / space))))
        config = space.values(space.sample(random.Random(1)))
        (path := tmp_path / f"options{suffix}").write_text(solver.option_file(config))
        return config, str(path)

    return write


def test_highs(written):
    config, path = written(highs, "solvers/highs.pcs", ".opt")
    solver = Highs()
    assert solver.readOptions(path) == HighsStatus.kOk
    effort = solver.getOptionValue("mip_heuristic_effort")[1]
    assert effort == pytest.approx(float(config["mip_heuristic_effort"]))


def test_scip(written):
    config, path = written(scip, "solvers/scip.pcs", ".set")
    solver, direct = Model(), Model()
    solver.readParams(path)
    scip._configure(direct, config)
    assert solver.getParams() == pytest.approx(direct.getParams())
    assert solver.getParams() != Model().getParams()


def test_cplex(written):
    library = pytest.importorskip("cplex")
    from paretune.scenarios.solvers import cplex

    config, path = written(cplex, "solvers/cplex.pcs", ".prm")
    with library.Cplex() as solver:
        solver.parameters.read_file(path)
        read = [reduce(getattr, name.split("."), solver.parameters).get() for name in config]
    assert read == pytest.approx(list(map(float, config.values())))


@pytest.mark.parametrize("space", ["solvers/clasp.pcs", "queens/space.pcs"])
def test_clasp(written, space):
    _, path = written(clasp, space, ".cfg")
    command = [sys.executable, "-m", "clingo", "--mode=clasp", f"--configuration={path}"]
    run = subprocess.run(command, input="p cnf 2 1\n1 2 0\n", capture_output=True, text=True)
    assert "s SATISFIABLE" in run.stdout and not run.stderr
