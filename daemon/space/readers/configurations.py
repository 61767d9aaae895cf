"""Lists of configurations: irace's tables, and ParamILS's `-name 'value'` lines."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from paretune.daemon.inputs import InputError, Location, located, read_text
from paretune.daemon.space.readers.builder import MAX_SPACE_BYTES, SpaceBuilder
from paretune.daemon.space.readers.declare import with_default
from paretune.daemon.space.readers.irace import code_lines
from paretune.daemon.space.space import Space
from paretune.daemon.space.spec import Parameter, Value
from paretune.daemon.space.syntax import QUOTED, unquoted
from paretune.daemon.space.values import shown, suggestion

_FIELD = re.compile(rf"""{QUOTED}|[^\s"']+""")


def read_configurations(path: Path, space: Space) -> list[dict[str, Value]]:
    """The active values of each configuration; what a line leaves out takes its default."""
    configurations = []
    for values, place in _rows(path, {each.name: each for each in space.parameters}):
        with located(place):
            configurations.append(space.values(space.config(values)))
    return configurations


def take_defaults(path: Path, builder: SpaceBuilder) -> None:
    """The first configuration in the file becomes the default."""
    for values, place in _rows(path, builder.parameters):
        with located(place):
            for name, value in values.items():
                builder.parameters[name] = with_default(builder.parameters[name], value)
        builder.without_default = [name for name in builder.without_default if name not in values]
        return


def _rows(path: Path, known: Mapping[str, Parameter]) -> Iterator[tuple[dict[str, str], Location]]:
    text = read_text(path, MAX_SPACE_BYTES)
    first = next(code_lines(text, path), ("-",))[0]
    if not first.startswith("-") or first.split()[0] in known:
        yield from _table_rows(_cells(text, first, path), known)
        return
    for line, place in code_lines(text, path):
        fields = _FIELD.findall(line)
        with located(place):
            yield _named(_pair_names(fields, known), fields[1::2], known), place


def _cells(text: str, header: str, path: Path) -> list[tuple[list[str], Location]]:
    """The rows of a table, split as its header is."""
    mark = next((mark for mark in ";,\t" if mark in header), " ")
    cell = re.compile(rf"(?:^|{mark}) *+({QUOTED}(?= *+(?:{mark}|$))|[^{mark}]*+)")
    # A spreadsheet's #N/A is a cell, not a comment.
    lines = [
        (cell.findall(line), Location(path, number))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not re.match(r"\s*#(?![A-Z/0]+[!?]|N/A)", line)
    ]
    widths = {len(cells) for cells, _ in lines}
    if mark == " " or (mark == "\t" and (len(widths) > 1 or " " in header or "\t\t" in header)):
        return [(_FIELD.findall(line), place) for line, place in code_lines(text, path)]
    return [([each.strip() for each in cells], place) for cells, place in lines]


def _table_rows(
    cells: list[tuple[list[str], Location]], known: Mapping[str, Parameter]
) -> Iterator[tuple[dict[str, str], Location]]:
    if not (rows := [row for row in cells if any(row[0])]):
        return
    headings, place = rows.pop(0)
    with located(place):
        header = _checked_names(_spelled([_text(field) for field in headings], known), known)
    if all(len(fields) == len(header) + 1 and _text(fields[0]).isdigit() for fields, _ in rows):
        header.insert(0, "")  # R writes row numbers under no heading
    for fields, place in rows:
        if len(fields) != len(header):
            raise InputError(f"{len(fields)} values under {len(header)} headings", *place)
        yield _named(header, fields, known), place


def _text(field: str) -> str:
    return unquoted(field) if re.fullmatch(QUOTED, field) else field


def _spelled(names: list[str], known: Mapping[str, Parameter]) -> list[str]:
    """Headings in another letter case, where only one parameter can be meant."""
    spellings = Counter(name.lower() for name in known)
    by_lower_case = {name.lower(): name for name in known if spellings[name.lower()] == 1}
    return [by_lower_case.get(name.lower(), name) for name in names]


def _checked_names(names: list[str], known: Mapping[str, Parameter]) -> list[str]:
    seen: set[str] = set()
    for name in names:
        if name and name in seen:
            raise InputError(f"{shown(name)} is named twice")
        # irace writes its own columns, such as .ID. and .PARENT., between dots.
        if name not in known and not re.fullmatch(r"\.\w+\.|", name):
            raise InputError(f"unknown parameter {shown(name)}{suggestion(name, known)}")
        seen.add(name)
    return names


def _pair_names(fields: list[str], known: Mapping[str, Parameter]) -> list[str]:
    if len(fields) % 2 or not all(field.startswith("-") for field in fields[::2]):
        raise InputError("expected pairs of the form -name 'value'")
    return _checked_names([field[1:] for field in fields[::2]], known)


def _named(names: list[str], fields: list[str], known: Mapping[str, Parameter]) -> dict[str, str]:
    values = {name: _text(field) for name, field in zip(names, fields, strict=True)}
    return {
        name: value
        for name, value in values.items()
        if name in known and (value not in ("NA", "<NA>", "") or value in known[name].values)
    }
