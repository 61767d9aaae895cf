"""Lists of configurations: tables, ParamILS's `-name 'value'` lines, and Paretune's own output."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import compress
from pathlib import Path

from paretune.daemon.csv_rows import csv_rows, separators_in
from paretune.daemon.inputs import InputError, Location, located, read_text
from paretune.daemon.space.readers.builder import MAX_SPACE_BYTES, SpaceBuilder
from paretune.daemon.space.readers.declare import with_default
from paretune.daemon.space.readers.documents import load_json
from paretune.daemon.space.readers.irace import code_lines
from paretune.daemon.space.space import Space
from paretune.daemon.space.spec import Parameter, Value
from paretune.daemon.space.syntax import QUOTED, unquoted
from paretune.daemon.space.values import label, shown, suggestion

_FIELD = re.compile(rf"""{QUOTED}|[^\s"']+""")
_EXPORTED = "config."  # before the parameters' headings in what `export` writes
_ABSENT = ("NA", "<NA>", "")
_DECIMAL_COMMA = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")  # not 1,000
_HEADER_WITHIN = 10  # lines from the top

_Known = Mapping[str, Parameter]
_Rows = Iterator[tuple[Mapping[str, object], Location]]


def read_configurations(path: Path, space: Space) -> list[dict[str, Value]]:
    """The active values of each configuration; what a line leaves out takes its default."""
    configurations = []
    for values, place in _rows(path, {each.name: each for each in space.parameters}):
        with located(place):
            configurations.append(space.values(space.config_within_fixed(values)))
    return configurations


def take_defaults(path: Path, builder: SpaceBuilder) -> None:
    """The first configuration in the file becomes the default."""
    for values, place in _rows(path, builder.parameters):
        with located(place):
            for name, value in values.items():
                builder.parameters[name] = with_default(builder.parameters[name], label(value))
        builder.without_default = [name for name in builder.without_default if name not in values]
        return


def _rows(path: Path, known: _Known) -> _Rows:
    text = read_text(path, MAX_SPACE_BYTES)
    if re.match(r'\s*+(\[\s*+[{\]]|\{\s*+["}])', text):
        return _json_rows(load_json(text, path), path, known)
    lines = text.split("\n")
    filled = [at for at, line in enumerate(lines) if re.match(r"[\s,;]*+[^#]", line)]
    first = lines[filled[0]].split()[0] if filled else "-"
    if first.startswith("-") and first not in known:
        return _pair_rows(text, path, known)
    header = max(filled[:_HEADER_WITHIN], key=lambda at: _share_of_names(lines[at], known))
    untitled = "\n" * header + "\n".join(lines[header:])
    return _table_rows(_cells(untitled, lines[header], path), known)


def _json_rows(document: object, path: Path, known: _Known) -> _Rows:
    """Configurations, or the records that hold them in the output of commands."""
    if isinstance(document, dict) and isinstance(document.get("front"), list):
        document = document["front"]
    entries = document if isinstance(document, list) else [document]
    for number, entry in enumerate(entries, 1):
        place = Location(f"{path} (entry {number})" if entries is document else path)
        if not isinstance(entry, dict):
            raise InputError(f"expected names with their values, not {shown(entry)}", *place)
        for key in ("point", "config"):
            entry = entry[key] if isinstance(entry.get(key), dict) else entry
        with located(place):
            names = [name for name in _checked_names(list(entry), known) if name in known]
        given = (name for name in names if entry[name] is not None or _has_null(known[name]))
        yield {name: entry[name] for name in given}, place


def _has_null(parameter: Parameter) -> bool:
    return None in parameter.typed_values


def _pair_rows(text: str, path: Path, known: _Known) -> _Rows:
    for line, place in code_lines(text, path):
        fields = _FIELD.findall(line)
        with located(place):
            yield _named(_pair_names(fields, known), fields[1::2], known), place


