import lzma
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.scenarios.solvers import cnf
from paretune.scenarios.solvers.clasp.options import arguments, joined
from tests.scenarios.targets import forking, where_installed

PIGEONS = "p cnf 6 9\n1 2 0 3 4 0 5 6 0\n-1 -3 0 -1 -5 0 -3 -5 0\n-2 -4 0 -2 -6 0 -4\n-6 0\n"


@pytest.fixture(scope="module", params=where_installed(["clasp", "cadical"]))
def target(request):
    with forking(f"paretune.scenarios.solvers.{request.param}:run") as measurer:
        yield measurer


@pytest.mark.parametrize(
    ("name", "content", "answer"),
    [
        ("pigeons.cnf", PIGEONS.encode(), "UNSAT"),
        ("pigeons.cnf.xz", lzma.compress(PIGEONS.encode()), "UNSAT"),
        ("only-model.cnf", b"p cnf 2 2\n1 0\n-2 0\n", "SAT"),
        ("no-clauses.cnf", b"p cnf 0 0\n", "SAT"),
        ("notepad.cnf", b"\xef\xbb\xbfc caf\xe9\r\np cnf 2 1\r\n\r\n1 -2 0\r\n", "SAT"),
        ("satlib.cnf", b"c\np cnf 3  2 \n 1 -2 3 0\n-1 2 0\n%\n0\n\n", "SAT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_answers(target, tmp_path, name, content, answer):
    (tmp_path / name).write_bytes(content)
    assert target.run({}, str(tmp_path / name), 2**32 - 1)["answer"] == answer


@pytest.mark.parametrize("text", ["", "no formula\n", "p cnf 1 1\n7 0\n"])
def test_a_broken_file_is_a_crash(target, tmp_path, text):
    (tmp_path / "broken.cnf").write_text(text)
    assert target.run({}, str(tmp_path / "broken.cnf"), 1)["status"] == "crashed"


def test_items_join_their_option_in_order():
    config = {
        "restarts.factor": 1.5,
        "restarts": "x",
        "restarts.interval": 100,
        "contraction": "yes",
        "contraction.size": 9,
        "nant": "no",
        "update-act": "no",
    }
    assert arguments(joined(config)) == [
        "--contraction=9",
        "--no-nant",
        "--restarts=x,100,1.500000",
    ]
    with pytest.raises(ValueError, match=r"restarts\.colour"):
        joined(config | {"restarts.colour": 1})


@given(st.lists(st.lists(st.sampled_from([1, 2, 3, -1, -2, -3]), max_size=3), max_size=5))
def test_the_check_agrees_with_the_definition(clauses):
    tokens = [f"{literal}\n" for clause in clauses for literal in [*clause, 0]]
    for model in product([1, -1], [2, -2], [3, -3]):
        expected = all(set(clause) & set(model) for clause in clauses)
        assert cnf.satisfies(list(model), ["c 0\n", "p cnf 3 5\n", *tokens]) == expected


def test_a_model_cannot_hold_both_signs():
    assert not cnf.satisfies([1, -1], ["1 0 -1 0\n"])
