"""Tables of imported runs, by the file of their scenario. They are no part of the cache."""

import os

from paretune.daemon.store.database import Database
from paretune.daemon.store.sessions import SessionStore


async def imported_tables(database: Database, scenario: str, session: int = 0) -> list[bytes]:
    """Each is an encoded `RunTable`: the scenario's, oldest first, and then the session's own."""
    await database.flush()
    query = "SELECT runs FROM imports WHERE scenario = ? ORDER BY id"
    rows = await database.read(query, _key(scenario)) if scenario else []
    own = "SELECT value FROM session_parts WHERE session = ? AND part = 'imported'"
    return [runs for (runs,) in rows + await database.read(own, session)]


def save_session_table(sessions: SessionStore, session: int, runs: bytes) -> None:
    sessions.save_part(session, "imported", runs)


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
