"""The event log. Followers read it at their own pace, so a slow one costs no memory."""

import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import anyio
import msgspec

from paretune.daemon.store.database import Database, StoreError
from paretune.protocol.sessions import Event

_PAGE = 200


class EventLog:
    def __init__(self, database: Database, cursor: int) -> None:
        self._database, self.cursor = database, cursor
        self._progress: dict[int, Event] = {}  # the latest of each running session
        self._news = anyio.Event()

    @classmethod
    async def open(cls, database: Database) -> "EventLog":
        rows = await database.read("SELECT seq FROM sqlite_sequence WHERE name = 'events'")
        return cls(database, rows[0][0] if rows else 0)

    def publish(self, session: int, kind: Any, **fields: Any) -> None:
        self.cursor += kind != "progress"
        event = Event(cursor=self.cursor, session=session, time=time.time(), kind=kind, **fields)
        if kind == "progress":
            self._progress[session] = event
        else:
            self._progress.pop(session, None)
            row = (self.cursor, session, msgspec.json.encode(event))
            self._database.write("INSERT INTO events VALUES (?, ?, ?)", row)
        self._news.set()
        self._news = anyio.Event()

    def forget(self, session: int, after: int = 0) -> None:
        statement = "DELETE FROM events WHERE session = ? AND cursor > ? AND cursor <= ?"
        self._database.write(statement, (session, after, self.cursor))

    async def follow(self, session: int | None, cursor: int) -> AsyncGenerator[Event, None]:
        """Stored events after `cursor` and the latest progress, for ever."""
        sent: dict[int, Event] = {}
        while True:
            news, newest, progress = self._news, self.cursor, dict(self._progress)
            with suppress(StoreError):  # they are then delivered once they can be stored
                await self._database.flush()
            while cursor < newest and (page := await self._page(session, cursor, newest)):
                for event in page:
                    yield event
                cursor = page[-1].cursor
            for owner, event in progress.items():
                if session in (None, owner) and event is not sent.get(owner):
                    yield msgspec.structs.replace(event, cursor=cursor)
            sent = progress
            await news.wait()

    async def history(self, session: int) -> AsyncGenerator[Event, None]:
        """A session's stored events so far."""
        cursor, newest = 0, self.cursor
        await self._database.flush()
        while page := await self._page(session, cursor, newest):
            for event in page:
                yield event
            cursor = page[-1].cursor

    async def _page(self, session: int | None, after: int, newest: int) -> list[Event]:
        whose = "?1 IS NULL" if session is None else "session = ?1"
        rows = await self._database.read(
            f"SELECT event FROM events WHERE {whose} AND cursor > ?2 AND cursor <= ?3"
            f" ORDER BY cursor LIMIT {_PAGE}",
            *(session, after, newest),
        )
        return [msgspec.json.decode(event, type=Event) for (event,) in rows]
