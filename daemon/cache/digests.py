"""Digests of files and folders."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache

MISSING = "missing"
_BY_PRODUCTS = ("__pycache__", ".git")
_SETTLED_NS = 2 * 10**9  # within a file system's time step, a file can change and keep its times


def digest(path: str) -> str:
    """Changes when the content does, and not when a file is merely touched. Follows links."""
    if os.path.isdir(path):
        return _combine((os.path.relpath(file, path), _file(file)) for file in files_under(path))
    return _file(path)


def files_under(folder: str) -> Iterator[str]:
    """In a fixed order, through links, but each real folder once."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name not in _BY_PRODUCTS)
        yield from (os.path.join(parent, name) for name in sorted(files))


def stamp(path: str) -> str:
    """Quick, and changes whenever a file's content does. Empty where nothing can promise that."""
    try:
        facts = os.stat(path)
    except (OSError, ValueError):
        return ""
    if not stat.S_ISREG(facts.st_mode) or time.time_ns() - facts.st_ctime_ns <= _SETTLED_NS:
        return ""
    return f"{facts.st_ino}:{facts.st_size}:{facts.st_mtime_ns}:{facts.st_ctime_ns}"


def _file(path: str) -> str:
    if not os.path.isfile(path):
        return "special" if os.path.exists(path) else MISSING
    version = stamp(path)
    try:
        return (_content if version else _content.__wrapped__)(path, version)
    except OSError:  # a program may be run without being readable
        return f"unreadable {version}"


@lru_cache(maxsize=20_000)
def _content(path: str, _version: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _combine(parts: Iterable[tuple[str, str]]) -> str:
    total = hashlib.sha256()
    for name, part in parts:
        total.update(os.fsencode(f"{name}\0{part}\0"))
    return total.hexdigest()[:32]
