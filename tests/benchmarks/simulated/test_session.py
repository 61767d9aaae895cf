"""The simulated benchmark still runs."""

import pytest

from tests.benchmarks.simulated.session import problem_of, solver_named
from tests.daemon.search.guided.toys import Session


@pytest.mark.parametrize("family", ["mip", "smooth", "uneven", "tangled", "brittle"])
def test_a_simulated_solver_can_be_tuned(family):
    solver = solver_named(f"{family}-100")

    def target(values, case):
        return solver.run(solver.encode(values), case.instance, case.repeat, solver.cutoff)

    session = Session(problem_of(solver), target, runs=16)
    assert session.members
    assert all((solver.test_cost(solver.encode(values)) >= 0).all() for values in session.members)
