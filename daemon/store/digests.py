"""Digests of files, remembered so that large ones are read again only when they have changed."""

import os
import stat
import time
from collections.abc import Iterable

import anyio

from paretune.daemon.runner.dependencies import digest
from paretune.daemon.store.database import Database

_SETTLED_SECONDS = 2  # a younger file could change again within the same timestamp
_CHUNK = 500


async def digest_files(database: Database, paths: Iterable[str]) -> dict[str, str]:
    names, digests = list(map(os.fsencode, paths)), {}
    for start in range(0, len(names), _CHUNK):
        chunk = names[start : start + _CHUNK]
        marks = ",".join("?" * len(chunk))
        rows = await database.read(f"SELECT * FROM digests WHERE path IN ({marks})", *chunk)
        known = {(name, stamp): found for name, stamp, found in rows}
        for name, stamp, found in await anyio.to_thread.run_sync(
            _digest_chunk, chunk, known, abandon_on_cancel=True
        ):
            digests[os.fsdecode(name)] = found
            if stamp and (name, stamp) not in known:
                database.write("REPLACE INTO digests VALUES (?, ?, ?)", (name, stamp, found))
    return digests


def _digest_chunk(
    names: list[bytes], known: dict[tuple[bytes, str], str]
) -> list[tuple[bytes, str, str]]:
    stamped = [(name, _stamp(name)) for name in names]
    return [(*key, known.get(key) or digest(os.fsdecode(key[0]))) for key in stamped]


def _stamp(name: bytes) -> str:
    """Changes whenever the content does; empty where nothing can promise that."""
    try:
        found = os.stat(name)
    except (OSError, ValueError):
        return ""
    if not stat.S_ISREG(found.st_mode) or time.time() - found.st_ctime < _SETTLED_SECONDS:
        return ""
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
