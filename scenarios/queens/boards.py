"""Blocked n-queens, where only some squares may hold a queen, as ground answer set programs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

Square = tuple[int, int]

_ROW, _COLUMN = (0, 1), (1, 0)
_DIRECTIONS = (_ROW, _COLUMN, (1, 1), (1, -1))


@dataclass(frozen=True)
class Board:
    size: int
    free: tuple[Square, ...]

    def is_solved_by(self, atoms: list[int]) -> bool:
        """Whether these queens fill the board and leave each other alone."""
        queens = [self.free[atom - 1] for atom in atoms]
        return len(queens) == self.size and all(
            len(set(_lines(queens, direction))) == self.size for direction in _DIRECTIONS
        )


def generate(size: int, free: int, number: int) -> Board:
    """Board `number` with `free` squares in each row and in each column, placed at random."""
    if not 0 < free <= size // 2:
        raise ValueError(f"a board of size {size} takes 1 to {size // 2} free squares a row")
    draw = Random(f"queens-{size}-{free}-{number}").random  # the one stream Python keeps stable
    rows: list[set[int]] = [set() for _ in range(size)]
    for _ in range(free):  # each round frees one more square in every row and column
        columns = sorted(range(size), key=[draw() for _ in rows].__getitem__)
        for row, taken in enumerate(rows):
            while columns[row] in taken:
                other = int(draw() * size)
                if columns[row] not in rows[other]:
                    columns[row], columns[other] = columns[other], columns[row]
        for taken, column in zip(rows, columns, strict=True):
            taken.add(column)
    return Board(size, tuple((row, column) for row in range(size) for column in sorted(rows[row])))


def as_aspif(board: Board) -> Iterator[str]:
    """The program in clasp's input format. Atom k is a queen on the k-th free square, from 1."""
    atoms = [str(atom) for atom in range(1, len(board.free) + 1)]
    crowded = len(atoms)
    yield "asp 1 0 0\n"
    for direction in _DIRECTIONS:
        lines = defaultdict(list)
        for atom, line in zip(atoms, _lines(board.free, direction), strict=True):
            lines[line].append(atom)
        for queens in lines.values():
            count = len(queens)
            if direction == _ROW:  # { queen } on each free square.
                yield f"1 1 {count} {' '.join(queens)} 0 0\n"
            if direction in (_ROW, _COLUMN):  # :- no queen on the line.
                yield f"1 0 0 0 {count} -{' -'.join(queens)}\n"
            if count > 1:  # crowded :- 2 { queens on the line }.  :- crowded.
                crowded += 1
                yield f"1 0 1 {crowded} 1 2 {count} {' 1 '.join(queens)} 1\n1 0 0 0 1 {crowded}\n"
    yield "".join([f"4 {len(atom)} {atom} 1 {atom}\n" for atom in atoms])
    yield "0\n"


def _lines(squares: Iterable[Square], direction: tuple[int, int]) -> list[int]:
    """For each square, a number that it shares with those in line with it."""
    down, across = direction
    return [row * across - column * down for row, column in squares]
