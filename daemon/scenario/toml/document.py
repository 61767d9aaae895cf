"""A scenario's tables as written, with the line of each key for error messages."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from paretune.daemon.inputs import InputError, Location, quoted
from paretune.daemon.scenario.instances.lists import absolute
from paretune.protocol.durations import parse_duration
from paretune.protocol.runs import Value

Section = TypeVar("Section", bound=msgspec.Struct)

MAX_DEPTH = 16
BUNDLED = Path(os.path.realpath(str(files("paretune.scenarios"))))
BUNDLED_PREFIX = "paretune:"  # of a path among the bundled files, wherever they are installed
_KEY = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
_DOTTED = rf"{_KEY}(?:[ \t]*\.[ \t]*{_KEY})*"
_STATEMENT = re.compile(
    rf"[ \t]*(?:\[\[?[ \t]*({_DOTTED})[ \t]*\]\]?\s*(?:#|$)|({_DOTTED})[ \t]*=)"
)
_TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about an unknown word: the nearest known one, or else all."""
    known = list(known)
    near = difflib.get_close_matches(word.lower()[:100], known, 1)
    return f"did you mean {near[0]!r}?" if near else otherwise or f"known are {', '.join(known)}"


@dataclass
class Document:
    """Tables with a scenario's keys. A path in them is relative to the file that gives it."""

    path: Path
    root: dict[str, Any]
    lines: dict[tuple[str, ...], int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    foreign: bool = False  # translated from another tool's format
    origins: dict[tuple[str, ...], Path] = field(default_factory=dict)  # of inherited keys
    fixed: dict[str, Value] = field(default_factory=dict)  # by the request, over [fixed]

    def file(self, *keys: str) -> Path:
        """The file in which the key stands: this one, or one that it extends."""
        enclosing = (keys[:depth] for depth in range(len(keys), 0, -1))
        return next((self.origins[path] for path in enclosing if path in self.origins), self.path)

    def place(self, *keys: str) -> Location:
        return Location(self.file(*keys), self.line(*keys))

    def line(self, *keys: str) -> int | None:
        """Where the key stands, or else the nearest table around it."""
        enclosing = (keys[:depth] for depth in range(len(keys), 0, -1))
        return next((self.lines[path] for path in enclosing if path in self.lines), None)

    def existing(self, name: str, *keys: str) -> Path:
        folder = BUNDLED if name.startswith(BUNDLED_PREFIX) else self.file(*keys).parent
        path = absolute(folder, name.removeprefix(BUNDLED_PREFIX))
        if not os.path.exists(path):
            raise self.error(f"{path} does not exist", *keys)
        return Path(path)

    def seconds(self, written: float | str, *keys: str) -> float:
        try:
            return parse_duration(str(written))
        except ValueError as error:
            raise self.error(f"{keys[-1]}: {error}", *keys) from None

    def error(self, cause: str, *keys: str) -> InputError:
        return InputError(cause, self.file(*keys), self.line(*keys))

    @contextmanager
    def unwritten(self) -> Iterator[None]:
        """For tables that stand in no file, which an error must therefore not name."""
        try:
            yield
        except InputError as error:
            raise (InputError(error.cause) if error.file == self.path else error) from None

    def section(self, kind: type[Section], table: object, *keys: str) -> Section:
        """The table at `keys`, checked against the fields of `kind`."""
        title = f"[{'.'.join(keys)}]" if keys else "the scenario"
        if not isinstance(table, dict):
            raise self.error(f"{title} must be a table, not {quoted(table)}", *keys)
        fields = {each.name: each for each in msgspec.structs.fields(kind)}
        values = {}
        for key, value in table.items():
            if key not in fields:
                cause = f"unknown key {quoted(key)} in {title}; {suggestion(key, fields)}"
                raise self.error(cause, *keys, key)
            try:
                values[key] = msgspec.convert(value, fields[key].type, str_keys=True)
            except msgspec.ValidationError as error:
                raise self.error(f"{key} = {quoted(value)}: {_plain(error)}", *keys, key) from None
        for name, each in fields.items():
            if each.required and name not in values:
                raise self.error(f"{title} needs {name!r}", *keys)
        return kind(**values)


def read_toml(path: Path, text: str) -> Document:
    lines: dict[tuple[str, ...], int] = {}
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _STATEMENT.match(line):
            keys = tuple(key.strip("\"'") for key in re.findall(_KEY, match[1] or match[2]))
            table = keys if match[1] else table
            full = keys if match[1] else table + keys
            if len(full) > MAX_DEPTH:
                raise InputError(f"keys nest deeper than the limit of {MAX_DEPTH}", path, number)
            for depth in range(1, len(full) + 1):
                lines.setdefault(full[:depth], number)
    try:
        return _with_flat_fixed(Document(path, tomllib.loads(text), lines))
    except RecursionError:
        raise InputError("lists or tables are nested too deeply", path) from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        number = int(found[1]) if found else len(text.splitlines())
        raise InputError(f"not valid TOML: {cause}", path, number) from None


def _with_flat_fixed(document: Document) -> Document:
    """Under [fixed], `mip.cuts = 1` names one parameter, where TOML sees nested tables."""

    def flat(table: dict[str, Any], *outer: str) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            if isinstance(value, dict) and value:
                yield from flat(value, *outer, key)
                continue
            name = ".".join((*outer, key))
            if line := document.line("fixed", *outer, key):
                document.lines["fixed", name] = line
            yield name, value

    if isinstance(fixed := document.root.get("fixed"), dict):
        document.root["fixed"] = dict(flat(fixed))
    return document


def _plain(error: msgspec.ValidationError) -> str:
    def words(match: re.Match[str]) -> str:
        kinds = [kind for kind in match[1].split(" | ") if kind != "null"]
        return " or ".join(_TYPE_WORDS.get(kind, kind) for kind in kinds)

    message = re.sub(r"`([a-z| ]+)`", words, str(error).partition(" - at ")[0])
    return message[0].lower() + message[1:]
