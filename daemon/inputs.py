"""Reading users' files and values, and the error that says what is wrong with one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

MAX_FILE_BYTES = 64 * 2**20


class InputError(Exception):
    """Something the user gave is wrong. The message names the file, line and cause."""

    def __init__(self, cause: str, file: Path | str | None = None, line: int | None = None) -> None:
        place = "".join(f"{part}:" for part in (file or None, line) if part is not None)
        super().__init__(f"{place} {cause}".lstrip())
        self.cause, self.file, self.line = cause, file, line

    def __reduce__(self) -> tuple[type["InputError"], tuple[object, ...]]:
        return InputError, (self.cause, self.file, self.line)


class Location(NamedTuple):
    """Where something stands in a user's file."""

    file: Path | str | None
    line: int | None = None


@contextmanager
def located(place: Location) -> Iterator[None]:
    """Gives the location to any error that has none yet."""
    try:
        yield
    except InputError as error:
        if error.file is not None:
            raise
        raise InputError(error.cause, *place) from None


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The file as UTF-8 text, without a byte order mark and with plain line ends."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("not a regular file", path)
        if path.stat().st_size > max_bytes:
            raise InputError(f"larger than the limit of {max_bytes // 2**20} MB", path)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", path) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("not UTF-8 text; save it as UTF-8", path, line) from None


def finite(value: object) -> float | None:
    """The value as a number, if it is a finite one or spells one."""
    if not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def printable(text: str) -> str:
    """Without the lone surrogates that JSON escapes can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def quoted(value: object) -> str:
    """A short form of something that a target or user wrote, for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
