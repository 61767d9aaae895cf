"""Digests of files, remembered so that large ones are read again only when they have changed."""

import os
from collections.abc import Iterable

import anyio

from paretune.daemon.cache.digests import digest, stamp
from paretune.daemon.store.database import Database

_CHUNK = 500


async def digest_files(database: Database, paths: Iterable[str]) -> dict[str, str]:
    names, digests = list(map(os.fsencode, paths)), {}
    for start in range(0, len(names), _CHUNK):
        chunk = names[start : start + _CHUNK]
        marks = ",".join("?" * len(chunk))
        rows = await database.read(f"SELECT * FROM digests WHERE path IN ({marks})", *chunk)
        known = {(name, version): found for name, version, found in rows}
        for name, version, found in await anyio.to_thread.run_sync(
            _digest_chunk, chunk, known, abandon_on_cancel=True
        ):
            digests[os.fsdecode(name)] = found
            if version and (name, version) not in known:
                database.write("REPLACE INTO digests VALUES (?, ?, ?)", (name, version, found))
    return digests


def _digest_chunk(
    names: list[bytes], known: dict[tuple[bytes, str], str]
) -> list[tuple[bytes, str, str]]:
    stamped = [(name, stamp(os.fsdecode(name))) for name in names]
    return [(*key, known.get(key) or digest(os.fsdecode(key[0]))) for key in stamped]
