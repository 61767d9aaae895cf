"""Stored sessions."""

import msgspec

from paretune.daemon.scenario.model import Scenario
from paretune.daemon.store.database import Database
from paretune.protocol.sessions import Session, Spent


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """What was submitted. `env` may hold secrets, so a plan is never sent or logged."""

    scenario: Scenario
    python: str
    env: dict[str, str]

    def __repr__(self) -> str:
        return f"Plan({self.scenario.name!r})"


class Checkpoint(msgspec.Struct, frozen=True):
    target: int  # the cache that holds the runs behind `search`
    search: bytes


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, plan: Plan, key: str | None) -> int:
        """An id, which becomes a session with the first `save_view`."""
        statement = "REPLACE INTO sessions (key, plan) VALUES (?, ?)"
        return await self._database.insert(statement, key, msgspec.json.encode(plan))

    async def views(self) -> list[Session]:
        self._database.write(
            "DELETE FROM sessions WHERE id NOT IN (SELECT session FROM session_parts)", ()
        )
        views = []
        for view, spent in await self._database.read(
            "SELECT v.value, s.value FROM session_parts v JOIN session_parts s USING (session)"
            " WHERE v.part = 'view' AND s.part = 'spent' ORDER BY session"
        ):
            session = msgspec.json.decode(view, type=Session)
            session.spent, session.test_spent = msgspec.json.decode(spent, type=tuple[Spent, Spent])
            views.append(session)
        return views

    async def find(self, key: str) -> int | None:
        rows = await self._database.read("SELECT id FROM sessions WHERE key = ?", key)
        return rows[0][0] if rows else None

    async def plan(self, session: int) -> Plan:
        [(plan,)] = await self._database.read("SELECT plan FROM sessions WHERE id = ?", session)
        return msgspec.json.decode(plan, type=Plan)

    async def checkpoint(self, session: int) -> Checkpoint | None:
        stored = await self.part(session, "checkpoint")
        return msgspec.json.decode(stored, type=Checkpoint) if stored else None

    async def part(self, session: int, part: str) -> bytes | None:
        await self._database.flush()
        rows = await self._database.read(
            "SELECT value FROM session_parts WHERE session = ? AND part = ?", session, part
        )
        return rows[0][0] if rows else None

    def save_view(self, view: Session) -> None:
        self._save("view", view.session, view)
        self.save_spent(view)

    def save_spent(self, view: Session) -> None:
        """Call with no await since adding a run, so that the two are committed together."""
        self._save("spent", view.session, (view.spent, view.test_spent))

    def save_checkpoint(self, session: int, checkpoint: Checkpoint) -> None:
        self._save("checkpoint", session, checkpoint)

    def remove(self, session: int) -> None:
        self._database.write("DELETE FROM sessions WHERE id = ?", (session,))
        self._database.write("DELETE FROM session_parts WHERE session = ?", (session,))

    def _save(self, part: str, session: int, value: object) -> None:
        self.save_part(session, part, msgspec.json.encode(value))

    def save_part(self, session: int, part: str, value: bytes) -> None:
        self._database.write(
            "INSERT INTO session_parts VALUES (?, ?, ?)"
            " ON CONFLICT (session, part) DO UPDATE SET value = excluded.value",
            (session, part, value),
            replaces=(session, part),
        )
