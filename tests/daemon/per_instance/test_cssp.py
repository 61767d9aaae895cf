import math
import pickle
import time

import anyio
import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp import minlp
from paretune.daemon.per_instance.cssp.enumeration import enumerate_all
from paretune.daemon.per_instance.cssp.local_search import search_locally
from paretune.daemon.per_instance.cssp.solve import export_minlp, solve
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.space import Space, read_space
from tests.daemon.per_instance.maps import (
    FEATURES,
    brute_force,
    is_legal,
    listed,
    random_case,
    random_map,
    slow_label,
    space_of,
)

seeds = st.integers(0, 10**6)


def by_scip(problem):
    """In this process, which spares starting Python."""
    result = minlp.solve(problem, "scip", time.monotonic() + 100)
    return None if result.codes is None else (result, problem.values(result.codes[None])[0])


def case_on(space, supports=8):
    rng, grid = np.random.default_rng(1), Grid.of(space)
    return grid, random_map(rng, grid, supports), rng.normal(size=FEATURES)


@settings(max_examples=15)
@given(seeds)
def test_the_pyomo_objective_is_the_predictor(seed):
    grid, fitted, inputs = random_case(seed)
    predictor = fitted.predictor(grid)
    model = minlp.formulate(predictor.problem(inputs))
    codes, active, _ = grid.settle(grid.random(np.random.default_rng(seed), 5))
    labels = predictor.problem(inputs).values(codes)
    for row, states, label in zip(codes, np.where(active, codes, grid.sizes), labels, strict=True):
        for (at, state), x in model.x.items():
            x.value = int(states[at] == state)
        assert abs(pyo.value(model.predicted) - label) < 1e-9
        assert abs(slow_label(fitted, inputs, row) - label) < 1e-9


@settings(max_examples=12)
@given(seeds)
def test_scip_enumeration_and_brute_force_agree(seed):
    grid, fitted, inputs = random_case(seed, supports=8)
    problem, best = (
        fitted.predictor(grid).problem(inputs),
        brute_force(grid, fitted, inputs),
    )
    exact, (result, value) = enumerate_all(problem), by_scip(problem)
    assert exact.proved and exact.value == pytest.approx(best, abs=1e-9)
    assert value == pytest.approx(best, abs=1e-5) and result.bound == pytest.approx(best, abs=1e-4)
    assert is_legal(grid, exact.codes) and is_legal(grid, result.codes)


def test_local_search_is_legal_and_nearly_always_optimal():
    hits = 0
    for seed in range(20):
        grid, fitted, inputs = random_case(seed, 150, parameters=9, most_values=4, clauses=3)
        problem = fitted.predictor(grid).problem(inputs)
        found = search_locally(problem)
        assert is_legal(grid, found.codes) and not found.proved
        assert found.value == pytest.approx(slow_label(fitted, inputs, found.codes))
        hits += found.value < enumerate_all(problem).value + 1e-9
    assert hits >= 18


SUMS = {name: listed(7, "ordinal") for name in "abc"}
SUMS["c"]["when"] = "a != 1"


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        ("a + 2*b - c/2 <= 4", lambda v: "c" not in v or v["a"] + 2 * v["b"] - v["c"] / 2 <= 4),
        ("a + b + c == 11", lambda v: "c" not in v or v["a"] + v["b"] + v["c"] == 11),
        ("a > 1 && -(a + b) + c > 2", lambda v: v["a"] > 1 and v["c"] - v["a"] - v["b"] > 2),
        (
            "(a == 5) + (b == 0) + (c == 2) >= 2",
            lambda v: (v["a"] == 5) + (v["b"] == 0) + (v.get("c") == 2) >= 2,
        ),
    ],
)
def test_every_solver_keeps_to_linear_constraints(constraint, holds):
    grid, fitted, inputs = case_on(space_of(SUMS))
    problem = fitted.predictor(grid).problem(inputs, grid.restricted({}, [constraint]))
    best = brute_force(grid, fitted, inputs, lambda v: holds({n: int(x) for n, x in v.items()}))
    assert enumerate_all(problem).value == pytest.approx(best)
    assert by_scip(problem)[1] == pytest.approx(best, abs=1e-5)
    assert search_locally(problem).value >= best - 1e-9


def test_bounds_that_depend_on_other_parameters_hold(tmp_path):
    path = tmp_path / "parameters.txt"
    path.write_text('m "-m " c (x, y)\nn "-n " i (2, 5) | m == "x"\nk "-k " i (1, "n")\n')
    grid, fitted, inputs = case_on(Space(read_space(path)))
    problem, best = (
        fitted.predictor(grid).problem(inputs),
        brute_force(grid, fitted, inputs),
    )
    assert enumerate_all(problem).value == pytest.approx(best)
    assert by_scip(problem)[1] == pytest.approx(best, abs=1e-5)


def test_a_pinned_child_is_made_active_and_keeps_a_value_off_the_grid():
    rate = {"type": "real", "range": [0, 1], "default": 0.5, "when": "mode == 2"}
    grid, fitted, inputs = case_on(space_of({"mode": listed(3), "rate": rate, "b": listed(3)}))
    pinned = pickle.loads(pickle.dumps(grid.restricted({"rate": "0.123"}, [])))
    problem = fitted.predictor(grid).problem(inputs, pinned)
    found = [enumerate_all(problem).codes, search_locally(problem).codes, by_scip(problem)[0].codes]
    [config] = set(pinned.configs(np.array(found)))
    assert config[:2] == ("2", 0.123)


