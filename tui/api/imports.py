"""Runs made elsewhere, from a file, a dataframe or rows."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Any, Protocol, TypeAlias

from paretune.protocol import RequestError, current_caller
from paretune.protocol.imports import Imported
from paretune.protocol.methods import ImportRuns
from paretune.tui.api.connection import connected


class DataFrame(Protocol):
    """Of pandas or polars."""

    @property
    def columns(self) -> Any: ...


Runs: TypeAlias = str | os.PathLike[str] | DataFrame | Iterable[Mapping[str, Any]]


def import_runs(
    scenario: str | os.PathLike[str], runs: Runs | None = None, *, forget: bool = False
) -> Imported:
    """Add runs made elsewhere, for later sessions of the scenario to start from.

    `runs` is a CSV file, a dataframe such as Optuna's `trials_dataframe()`, or dicts. With
    `forget`, they replace those imported before. A bad row raises ValueError, and none is added.
    """
    with connected() as client, table_file(runs) as path:
        caller = current_caller()
        return client.call(
            ImportRuns(scenario=os.fspath(scenario), table=path, forget=forget, caller=caller)
        )


@contextmanager
def table_file(runs: Runs | None) -> Iterator[str | None]:
    """A path for the daemon. Its refusals then name a row, counted from 0, in place of a line."""
    if runs is None or isinstance(runs, str | os.PathLike):
        yield None if runs is None else os.path.abspath(runs)
        return
    headings, rows = _table(runs)
    with NamedTemporaryFile("w", encoding="utf-8", newline="", suffix=".csv") as file:
        writer = csv.writer(file)
        writer.writerow(map(_text, headings))
        writer.writerows(map(_text, row) for row in rows)
        file.flush()
        try:
            yield file.name
        except RequestError as error:
            message = re.sub(rf"^{re.escape(file.name)}:(?:(\d+):)?", _place, str(error))
            raise RequestError(error.code, message) from None


def _place(match: re.Match[str]) -> str:
    row = int(match[1] or 1) - 2
    return f"row {row}:" if row >= 0 else "the table:"


def _table(runs: Any) -> tuple[Iterable[object], Iterable[Iterable[object]]]:
    if hasattr(runs, "iter_rows"):
        return runs.columns, runs.iter_rows()
    if hasattr(runs, "itertuples"):
        frame = runs.reset_index() if any(runs.index.names) else runs
        # Optuna's `multi_index` gives pairs such as ("params", "x").
        levels = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
        headings = ["_".join(filter(None, map(str, names))) for names in levels]
        return headings, frame.itertuples(index=False, name=None)
    rows = list(runs)
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("the runs must be a file, a dataframe, or a dict for each of them")
    names = list(dict.fromkeys(name for row in rows for name in row))
    return names, (map(row.get, names) for row in rows)


def _text(value: object) -> str:
    """On one line, so that lines count rows. A class goes by its name, as in a space."""
    text = "" if value is None else str(getattr(value, "__name__", value))
    return text.replace("\n", " ").replace("\r", " ")
