"""What the targets share: their signature, and the files that their solvers read."""

import bz2
import gzip
import lzma
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Config = Mapping[str, str | int | float]
Result = dict[str, Any]

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def written(name: str, lines: Iterable[str]) -> Iterator[str]:
    """The path of a temporary file with these lines."""
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        with path.open("w") as file:
            file.writelines(lines)
        yield str(path)


@contextmanager
def unpacked(instance: str) -> Iterator[Path]:
    """The instance, uncompressed and with a lower-case suffix, by which solvers tell its format."""
    source = Path(instance).resolve(strict=True)
    name = Path(instance.lower())
    opener = _OPENERS.get(name.suffix)
    with TemporaryDirectory() as folder:
        path = Path(folder, "instance" + Path(name.stem if opener else name).suffix)
        if opener:
            with opener(source) as packed, path.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        else:
            path.symlink_to(source)
        yield path