def _share_of_names(line: str, known: _Known) -> float:
    names = {name.lower() for name in known}
    words = re.findall(r"""[^\s,;|"']+""", line.lower())
    return sum(word.removeprefix(_EXPORTED) in names for word in words) / (len(words) or 1)


def _cells(text: str, header: str, path: Path) -> list[tuple[list[str], Location]]:
    """The rows of a table, split as its header is."""
    if mark := next(iter(separators_in(header.partition(" #")[0])), None):
        rows = csv_rows(text, mark, path)
        aligned = " " in header or "\t\t" in header or len({len(cells) for _, cells in rows}) > 1
        if mark != "\t" or not aligned:  # tabs may be mere white space
            return [(cells, Location(path, line)) for line, cells in rows]
    return [(_FIELD.findall(line), place) for line, place in code_lines(text, path)]


def _table_rows(rows: list[tuple[list[str], Location]], known: _Known) -> _Rows:
    if not rows:
        return
    fields, place = rows.pop(0)
    headings = [_text(field) for field in fields]
    exported = [h.lower().startswith(_EXPORTED) and h not in known for h in headings]
    if any(exported):  # the other columns hold results
        headings = [
            h[len(_EXPORTED) :] if e else "" for h, e in zip(headings, exported, strict=True)
        ]
    with located(place):
        header = _checked_names(_spelled(headings, known), known)
    if all(len(fields) == len(header) + 1 and _text(fields[0]).isdigit() for fields, _ in rows):
        header.insert(0, "")  # R writes row numbers under no heading
    numeric = [name in known and known[name].is_numeric for name in header]
    numbers = (field for fields, _ in rows for field in compress(fields, numeric))
    has_decimal_commas = any(map(_DECIMAL_COMMA.fullmatch, numbers))
    for fields, place in rows:
        if len(fields) != len(header):
            raise InputError(f"{len(fields)} values under {len(header)} headings", *place)
        if has_decimal_commas and any("." in field for field in compress(fields, numeric)):
            raise InputError("among decimal commas, a point is unclear; use only one kind", *place)
        yield _named(header, fields, known), place


def _text(field: str) -> str:
    return unquoted(field) if re.fullmatch(QUOTED, field) else field


def _spelled(names: list[str], known: _Known) -> list[str]:
    """Headings in another letter case, where only one parameter can be meant."""
    spellings = Counter(name.lower() for name in known)
    by_lower_case = {name.lower(): name for name in known if spellings[name.lower()] == 1}
    return [by_lower_case.get(name.lower(), name) for name in names]


def _checked_names(names: list[str], known: _Known) -> list[str]:
    seen: set[str] = set()
    for name in names:
        if name and name in seen:
            raise InputError(f"{shown(name)} is named twice")
        # irace writes its own columns, such as .ID. and .PARENT., between dots.
        if name not in known and not re.fullmatch(r"\.\w+\.|", name):
            raise InputError(f"unknown parameter {shown(name)}{suggestion(name, known)}")
        seen.add(name)
    return names


def _pair_names(fields: list[str], known: _Known) -> list[str]:
    if len(fields) % 2 or not all(field.startswith("-") for field in fields[::2]):
        raise InputError("expected pairs of the form -name 'value'")
    return _checked_names([field[1:] for field in fields[::2]], known)


def _named(names: list[str], fields: list[str], known: _Known) -> dict[str, str]:
    pairs = zip(names, fields, strict=True)
    values = {name: _value(known[name], field) for name, field in pairs if name in known}
    return {name: value for name, value in values.items() if value is not None}


def _value(parameter: Parameter, field: str) -> str | None:
    """None if the cell gives none. `export` puts an apostrophe before what looks like a formula."""
    text = _text(field)
    for spelling in (text, field, text.removeprefix("'")):
        if spelling in parameter.values:
            return spelling
    if text in _ABSENT:
        return label(None) if not text and _has_null(parameter) else None
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text
