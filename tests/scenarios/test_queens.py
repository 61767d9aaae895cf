import hashlib
from collections import Counter
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.daemon.space import Space, read_space
from paretune.scenarios.queens import boards
from paretune.scenarios.solvers.files import written
from tests.scenarios.targets import FOLDER, first_model, forking

SPACE = Space(read_space(FOLDER.parent / "queens" / "space.pcs"))


@pytest.fixture(scope="module")
def target():
    with forking("paretune.scenarios.queens.target:run") as measurer:
        yield measurer


@settings(max_examples=40)
@given(st.integers(2, 30), st.data())
def test_every_row_and_column_has_its_free_squares(size, data):
    free = data.draw(st.integers(1, size // 2))
    rows, columns = zip(*set(boards.generate(size, free, 1).free), strict=True)
    assert Counter(rows) == Counter(columns) == dict.fromkeys(range(size), free)


def test_a_name_always_means_the_same_board():
    text = "".join(boards.as_aspif(boards.generate(170, 30, 1)))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "740e4037fcab"


def test_only_the_two_solutions_of_four_queens_pass_the_check():
    board = boards.Board(4, tuple(product(range(4), repeat=2)))
    placements = product(*(range(4 * row + 1, 4 * row + 5) for row in range(4)))
    solutions = [atoms for atoms in placements if board.is_solved_by(list(atoms))]
    assert solutions == [(2, 8, 9, 15), (3, 5, 12, 14)]
    assert not board.is_solved_by([2, 8, 9])


def test_answers_agree_with_trying_every_placement(target):
    expected = []
    for number in range(8):
        board = boards.generate(7, 3, number)
        placements = product(*(range(3 * row + 1, 3 * row + 4) for row in range(7)))
        expected.append("SAT" if any(map(board.is_solved_by, placements)) else "UNSAT")
    assert set(expected) == {"SAT", "UNSAT"}
    assert [target.run({}, f"queens-7-3-{number}", 1)["answer"] for number in range(8)] == expected


def test_random_configurations_are_legal(target):
    random = Random(1)
    for seed in range(40):
        config = SPACE.values(SPACE.sample(random))
        assert target.run(config, "queens-20-8-1", seed).get("answer") == "SAT", config


def test_the_default_searches_as_clasp_does_by_itself():
    default = SPACE.values(SPACE.default)
    with written(".aspif", boards.as_aspif(boards.generate(30, 8, 1))) as path:
        ours, own, other = first_model(path, default, {}, default | {"heuristic.decay": 90})
    assert ours == own != other