def test_an_excluded_configuration_is_never_chosen():
    grid, fitted, inputs = random_case(3)
    predictor = fitted.predictor(grid)
    best = enumerate_all(predictor.problem(inputs))
    problem = predictor.problem(inputs, grid.without([best.codes.tolist()]))
    second = enumerate_all(problem)
    assert second.value > best.value
    assert search_locally(problem).value >= second.value - 1e-9
    assert by_scip(problem)[1] == pytest.approx(second.value, abs=1e-5)


def test_contradictions_and_unknown_names_are_refused():
    grid, fitted, inputs = case_on(space_of(SUMS))
    problem = fitted.predictor(grid).problem(inputs, grid.restricted({"a": 1, "c": 2}, []))
    with pytest.raises(InputError, match="no configuration"):
        anyio.run(solve, problem, "auto", 60)
    assert minlp.solve(problem, "scip", time.monotonic() + 100).bound == math.inf
    for pins, constraints, cause in [
        ({"d": 1}, [], "unknown parameter 'd'"),
        ({"a": 9}, [], "not a value of 'a'"),
        ({}, ["a + z <= 1"], "unknown parameter 'z'"),
        ({}, ["a +"], "unexpected end"),
    ]:
        with pytest.raises(InputError, match=cause):
            grid.restricted(pins, constraints)
    with pytest.raises(InputError, match="no solver 'nonesuch'"):
        minlp.solve(problem, "nonesuch", time.monotonic() + 100)


def test_scip_finds_the_one_legal_configuration_that_chance_misses():
    names = [f"p{at}" for at in range(12)]
    grid, fitted, inputs = case_on(space_of(dict.fromkeys(names, listed(6, "ordinal"))), 2)
    narrow = grid.restricted({}, [f"{' + '.join(names)} >= 60"])
    found = anyio.run(solve, fitted.predictor(grid).problem(inputs, narrow), "auto", 100)
    assert found.codes.tolist() == [5] * 12
    assert (found.method, found.proved) == ("scip", True)


def test_a_solver_that_runs_out_of_time_leaves_a_legal_unproved_answer():
    grid, fitted, inputs = random_case(0, 400, parameters=30, most_values=5)
    found = anyio.run(solve, fitted.predictor(grid).problem(inputs), "scip", 0.3)
    assert is_legal(grid, found.codes) and not found.proved


def test_the_exported_minlp_is_one_that_scip_reads_and_agrees_with(tmp_path):
    from pyscipopt import Model

    grid, fitted, inputs = random_case(5, supports=6)
    problem, scip = fitted.predictor(grid).problem(inputs), Model()
    (tmp_path / "cssp.nl").write_text(anyio.run(export_minlp, problem, "nl"))
    scip.hideOutput()
    scip.readProblem(str(tmp_path / "cssp.nl"))
    scip.optimize()
    assert scip.getObjVal() == pytest.approx(enumerate_all(problem).value, abs=1e-4)


def test_with_every_parameter_pinned_the_answer_is_the_pins():
    grid, fitted, inputs = case_on(space_of(SUMS))
    problem = fitted.predictor(grid).problem(inputs, grid.restricted(dict.fromkeys("abc", 2), []))
    for solver in ("auto", "local"):
        assert anyio.run(solve, problem, solver, 60).codes.tolist() == [2, 2, 2]


def test_what_scip_has_at_its_time_limit_is_a_true_bound():
    grid, fitted, inputs = random_case(0, 40, parameters=10, most_values=4)
    problem = fitted.predictor(grid).problem(inputs)
    result = minlp.solve(problem, "scip", time.monotonic() + 0.5)
    assert result.bound <= enumerate_all(problem).value + 1e-5
    assert result.codes is None or is_legal(grid, result.codes)


def test_a_solver_is_found_on_the_callers_path(tmp_path):
    (tmp_path / "bonmin").write_text(f"#!/bin/sh\n: > '{tmp_path}/called'\nexit 1\n")
    (tmp_path / "bonmin").chmod(0o755)
    grid, fitted, inputs = random_case(0)
    problem = fitted.predictor(grid).problem(inputs)
    with pytest.raises(InputError):
        anyio.run(solve, problem, "bonmin", 60, {"PATH": str(tmp_path)})
    assert (tmp_path / "called").exists()


def test_gurobi_proves_the_optimum_or_that_nothing_is_legal():
    pytest.importorskip("gurobipy")
    grid, fitted, inputs = case_on(space_of(SUMS))
    problem = fitted.predictor(grid).problem(inputs)
    found = anyio.run(solve, problem, "gurobi", 60)
    assert (found.method, found.proved) == ("gurobi", True)
    assert found.value == pytest.approx(brute_force(grid, fitted, inputs))
    contradiction = problem._replace(grid=grid.restricted({"a": 1, "c": 2}, []))
    assert minlp.solve(contradiction, "gurobi", time.monotonic() + 60).bound == math.inf
