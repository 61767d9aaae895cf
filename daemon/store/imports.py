"""Tables of imported runs, by the file of their scenario. They are no part of the cache."""

import os

from paretune.daemon.store.database import Database


async def imported_tables(database: Database, scenario: str) -> list[bytes]:
    """Each is an encoded `RunTable`. The oldest comes first."""
    query = "SELECT runs FROM imports WHERE scenario = ? ORDER BY id"
    return [runs for (runs,) in await database.read(query, _key(scenario))] if scenario else []


async def imported_digests(database: Database, scenario: str) -> bytes:
    """Those of all its runs, end to end."""
    rows = await database.read("SELECT digests FROM imports WHERE scenario = ?", _key(scenario))
    return b"".join(digests for (digests,) in rows)


async def add_table(database: Database, scenario: str, digests: bytes, runs: bytes) -> int:
    """One row, so that a table is there whole or not at all."""
    statement = "INSERT INTO imports (scenario, digests, runs) VALUES (?, ?, ?)"
    return await database.insert(statement, _key(scenario), digests, runs)


def forget_tables(database: Database, scenario: str, but: int) -> None:
    database.write("DELETE FROM imports WHERE scenario = ? AND id != ?", (_key(scenario), but))


def _key(scenario: str) -> bytes:
    return os.fsencode(os.path.realpath(scenario))
