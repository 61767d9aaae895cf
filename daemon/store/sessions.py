"""Stored sessions."""

import time

import msgspec

from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.store.database import Database
from paretune.daemon.store.runs import Overruled
from paretune.protocol.methods import ParameterFile
from paretune.protocol.sessions import Session, Spent

_KEPT = "kept "  # before the name of a part's copy


class SessionSpec(msgspec.Struct, frozen=True, kw_only=True):
    """What was submitted. `env` may hold secrets, so it is never sent or logged."""

    scenario: Scenario
    python: str
    env: dict[str, str]
    output: ParameterFile | None = None
    untimed: Scenario | None = None  # as it was submitted, if timing the default completed it

    @property
    def solvers(self) -> Solvers:
        return Solvers(self.scenario.target.python or self.python, self.env)

    def __repr__(self) -> str:
        return f"SessionSpec({self.scenario.name!r})"


class Fingerprint(msgspec.Struct, frozen=True):
    """What a session's runs were made with. It can carry on only while that holds."""

    target: int
    cpu: str
    instances: int  # a hash of their files
    warned: bool = False  # the user was told that it no longer holds
    data: list[str] | None = None  # files that may change under it; None if Paretune 0.1 stored it


class KeptResults(msgspec.Struct):
    """A session as it had ended, from before it was set going again."""

    view: Session
    cursor: int  # of the last event then


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._targets: dict[int, int] = {}  # of the sessions that have worked under this daemon

    async def create(self, spec: SessionSpec, key: str | None) -> int:
        """An id, which becomes a session with the first `save_view`."""
        self._database.write("UPDATE sessions SET key = NULL WHERE key = ?", (key,))
        statement = "INSERT INTO sessions (key, plan) VALUES (?, ?)"
        return await self._database.insert(statement, key, msgspec.json.encode(spec))

    async def views(self) -> list[Session]:
        views = []
        for view, spent in await self._database.read(
            "SELECT v.value, s.value FROM session_parts v JOIN session_parts s USING (session)"
            " WHERE v.part = 'view' AND s.part = 'spent' ORDER BY session"
        ):
            session = msgspec.json.decode(view, type=Session)
            session.spent, session.test_spent = msgspec.json.decode(spent, type=tuple[Spent, Spent])
            views.append(session)
        self._database.write(
            "DELETE FROM sessions WHERE id NOT IN (SELECT session FROM session_parts)", ()
        )
        return views

    async def find(self, key: str) -> int | None:
        rows = await self._database.read("SELECT id FROM sessions WHERE key = ?", key)
        return rows[0][0] if rows else None

    async def naming(self, text: str) -> list[int]:
        """The sessions that have this text in what was submitted."""
        await self._database.flush()
        query = "SELECT id FROM sessions WHERE instr(plan, ?)"
        return [session for (session,) in await self._database.read(query, text.encode())]

    async def spec(self, session: int) -> SessionSpec:
        await self._database.flush()
        [(spec,)] = await self._database.read("SELECT plan FROM sessions WHERE id = ?", session)
        return msgspec.json.decode(spec, type=SessionSpec)

    def save_spec(self, session: int, spec: SessionSpec) -> None:
        statement = "UPDATE sessions SET plan = ? WHERE id = ?"
        self._database.write(statement, (msgspec.json.encode(spec), session))

    async def fingerprint(self, session: int) -> Fingerprint | None:
        stored = await self.part(session, "footing")
        return msgspec.json.decode(stored, type=Fingerprint) if stored else None

    async def targets(self) -> set[int]:
        """Those whose runs some session rests on."""
        await self._database.flush()
        rows = await self._database.read("SELECT value FROM session_parts WHERE part = 'footing'")
        return {
            msgspec.json.decode(stored, type=Fingerprint).target for (stored,) in rows if stored
        }

    async def instance_ids(self, session: int) -> list[int]:
        """What its instances were called in the cache when it last ran."""
        return msgspec.json.decode(await self.part(session, "instances") or b"[]", type=list[int])

    async def overruled(self, session: int) -> Overruled:
        return msgspec.json.decode(await self.part(session, "overruled") or b"{}", type=Overruled)

    def save_overruled(self, session: int, overruled: Overruled) -> None:
        self._save("overruled", session, overruled)

    async def checkpoint(self, session: int) -> bytes | None:
        """The strategy's own state."""
        return await self.part(session, "checkpoint") or None

    async def part(self, session: int, part: str) -> bytes | None:
        await self._database.flush()
        rows = await self._database.read(
            "SELECT value FROM session_parts WHERE session = ? AND part = ?", session, part
        )
        return rows[0][0] if rows else None

    async def earlier_parts(self, session: int, part: str, most: int) -> list[bytes]:
        """Of the sessions before this one, the latest first."""
        await self._database.flush()
        rows = await self._database.read(
            "SELECT value FROM session_parts WHERE session < ? AND part = ?"
            " ORDER BY session DESC LIMIT ?",
            *(session, part, most),
        )
        return [value for (value,) in rows]

    def save_view(self, view: Session) -> None:
        self._save("view", view.session, view)
        self.save_spent(view)
        self._note_use(view.session)

    def save_spent(self, view: Session) -> None:
        """Call with no await since adding a run, so that the two are committed together."""
        self._save("spent", view.session, (view.spent, view.test_spent))

    def save_fingerprint(self, session: int, fingerprint: Fingerprint) -> None:
        self._save("footing", session, fingerprint)
        self._targets[session] = fingerprint.target
        self._note_use(session)

    def forget_fingerprint(self, session: int) -> None:
        self.save_part(session, "footing", b"")

    def _note_use(self, session: int) -> None:
        if target := self._targets.get(session):
            statement = "UPDATE targets SET used = ? WHERE id = ?"
            self._database.write(statement, (time.time(), target), replaces=target)

    def save_instance_ids(self, session: int, ids: list[int]) -> None:
        self._save("instances", session, ids)

    def save_checkpoint(self, session: int, checkpoint: bytes) -> None:
        self.save_part(session, "checkpoint", checkpoint)

    def keep(self, session: int, results: KeptResults) -> None:
        """Copies the session's parts as they are, but for its view, spending and fingerprint."""
        self._save("results", session, results)
        self._database.write(
            "REPLACE INTO session_parts SELECT session, ?1 || part, value FROM session_parts"
            " WHERE session = ?2 AND part NOT IN ('view', 'spent', 'footing', 'results')"
            " AND part NOT LIKE ?1 || '%'",
            (_KEPT, session),
        )

    async def kept(self, session: int) -> KeptResults | None:
        stored = await self.part(session, "results")
        return msgspec.json.decode(stored, type=KeptResults) if stored else None

    def restore_parts(self, session: int) -> None:
        self._database.write(
            "REPLACE INTO session_parts SELECT session, substr(part, length(?1) + 1), value"
            " FROM session_parts WHERE session = ?2 AND part LIKE ?1 || '%'",
            (_KEPT, session),
        )

    def remove(self, session: int) -> None:
        self._targets.pop(session, None)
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
