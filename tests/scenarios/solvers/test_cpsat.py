import gzip
from pathlib import Path

import pytest

cp_model = pytest.importorskip("ortools.sat.python.cp_model")

from paretune.scenarios.jobshop import shops, target  # noqa: E402
from paretune.scenarios.medley import target as medley  # noqa: E402
from paretune.scenarios.solvers import cpsat  # noqa: E402
from paretune.scenarios.solvers.cpsat.solve import checked_value  # noqa: E402


def knapsack(room=4, objective=lambda x, y: 3 * x + 2 * y):
    model = cp_model.CpModel()
    x, y = model.new_int_var(0, 3, "x"), model.new_int_var(1, 3, "y")
    model.add(x + y <= room)
    if objective:
        model.maximize(objective(x, y))
    return model


@pytest.mark.parametrize(
    ("model", "name", "answer"),
    [
        (knapsack(), "a.pb", 11),
        (knapsack(), "a.pb.txt", 11),
        (knapsack(objective=lambda x, y: x * 0.5 - y), "model", 0.5),
        (knapsack(objective=None), "a.pbtxt", "SAT"),
        (knapsack(room=0), "a.bin", "UNSAT"),
    ],
)
def test_answers_on_any_form_of_file(tmp_path, model, name, answer):
    model.export_to_file(plain := str(tmp_path / name))
    Path(packed := f"{plain}.gz").write_bytes(gzip.compress(Path(plain).read_bytes()))
    for path in (plain, packed):
        assert cpsat.SOLVER.reads(path)
        assert cpsat.run({}, path, 1, 1)["answer"] == answer
    assert cpsat.model.features(plain)["linear_constraints"] == 1


@pytest.mark.parametrize(("solution", "value"), [([1, 2], 7), ([3, 3], None), ([1, 0], None)])
def test_only_a_feasible_solution_has_a_value(solution, value):
    assert checked_value(knapsack(), solution) == value


def test_a_job_shop_file_is_solved(tmp_path):
    (path := tmp_path / "shop.txt").write_text(
        "\ufeff# two jobs\r\n2 2\r\n0 3 1 2\r\n\r\n0 1\t1 4\r\n"
    )
    assert target.run({"threads": 2}, str(path), 1, 1)["answer"] == 7
    path.write_text("2 2\n0 3 1 2\n0 1 1\n")
    with pytest.raises(ValueError, match=r"shop\.txt:3: expected pairs"):
        shops.read(str(path))


@pytest.mark.parametrize("family", medley.FAMILIES)
def test_each_family_of_the_medley_can_be_described_and_solved(family):
    config = {"linearization_level": 2 if family in ("cover", "tour") else 0}
    assert medley.run(config, f"{family}-1", 1, 1)["answer"] > 0
    kinds = [
        v for name, v in medley.features(f"{family}-1").items() if name.endswith("_constraints")
    ]
    assert sum(kinds[2:]) == pytest.approx(1)
