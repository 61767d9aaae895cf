"""CSV as spreadsheets, R and pandas save it."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from paretune.daemon.inputs import InputError

CsvRow = tuple[int, list[str]]  # a line number and its cells

_COMMENT = re.compile(r"^[ \t]*(#(?![A-Z/0]+[!?]|N/A)|```).*", re.MULTILINE)  # #N/A is a cell


def csv_rows(
    text: str, separator: str | None, path: Path, *, comments: bool = True
) -> list[CsvRow]:
    """Without blank rows, comments, and blanks around cells. No separator means one column."""
    lines = io.StringIO(_COMMENT.sub("", text) if comments else text)
    reader = csv.reader(lines, delimiter=separator or "\0", skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"not a CSV table: {error}", path, reader.line_num) from None
    return [(line, cells) for line, cells in rows if any(cells)]


def separators_in(line: str) -> list[str]:
    """Those outside quotation marks, the commonest first."""
    bare = re.sub(r'"[^"]*+"', "", line)
    return sorted((mark for mark in ",;\t|" if mark in bare), key=bare.count, reverse=True)


def unindented(rows: Sequence[CsvRow]) -> list[CsvRow]:
    """A table may start in a later column."""
    starts = (next(at for at, cell in enumerate(cells) if cell) for _, cells in rows)
    indent = min(starts, default=0)
    return [(line, cells[indent:]) for line, cells in rows]
