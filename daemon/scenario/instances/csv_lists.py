"""Lists of instances that were saved as CSV."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from pathlib import Path

from paretune.daemon.csv_rows import CsvRow, csv_rows, separators_in, unindented
from paretune.daemon.inputs import InputError, finite, quoted, read_text
from paretune.daemon.scenario.instances.headings import SUMMARY, Line, is_header
from paretune.daemon.target.spec import Instance

SEED = re.compile(r"-?\d{1,18}")
_HEADER_WITHIN = 10  # lines from the top
_R_HEADERS = ('"x"', '"","x"', '"";"x"')  # of a bare vector
_THING = r"(instance|problem|benchmark|data[ _]?set|model)s?"
# Headings of the column with the instances, the likeliest first.
_NAME_HEADINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"({_THING}[ _.-]?)?(file[ _.-]?)?(file|path)s?([ _.-]?names?)?:?",
        rf"{_THING}([ _.-]?names?)?:?",
        r"names?:?",
        rf"({_THING}[ _.-]?)?id:?",
    )
]


def is_csv(path: Path, lines: Sequence[Line]) -> bool:
    """In any other list, commas and quotation marks may be part of a name."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    first = lines[0][1]
    if separators_in(first) and _names_instances(first):
        return True
    return all(re.fullmatch(r'"[^"]*+"', text) for _, text in lines)


def read_csv_list(
    path: Path, lines: Sequence[Line], *, seeds: bool, info: bool
) -> tuple[list[tuple[int, Instance]], bool]:
    """The instance on each line, and whether a header named the columns."""
    text = read_text(path)
    if header := _header(lines[:_HEADER_WITHIN]):
        separator = next(iter(separators_in(header[1])), None)
        rows = [row for row in csv_rows(text, separator, path) if row[0] >= header[0]]
        return _under_header(rows, path, info), True
    shared = (m for m in separators_in(lines[-1][1]) if all(m in line for _, line in lines[-3:]))
    rows = unindented(csv_rows(text, next(shared, None), path))
    if _names_a_column_of_numbers(rows):
        return _under_header(rows, path, info), True
    return _by_position(rows, path, seeds, info), False


def _names_instances(line: str) -> bool:
    cells = re.split(r'[,;\t|"]', line)
    return _name_column(cells) is not None or is_header(line) or line in _R_HEADERS


def _header(lines: Sequence[Line]) -> Line | None:
    """The first that names the instances' column, unless it is a title above another such."""
    rest = list(dropwhile(lambda line: not _names_instances(line[1]), lines))
    return next(reversed(list(takewhile(lambda line: _names_instances(line[1]), rest))), None)


def _name_column(headings: Sequence[str]) -> int | None:
    for pattern in _NAME_HEADINGS:
        for at, heading in enumerate(headings):
            if pattern.fullmatch(heading.strip()):
                return at
    return None


def _names_a_column_of_numbers(rows: Sequence[CsvRow]) -> bool:
    columns = zip(*(cells for _, cells in rows), strict=False)
    return len(rows) > 1 and any(
        top and finite(top) is None and all(finite(c.replace(",", ".")) is not None for c in below)
        for top, *below in columns
    )


def _under_header(rows: Sequence[CsvRow], path: Path, info: bool) -> list[tuple[int, Instance]]:
    (_, header), *body = rows
    headings, column = [cell.lower() for cell in header], _name_column(header)
    if column is None:  # row numbers have no heading
        column = next((at for at, word in enumerate(headings) if word not in ("", "seed")), 0)
    found = []
    for line, cells in body:
        if cells == header:  # as on a new page
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{len(cells)} values under {len(header)} headings", path, line)
        named = dict(zip(headings, cells, strict=False))
        name, seed = "".join(cells[column : column + 1]), named.get("seed", "")
        if line == body[-1][0] and SUMMARY.fullmatch(cells[0]):
            name, seed = cells[0], ""
        if not name:
            raise InputError(f"no instance in column {quoted(header[column])}", path, line)
        if seed and not SEED.fullmatch(seed):
            raise InputError(f"the seed {quoted(seed)} is no whole number", path, line)
        later = zip(headings[column + 1 :], cells[column + 1 :], strict=False)
        more = " ".join(cell for heading, cell in later if cell and heading != "seed")
        more = named.get("info", more) if info else ""
        found.append((line, Instance(name, more, int(seed) if seed else None)))
    return found


def _by_position(
    rows: Sequence[CsvRow], path: Path, seeds: bool, info: bool
) -> list[tuple[int, Instance]]:
    """`[seed] name [info]`. Where seeds are not expected, names may be numbers themselves."""
    seeded = all(any(cells[1:2]) and SEED.fullmatch(cells[0]) for _, cells in rows) and (
        seeds or any(finite(cells[1]) is None for _, cells in rows)
    )
    found: list[tuple[int, Instance]] = []
    seen: dict[str, list[str]] = {}
    for line, cells in rows:
        name, *more = cells[seeded:]
        if not name:
            raise InputError("the first column must name the instance", path, line)
        if not info and seen.setdefault(name, more) != more:
            cause = f"{quoted(name)} is further up too; put names with separators in quotes"
            raise InputError(cause, path, line)
        words = " ".join(filter(None, more)) if info else ""
        found.append((line, Instance(name, words, int(cells[0]) if seeded else None)))
    return found
