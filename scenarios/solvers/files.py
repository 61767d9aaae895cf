"""The files that solvers read: instances, which may be compressed, and parameter files."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO, TypeVar

from paretune.scenarios.solvers.interface import Value, changed

Trait = TypeVar("Trait")

SPACES = Path(__file__).parent
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_FORMATS = {
    ".mps": ".mps",
    ".lp": ".lp",
    ".cnf": ".cnf",
    ".dimacs": ".cnf",
    ".pb": ".pb",
    ".pbtxt": ".pbtxt",
    ".textproto": ".pbtxt",
}
# How a text of each format begins, after its comments.
_OPENINGS = {
    ".mps": r"(?:\s|\*.*\n)*+(?:NAME|OBJSENSE|ROWS)\b(?s:.*?)^ +[NLGE] ",
    ".lp": r"(?i)(?:\s|\\.*\n)*+(?:min|max)(?:imi[sz]e|imum)?\s(?s:.*?)^ *(?:subject to|s\.?t)\b",
    ".cnf": r"(?:\s|c.*\n)*+p\s+cnf\s",
    ".pbtxt": r"(?:\s|#.*\n|name:.*\n)*+variables\s*:?\s*\{",
}
_OPENING_CHARACTERS = 2**20
_ASSIGNMENT = re.compile(r'(?:c\s+--|--)?([^\s=]+)\s*[=\s]\s*(?:"(.*)"|([^#]*?))\s*(?:#.*)?')


def opener(instance: str) -> Callable[..., Any]:
    """`open`, or its like for a compressed file."""
    found: Callable[..., Any] = _OPENERS.get(Path(instance).suffix.lower(), open)
    return found


def opened(instance: str) -> TextIO:
    """The instance's text, uncompressed."""
    text: TextIO = opener(instance)(instance, "rt", encoding="utf-8-sig", errors="surrogateescape")
    return text


def format_of(instance: str) -> str | None:
    """The usual suffix of its format. Where the name has none, as in MIPLIB 3, the text tells."""
    name = Path(instance.lower())
    suffix = Path(name.stem).suffix if name.suffix in _OPENERS else name.suffix
    if suffix in _FORMATS:
        return _FORMATS[suffix]
    try:
        with opened(instance) as text:
            opening = text.read(_OPENING_CHARACTERS)
    except (OSError, EOFError, lzma.LZMAError, zlib.error):
        return None
    return next((kind for kind, form in _OPENINGS.items() if re.match(form, opening, re.M)), None)


def is_program(instance: str) -> bool:
    """Whether it is a mathematical program, in the MPS or LP format."""
    return format_of(instance) in (".mps", ".lp")


def traits(trait_of: Callable[[str], Trait], instances: Iterable[str]) -> set[Trait]:
    """Those of the instances that can be read. A run will tell what is wrong with the others."""
    found = set()
    for instance in instances:
        with suppress(Exception):
            found.add(trait_of(instance))
    return found


@contextmanager
def written(suffix: str, text: Iterable[str]) -> Iterator[str]:
    """The path of a temporary file with this text. Solvers tell its format by the suffix."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "instance" + suffix)
        with path.open("w", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(text)
        yield str(path)


@contextmanager
def unpacked(instance: str, suffix: str | None = None) -> Iterator[str]:
    """The path of a plain copy of the instance, which every solver can read."""
    with opened(instance) as text:
        suffix = suffix or format_of(instance) or Path(instance).suffix
        with written(suffix, iter(lambda: text.read(2**16), "")) as path:
            yield path


def read_assignments(path: str, default_of: Callable[[str], Value | None]) -> dict[str, Value]:
    """The changes in a file with a line `name = value`, `name value` or `--name=value` for each."""
    config: dict[str, Value] = {}
    with opened(path) as lines:
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            try:
                if not (found := _ASSIGNMENT.fullmatch(line)):
                    raise ValueError(f"expected a name and a value, not {line[:80]!r}")
                config |= changed({found[1]: found[2] or found[3] or ""}, default_of)
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
    return config
