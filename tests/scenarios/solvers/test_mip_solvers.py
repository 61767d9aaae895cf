import bz2
import gzip
import lzma
from importlib import import_module
from random import Random

import pytest

from paretune.daemon.space import Space
from paretune.scenarios.regions import auctions
from tests.scenarios.targets import SOLVERS, forking, where_installed

# Its relaxation reaches 21; the optimum is x = 4, y = 0.
SMALL = "Maximize\n obj: 5 x + 4 y\nSubject To\n a: 6 x + 4 y <= 24\n b: x + 2 y <= 6\n{}End\n"
INTEGER = SMALL.format("General\n x y\n")
RANGED_WITH_OFFSET = """NAME          RANGED
ROWS
 N  cost
 E  band
COLUMNS
    x         cost      -1             band      1
RHS
    rhs       band      2              cost      -10
RANGES
    range     band      3
ENDATA
"""
SEMI_CONTINUOUS = """Minimize
 obj: x + 3 y
Subject To
 a: x + y >= 1
Bounds
 5 <= x <= 9
Semi-continuous
 x
End
"""
QUADRATIC = """Minimize
 obj: - x - 3 y + [ 2 y^2 ] / 2
Subject To
 a: x + y <= 9
 b: [ x^2 + y^2 ] <= 17.5
General
 x y
End
"""


@pytest.fixture(scope="module", params=where_installed(["highs", "scip", "cplex", "gurobi"]))
def solver(request):
    return request.param


@pytest.fixture(scope="module")
def target(solver):
    with forking(f"paretune.scenarios.solvers.{solver}:run") as measurer:
        yield measurer


def saved(folder, name, text, pack=bytes):
    (folder / name).write_bytes(pack(text.encode()))
    return str(folder / name)


def auction(folder, goods, bids):
    return saved(folder, "auction.lp", "".join(auctions.as_lp(auctions.generate(goods, bids, 2))))


@pytest.mark.parametrize(
    ("name", "text", "pack", "answer"),
    [
        ("integer.lp", INTEGER, bytes, 20),
        ("relaxed.lp", SMALL.format(""), bytes, 21),
        ("a.lp.gz", INTEGER, gzip.compress, 20),
        ("a.lp.bz2", INTEGER, bz2.compress, 20),
        ("A $(b).LP.XZ", INTEGER, lzma.compress, 20),
        ("notepad.lp", "\ufeff" + INTEGER.replace("\n", "\r\n"), bytes, 20),
        ("ranged.mps", RANGED_WITH_OFFSET, bytes, 5),
        ("shipped.gz", "*NAME: a comment\n\n" + RANGED_WITH_OFFSET, gzip.compress, 5),
        ("nameless", "\\ a comment\n" + INTEGER, bytes, 20),
        ("semi.lp", SEMI_CONTINUOUS, bytes, 3),
        ("rowless.lp", "Maximize\n obj: x\nSubject To\nBounds\n x <= 7\nEnd\n", bytes, 7),
        ("infeasible.lp", SMALL.format(" c: x + y >= 9\nGeneral\n x y\n"), bytes, "UNSAT"),
        ("unbounded.lp", "Maximize\n obj: x\nSubject To\n a: x - y <= 1\nEnd\n", bytes, "UNSAT"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_answers(target, tmp_path, name, text, pack, answer):
    result = target.run({}, saved(tmp_path, name, text, pack), 2**32 - 1)
    assert (result["status"], result["gap"]) == ("success", 0)
    assert result["answer"] == pytest.approx(answer)


@pytest.mark.parametrize("text", ["", "this is no model\n"])
def test_a_file_without_a_model_is_a_crash(target, tmp_path, text):
    assert target.run({}, saved(tmp_path, "junk.lp", text), 1)["status"] == "crashed"


def test_stopping_early_shows_as_a_gap_and_gives_no_answer(solver, target, tmp_path):
    loose = {
        "highs": {"mip_rel_gap": 0.5, "presolve": "off"},
        "scip": {"limits/gap": "0.5", "presolving": "off"},
        "cplex": {"mip.tolerances.mipgap": 0.5, "preprocessing.presolve": "0"},
        "gurobi": {"MIPGap": 0.5, "Presolve": "0"},
    }
    result = target.run(loose[solver], auction(tmp_path, 60, 200), 1)
    assert 0.01 < result["gap"] <= 50
    assert "answer" not in result


def test_stopping_without_a_solution_is_no_success(solver, target, tmp_path):
    limit = {"highs": "time_limit", "scip": "limits/time"}.get(solver, "timelimit")
    text = "".join(auctions.as_lp(auctions.generate(60, 200, 2)))
    text = text.replace("Binary", f" some: {' + '.join(f'x{i}' for i in range(200))} = 12\nBinary")
    assert target.run({limit: 0.0}, saved(tmp_path, "a.lp", text), 1)["status"] == "timeout"


@pytest.mark.parametrize("name", where_installed(["scip", "cplex", "gurobi"]))
def test_a_model_that_highs_refuses_has_a_space_and_features(name, tmp_path):
    instance, random = saved(tmp_path, "a.lp", QUADRATIC), Random(1)
    space = Space(SOLVERS.describe(name, [instance]).space())
    solver = import_module(f"paretune.scenarios.solvers.{name}")
    for seed in range(5):
        result = solver.run(space.values(space.sample(random)), instance, seed, 1)
        assert result["answer"] == pytest.approx(-6, rel=1e-4)
    assert solver.features(instance)["general_integer_variables"] > 0.5
