import json
import signal
import subprocess
import sys

import pytest

from paretune.scenarios.paper import models
from tests.scenarios.targets import random_formula, where_installed


def hard(solver, folder):
    if solver == "cadical":
        return random_formula(folder, 400, 1720)
    if solver == "cpsat":
        from paretune.scenarios.jobshop import shops

        shops.as_model(shops.generate(20, 20, 1)).export_to_file(str(folder / "shop.bin"))
        return str(folder / "shop.bin")
    (folder / "a.lp").write_text("".join(models.named("regions-100-500-1")[0]))
    return str(folder / "a.lp")


@pytest.mark.parametrize(
    "solver", where_installed(["highs", "scip", "cplex", "gurobi", "cpsat", "cadical"])
)
def test_a_run_reports_as_it_goes_and_ends_when_asked(solver, tmp_path):
    code = f"import sys, paretune.scenarios.solvers.{solver} as s; s.run({{}}, sys.argv[1], 1, 1)"
    keys = {"objective", "bound", "gap"} if solver != "cadical" else set()
    keys |= {"work"} if solver != "cpsat" else set()
    command = [sys.executable, "-c", code, hard(solver, tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        first = next(point for point in map(json.loads, run.stdout) if point.keys() == keys)
        run.terminate()
        last = [first, *map(json.loads, run.stdout)][-1]
    assert run.returncode == -signal.SIGTERM
    assert last.get("work", 0) >= first.get("work", 0)
    if "gap" in keys:
        assert 0 < last["gap"] <= first["gap"] <= 100
