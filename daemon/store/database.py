"""The one SQLite connection, with writes committed in small batches."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiosqlite
import anyio

from paretune.daemon.store.inspection import objection_to
from paretune.daemon.store.schema import APPLICATION_ID, MIGRATIONS

Row = Sequence[Any]
Batch = dict[str, dict[Hashable, Row]]  # by statement
_COMMIT_GAP = 0.05  # seconds; a write after a longer lull is committed at once
_RETRY_GAP = 1.0
_INCREMENTAL = 2


class StoreError(Exception):
    """The database cannot be opened or written."""


class Database:
    """Writes made with no await between them are committed together or not at all.

    Within a batch, statements run in the order of their first use.
    """

    def __init__(self, connection: aiosqlite.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        self._batches: list[Batch] = []
        self._open_batch: Batch = {}
        self._written = anyio.Event()
        self._writing = anyio.Lock(fast_acquire=True)

    def write(self, statement: str, row: Row, *, replaces: Hashable = None) -> None:
        """Queue a write. It supersedes a queued one with the same statement and `replaces`."""
        rows = self._open_batch.setdefault(statement, {})
        rows[len(rows) if replaces is None else (replaces,)] = row
        self._written.set()

    async def read(self, query: str, *parameters: object) -> list[Row]:
        return list(await self._connection.execute_fetchall(query, parameters))

    async def insert(self, statement: str, *parameters: object) -> int:
        """Commit one new row now, after all that is queued, and return its id."""
        await self.flush()
        with anyio.CancelScope(shield=True):
            async with self._writing, self._committing():
                row = await self._connection.execute_insert(statement, parameters)
        assert row
        return int(row[0])

    async def maintain(self, script: str) -> None:
        """Run a script now, after all that is queued. Unlike a write, it is dropped if it fails."""
        await self.flush()
        with anyio.CancelScope(shield=True):
            async with self._writing, self._committing():
                await self._connection.executescript(script)

    async def flush(self) -> None:
        """Return once every earlier write is committed. After a StoreError they stay queued."""
        if self._open_batch:
            self._batches.append(self._open_batch)
            self._open_batch = {}
        if not self._batches:
            return
        with anyio.CancelScope(shield=True):
            async with self._writing:
                if count := len(self._batches):  # else the flush before has taken ours along
                    async with self._committing():
                        await self._execute(self._batches[:count])
                    del self._batches[:count]

    async def _execute(self, batches: list[Batch]) -> None:
        """In order, but handed over together: on busy cores, each turn of a thread is a wait."""
        statements = (
            self._connection.executemany(statement, rows.values())
            for batch in batches
            for statement, rows in batch.items()
        )
        for outcome in await asyncio.gather(*statements, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    async def keep_flushed(self, on_failure: Callable[[StoreError], None]) -> None:
        while True:
            await self._written.wait()
            self._written = anyio.Event()
            try:
                await self.flush()
            except StoreError as error:
                on_failure(error)
                self._written.set()
                await anyio.sleep(_RETRY_GAP)
            await anyio.sleep(_COMMIT_GAP)

    @asynccontextmanager
    async def _committing(self) -> AsyncIterator[None]:
        try:
            yield
            await self._connection.commit()
        except sqlite3.Error as error:
            await self._connection.rollback()
            remedy = "Make room, then resume or try again."
            raise StoreError(f"cannot write {self._path}: {error}. {remedy}") from error


@asynccontextmanager
async def open_database(path: Path) -> AsyncIterator[Database]:
    os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))  # it holds environments
    if objection := await anyio.to_thread.run_sync(objection_to, path):
        raise StoreError(f"{path} {objection}. It was left as it is.")
    connection = await aiosqlite.connect(path)
    try:
        try:
            await _prepare(connection)
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot open {path}: {error}. It was left as it is.") from error
        database = Database(connection, path)
        try:
            yield database
        finally:
            await database.flush()
    finally:
        with anyio.CancelScope(shield=True):
            await connection.close()


async def _prepare(connection: aiosqlite.Connection) -> None:
    # Exclusive before the first read: WAL then uses no shared memory, which NFS lacks.
    await connection.execute_fetchall("PRAGMA locking_mode = EXCLUSIVE")
    [(version,)] = await connection.execute_fetchall("PRAGMA user_version")
    [(vacuum,)] = await connection.execute_fetchall("PRAGMA auto_vacuum")
    await connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
    )
    if vacuum != _INCREMENTAL:  # so that pruning can return room a little at a time
        await connection.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
        )
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        await connection.executescript(
            f"BEGIN; {script}; PRAGMA application_id = {APPLICATION_ID};"
            f" PRAGMA user_version = {number}; COMMIT;"
        )
