"""Reading a table of runs for a scenario. One bad row refuses it all."""

import csv
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from paretune.daemon.csv_rows import CsvRow, csv_rows, separators_in
from paretune.daemon.inputs import InputError, Location, located, quoted, read_text
from paretune.daemon.scenario.instances.headings import SUMMARY
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.run_tables.cells import (
    InstanceNames,
    Numbers,
    has_decimal_commas,
    status_of,
)
from paretune.daemon.scenario.run_tables.columns import Columns, find_columns, known_headings
from paretune.daemon.scenario.run_tables.table import GivenValues, ImportedRun, RunTable
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space import Space
from paretune.daemon.stats.objectives import MEASURED
from paretune.protocol.imports import MOST_TABLE_BYTES
from paretune.protocol.runs import RunStatus

Meaning = TypeVar("Meaning")

_HEADER_WITHIN = 30  # lines from the top
_MOST_HEADER_CHARACTERS = 100_000


class TableContents(NamedTuple):
    table: RunTable
    skipped: int  # rows that hold no run of their own
    notes: list[str]


def read_run_table(path: Path, scenario: Scenario) -> TableContents:
    (header_line, headings), *rows = _rows(path, scenario)
    with located(Location(path, header_line)):
        columns = find_columns(headings, scenario)
    rows = [row for row in rows if row[1] != headings]  # as where tables were joined
    reader, runs = _RowReader(scenario, columns, len(headings), rows), []
    for line, cells in rows:
        try:
            run = reader.read(cells)
        except InputError as error:
            if line == rows[-1][0] and SUMMARY.fullmatch(next(filter(None, cells))):
                break
            raise InputError(error.cause, path, line) from None
        if run:
            runs.append(run)
    if not runs:
        raise InputError("has no row with a finished run", path)
    lacking = [p for p in scenario.space.parameters if p.name not in columns.parameters]
    defaults = {parameter.name: parameter.default for parameter in lacking}
    notes = [f"Ignored columns: {some(columns.ignored)}."] if columns.ignored else []
    if varying := [parameter.name for parameter in lacking if not parameter.fixed]:
        notes.append(f"Taken to be at their defaults, as they have no column: {some(varying)}.")
    table = RunTable(list(columns.parameters), defaults, list(columns.metrics), runs)
    return TableContents(table, len(rows) - len(runs), notes)


def _rows(path: Path, scenario: Scenario) -> list[CsvRow]:
    """From the header on: the line near the top that names the most that the scenario knows."""
    *top, rest = (read_text(path, MOST_TABLE_BYTES) + "\n").split("\n", _HEADER_WITHIN)

    def known(at: int, separator: str) -> int:
        cells = next(csv.reader([top[at][:_MOST_HEADER_CHARACTERS]], delimiter=separator))
        return known_headings(scenario, (cell.strip(' "') for cell in cells))

    splits = [(at, mark) for at, line in enumerate(top) for mark in separators_in(line)]
    if not splits:
        raise InputError("expected columns that commas, semicolons or tabs separate", path)
    at, separator = max(splits, key=lambda split: known(*split))
    text = "\n" * at + "\n".join([*top[at:], rest])
    # A row may start with a hash. Comments stand alone on their lines.
    rows = csv_rows(text, separator, path, comments=False)
    return rows[:1] + [r for r in rows[1:] if any(r[1][1:]) or not r[1][0].startswith(("#", "```"))]


class _RowReader:
    def __init__(
        self, scenario: Scenario, columns: Columns, width: int, rows: list[CsvRow]
    ) -> None:
        self._columns, self._width, self._space = columns, width, Space(scenario.space)
        self._indices = [self._space.index[name] for name in columns.parameters]
        places = columns.parameters.values()
        parameters = [self._space.parameters[index] for index in self._indices]
        numeric = [at for at, p in zip(places, parameters, strict=True) if p.is_numeric]
        numeric += columns.metrics.values()
        cells = (row[at] for _, row in rows for at in numeric if at < len(row))
        self._numbers = numbers = Numbers(has_decimal_commas(cells))
        self._values = [
            (at, cache(partial(numbers.value, parameter)))
            for at, parameter in zip(places, parameters, strict=True)
        ]
        self._instance = cache(InstanceNames(scenario.instances).find)
        self._sole_instance = scenario.train[0].name
        self._objectives = {objective.name: objective for objective in scenario.objectives}
        self._blank_parameter = cache(self._active_but_blank)
        # R writes row numbers under no heading.
        numbered = all(len(row) == width + 1 and row[0].isdigit() for _, row in rows)
        self._indent = int(numbered and any(row[-1] for _, row in rows))

    def read(self, cells: list[str]) -> ImportedRun | None:
        """None for a trial with no result, and for a control run, which repeats another."""
        columns, cells = self._columns, cells[self._indent :]
        if len(cells) < self._width or any(cells[self._width :]):
            raise InputError(f"{len(cells)} values under {self._width} headings")
        status = RunStatus.SUCCESS if columns.status is None else status_of(cells[columns.status])
        if status is None or _cell(cells, columns.control, str.lower, "") in ("true", "1"):
            return None
        values = tuple([read(cells[at]) for at, read in self._values])
        if name := self._blank_parameter(values):
            if status is RunStatus.CRASHED:  # before Optuna had drawn all its parameters
                return None
            raise InputError(f"no value for {quoted(name)}, which no condition makes inactive")
        metrics = tuple([self._metric(n, cells[at], status) for n, at in columns.metrics.items()])
        return ImportedRun(
            values,
            _cell(cells, columns.instance, self._instance, self._sole_instance),
            _cell(cells, columns.seed, str, "").removesuffix(".0"),
            status,
            _cell(cells, columns.time_limit, self._time_limit, None),
            metrics,
        )

    def _active_but_blank(self, values: GivenValues) -> str | None:
        """Also refuses values that do not go together."""
        pairs = zip(self._indices, values, strict=True)
        given = {index: value for index, value in pairs if value is not None}
        config = self._space.completed(given)
        for index in self._indices if len(given) < len(values) else ():
            parameter = self._space.parameters[index]
            if index not in given and config[index] is not None and not parameter.optional:
                return parameter.name
        return None

    def _metric(self, name: str, cell: str, status: RunStatus) -> float | None:
        value = self._numbers.metric(name, cell)
        if value is not None and value < 0 and name in MEASURED:
            raise InputError(f"its {name} is negative")
        if status is RunStatus.SUCCESS and (objective := self._objectives.get(name)):
            if value is None:
                cause = f"its {name} is {quoted(cell) if cell else 'blank'}"
                raise InputError(f"{cause}; give a finite number, or a status such as crashed")
            if not objective.admits(value):
                raise InputError(f"its {name} is negative, and negative values have no geomean")
        return value

    def _time_limit(self, cell: str) -> float | None:
        limit = self._numbers.metric("time_limit", cell)
        return limit if limit and limit > 0 else None


def _cell(
    cells: list[str], at: int | None, read: Callable[[str], Meaning], otherwise: Meaning
) -> Meaning:
    """`otherwise` is for a table without that column."""
    return otherwise if at is None else read(cells[at])
