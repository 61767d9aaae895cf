"""What the targets share: their signature, and the files that their solvers read."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

Config = Mapping[str, str | int | float]
Result = dict[str, Any]

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def opened(instance: str) -> TextIO:
    """The instance's text, uncompressed."""
    opener = _OPENERS.get(Path(instance).suffix.lower(), open)
    text: TextIO = opener(instance, "rt", encoding="utf-8-sig", errors="surrogateescape")
    return text


@contextmanager
def written(suffix: str, text: Iterable[str]) -> Iterator[str]:
    """The path of a temporary file with this text. Solvers tell its format by the suffix."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "instance" + suffix)
        with path.open("w", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(text)
        yield str(path)


@contextmanager
def unpacked(instance: str) -> Iterator[str]:
    """The path of a plain copy of the instance, which every solver can read."""
    name = Path(instance.lower())
    suffix = Path(name.stem).suffix if name.suffix in _OPENERS else name.suffix
    with opened(instance) as text, written(suffix, iter(lambda: text.read(2**16), "")) as path:
        yield path
