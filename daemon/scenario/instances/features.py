"""Feature tables: a header row, then an instance and its numbers on each row."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.csv_rows import CsvRow, csv_rows, unindented
from paretune.daemon.inputs import InputError, finite, quoted, read_text
from paretune.daemon.scenario.instances.headings import SUMMARY
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.instances.sets import NameIndex
from paretune.daemon.target.spec import Instance

_MISSING_WORDS = {"", "na", "n/a", "#n/a", "nan", "?", "null", "none", "inf", "-inf", "infinity"}
_MISSING_NUMBERS = (-512.0, -1024.0)  # what SATzilla's and SMAC's feature tools write
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, eq=False)
class FeatureTable:
    path: Path
    names: tuple[str, ...]
    instances: tuple[str, ...]  # as written
    values: Floats  # by instance and feature; NaN where a value is missing
    doubtful_line: int | None = None  # of a last row that is named like a sum, but is none

    def require_only_instances(self) -> None:
        """For taking every row. Where instances are asked for by name, others do no harm."""
        if self.doubtful_line:
            cause = (
                f"{quoted(self.instances[-1])} is neither the sum nor the mean of the rows above; "
                "delete the row or, if it is an instance, move it up"
            )
            raise InputError(cause, self.path, self.doubtful_line)

    def _rows(self, instances: Sequence[Instance]) -> list[int | None]:
        return list(map(NameIndex(self.instances, self.path.parent).find, instances))

    def lacking(self, instances: Sequence[Instance]) -> list[str]:
        rows = zip(instances, self._rows(instances), strict=True)
        return [instance.as_listed for instance, row in rows if row is None]

    def of(self, instances: Sequence[Instance]) -> Floats:
        """The rows of these instances. One that has none is refused by name."""
        rows = [row for row in self._rows(instances) if row is not None]
        if len(rows) < len(instances):
            raise InputError(f"has no row for {some(self.lacking(instances))}", self.path)
        return self.values[rows]

    def notes(self, instances: Sequence[Instance]) -> list[str]:
        notes = []
        if lacking := self.lacking(instances):
            notes.append(f"{self.path.name} has no row for {some(lacking)}.")
        if missing := int(np.isnan(self.values).sum()):
            notes.append(f"{missing} values in {self.path.name} are missing (-512, NA or blank).")
        return notes


def _separator(line: str) -> str:
    """The sign that the line's last number follows: a name may hold any of the others."""
    ending = re.search(r"[\t;|][^\t;|]*+$", re.sub(r'"[^"]*+"', "", line))
    return (
        ending[0][0] if ending and not re.search(r"[^\d\s;|+-]\d*+,|,[^,]*+,", ending[0]) else ","
    )


def _read_rows(path: Path) -> tuple[list[CsvRow], str]:
    text = read_text(path)
    lines = [line for line in text.split("\n") if re.search(r"[,\t;|]", line) and line[0] != "#"]
    separator = statistics.mode([*map(_separator, lines[:-21:-1]), ","])
    return unindented(csv_rows(text, separator, path)), separator


def _filled(cells: list[str]) -> int:
    """How many cells there are up to the last one with content."""
    return max((index for index, cell in enumerate(cells, 1) if cell), default=0)


def _is_heading(cells: list[str]) -> bool:
    return all(
        finite(c.replace(",", ".")) is None and c.lower() not in _MISSING_WORDS for c in cells
    )


def _split_header(rows: list[CsvRow], path: Path) -> tuple[list[str], list[CsvRow]]:
    """The feature names and the rows of data. Titles above the header are passed over."""
    start = next((i for i, (_, cells) in enumerate(rows) if _filled(cells) > 1), None)
    if start is None:
        raise InputError("expected columns that commas, semicolons or tabs separate", path)
    for later in range(start + 1, len(rows)):  # a title may itself hold a separator
        width = _filled(rows[later][1])
        if width > 1 and not _is_heading(rows[later][1][1:width]):
            break
        start = later if width > _filled(rows[start][1]) else start
    line, header = rows[start]
    width = _filled(header)
    names, below = header[1:width], rows[start + 1 :]
    numbered = [[str(first + k) for k in range(width - 1)] for first in (0, 1)]
    if all(finite(name.replace(",", ".")) is not None for name in names) and names not in numbered:
        raise InputError("the first row must name the columns, but holds numbers", path, line)
    further = list(
        takewhile(lambda r: _filled(r[1]) == width and _is_heading(r[1][1:width]), below)
    )
    rest = below[len(further) :]
    index_row = bool(further and rest and _filled(rest[0][1]) == 1)  # as pandas writes it
    if index_row or width > 2:
        levels = [names, *(cells[1:width] for _, cells in further)]
        names = max(levels, key=lambda level: len(set(level)))
        if len(set(names)) < len(names):
            names = ["/".join(parts) for parts in zip(*levels, strict=True)]
        below = rest[index_row:]
    return names, below


def _comma_is_decimal(rows: list[CsvRow], separator: str) -> bool:
    cells = [cell for _, row in rows for cell in row[1:] if "," in cell or "." in cell]
    if any("." in cell for cell in cells):
        return False
    return separator == ";" or not all(map(_THOUSANDS.fullmatch, cells))


def feature_number(cell: str, decimal_comma: bool = False) -> float | None:
    if cell.lower() in _MISSING_WORDS:
        return math.nan
    number = finite(cell.replace(",", ".") if decimal_comma else cell)
    return math.nan if number in _MISSING_NUMBERS else number


def read_features(path: Path) -> FeatureTable:
    rows, separator = _read_rows(path)
    names, data = _split_header(rows, path)
    decimal_comma = _comma_is_decimal(data, separator)
    table: dict[str, Floats] = {}
    for line, (instance, *cells) in data:
        if len(cells) < len(names) or _filled(cells) > len(names):
            cause = f"{len(cells)} values, but the header names {len(names)} features"
            raise InputError(cause, path, line)
        if not instance:
            raise InputError("the first column must name the instance", path, line)
        numbers = [feature_number(cell, decimal_comma) for cell in cells[: len(names)]]
        if None in numbers:
            name, cell = names[numbers.index(None)], cells[numbers.index(None)]
            fix = "; write it with a decimal point only" if _DECIMAL_COMMA.match(cell) else ""
            if not fix and finite(instance) is not None:
                fix = "; the instance must be in the first column"
            raise InputError(
                f"{quoted(cell)} in column {quoted(name)} is no number{fix}", path, line
            )
        row = np.array(numbers, dtype=float)
        if not np.array_equal(table.setdefault(instance, row), row, equal_nan=True):
            raise InputError(f"{quoted(instance)} has other values further up", path, line)
    if not table:
        raise InputError("has a header but no rows", path)
    instances, values = tuple(table), np.array(list(table.values()))
    count = len(instances)
    while count > 1 and SUMMARY.fullmatch(instances[count - 1]):
        count -= 1
    if all(_sums_up(row, values[:count]) for row in values[count:]):
        return FeatureTable(path, tuple(names), instances[:count], values[:count])
    return FeatureTable(path, tuple(names), instances, values, doubtful_line=data[-1][0])


def _sums_up(row: Floats, above: Floats) -> bool:
    """Whether each of its numbers is the sum or the mean of its column, but for rounding."""
    with np.errstate(all="ignore"):
        sums = np.nansum(above, axis=0)
        means = sums / (~np.isnan(above)).sum(axis=0)
        agrees = np.isclose(row, sums, rtol=0.01) | np.isclose(row, means, rtol=0.01)
    return bool((agrees | np.isnan(row)).all())
