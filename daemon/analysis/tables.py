"""One table as CSV and as a JSON array, written as its records come."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

TableRecord = Mapping[str, Any]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe prevents that."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


class TableWriter:
    """A field that `layout` gives keys holds a mapping, which takes a CSV column for each key."""

    def __init__(
        self,
        files: ExitStack,
        stem: Path,
        forms: Sequence[str],
        layout: Mapping[str, list[str] | None],
    ) -> None:
        self._layout, self._csv, self._json, self._comma = layout, None, None, b"\n"
        if "csv" in forms:
            text = stem.with_suffix(".csv").open("w", encoding="utf-8", newline="")
            self._csv = csv.writer(files.enter_context(text))
            self._csv.writerow(
                f"{field}.{key}" if keys else field
                for field, keys in layout.items()
                for key in keys or [""]
            )
        if "json" in forms:
            self._json = files.enter_context(stem.with_suffix(".json").open("wb"))
            self._json.write(b"[")
            files.callback(self._json.write, b"\n]\n")

    def add(self, records: Iterable[TableRecord]) -> None:
        for record in records:
            if self._csv:
                self._csv.writerow(map(as_text, self._cells(record)))
            if self._json:
                self._json.write(self._comma + msgspec.json.encode(record))
                self._comma = b",\n"

    def _cells(self, record: TableRecord) -> list[object]:
        cells: list[object] = []
        for field, keys in self._layout.items():
            cells += map((record[field] or {}).get, keys) if keys else [record[field]]
        return cells
