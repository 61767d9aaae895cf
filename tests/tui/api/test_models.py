"""Each library has a process of its own, as some cannot share one."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

import paretune
from paretune.tui.api.models import _file_of
from tests.scenarios.measurer import Measurer

pytestmark = pytest.mark.usefixtures("shared_home")

CPSAT = """
from ortools.sat.python import cp_model
from paretune.tui.api.models import _file_of
from paretune.tui.api.solver_options import for_library
from paretune.scenarios.solvers.cpsat import SOLVER
model, solver = cp_model.CpModel(), cp_model.CpSolver()
model.maximize(model.new_int_var(0, 7, "x"))
assert SOLVER.run({}, _file_of(model, 1), 1, 10)["answer"] == 7
config = {"linearization_level": "0", "search_branching": "PSEUDO_COST_SEARCH"}
for name, value in for_library("cpsat", SOLVER.settings(config)).items():
    setattr(solver.parameters, name, value)
assert solver.solve(model) == cp_model.OPTIMAL
"""


def test_highs_takes_the_options_for_its_own_model_as_they_are():
    import highspy

    model = highspy.Highs()
    x, y = model.addIntegral(ub=4), model.addIntegral(ub=4)
    model.addConstr(2 * x + 3 * y <= 11)
    model.setObjective(-3 * x - 4 * y)
    fixed = {"mip_detect_symmetry": False, "mip_heuristic_effort": 0.5}
    result = paretune.tune_models(model, runs=6, fixed=fixed, strategy="random", progress=False)
    assert result.session.solver == "highs" and fixed.items() <= result.best.items()
    for name, value in result.best.items():
        assert model.setOptionValue(name, value) == highspy.HighsStatus.kOk


def test_a_pyomo_model_is_written_whole():
    from pyomo.core import ConcreteModel, Integers, Objective, Var, maximize

    model = ConcreteModel()
    model.x = Var(domain=Integers, bounds=(0, 7.5))
    model.goal = Objective(expr=model.x + 1, sense=maximize)
    # In a process of its own, as the first solve in one fixes HiGHS's number of threads.
    with Measurer("paretune.scenarios.solvers.highs:run", 10) as highs:
        assert highs.run({}, _file_of(model, 1), 1)["answer"] == 8


@pytest.mark.skipif(not find_spec("ortools"), reason="CP-SAT is not installed")
def test_cpsat_takes_its_options_as_they_are():
    subprocess.run([sys.executable, "-c", CPSAT], check=True)


def test_what_is_no_model_is_refused():
    with pytest.raises(TypeError, match="model 2 is a dict"):
        paretune.tune_models(["a.mps", {}])
    with pytest.raises(ValueError, match=r"a\.mps: no such file"):
        paretune.tune_models("a.mps")
