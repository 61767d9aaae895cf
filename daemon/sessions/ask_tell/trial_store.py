"""A session's open trials. They are stored, and outlast its attempts and the daemon."""

import time

import msgspec

from paretune.daemon.runner.jobs import Measurement
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.daemon.store.sessions import SessionStore
from paretune.protocol.trials import Trial
from paretune.protocol.wire import ErrorCode, RequestError

_PART = "trials"
# A trial counts as lost after so many times the longest that any took, or else these seconds.
_PATIENCE_FACTOR, _LEAST_PATIENCE, _FIRST_PATIENCE = 3, 1.0, 60.0


class Entry(msgspec.Struct):
    trial: Trial
    config: Config
    case: Case
    limit: float
    offered: float | None = None  # last, in Unix time
    told: Measurement | None = None  # until an attempt has stored it as a run


class _Stored(msgspec.Struct):
    last_number: int = 0
    longest: float | None = None  # seconds from an offer to its tell
    entries: dict[int, Entry] = {}


class TrialStore:
    def __init__(self, sessions: SessionStore, session: int, stored: bytes | None) -> None:
        self._sessions, self._session = sessions, session
        self._stored = msgspec.json.decode(stored, type=_Stored) if stored else _Stored()
        self.entries = self._stored.entries
        self.open = {n: entry for n, entry in self.entries.items() if entry.told is None}
        # Whoever took a trial from an earlier daemon may have died with it.
        self.unoffered = dict(self.open)

    @classmethod
    async def read(cls, sessions: SessionStore, session: int) -> "TrialStore":
        return cls(sessions, session, await sessions.part(session, _PART))

    @property
    def next_number(self) -> int:
        return self._stored.last_number + 1

    def add(self, entry: Entry) -> None:
        number = self._stored.last_number = entry.trial.trial
        self.entries[number] = self.open[number] = self.unoffered[number] = entry

    def offer(self, entry: Entry) -> Trial:
        self.unoffered.pop(entry.trial.trial, None)
        trial = msgspec.structs.replace(entry.trial, again=entry.offered is not None)
        entry.offered = time.time()
        self._save()
        return trial

    def overdue(self) -> Entry | None:
        longest = self._stored.longest
        patience = _FIRST_PATIENCE if longest is None else _PATIENCE_FACTOR * longest
        due = time.time() - max(patience, _LEAST_PATIENCE)
        return next((each for each in self.open.values() if (each.offered or 0) <= due), None)

    def find_open(self, number: int) -> Entry:
        """Its error says why there is none."""
        entry = self.open.get(number)
        if entry and entry.offered is not None:
            return entry
        if entry or not 0 < number < self.next_number:
            cause = f"session {self._session} has offered no trial {number}"
            raise RequestError(ErrorCode.BAD_INPUT, cause)
        cause = f"trial {number} has been told already, and that result stands"
        raise RequestError(ErrorCode.ALREADY_TOLD, cause)

    def close(self, entry: Entry, told: Measurement, seconds: float) -> None:
        entry.told, self._stored.longest = told, max(self._stored.longest or 0.0, seconds)
        del self.open[entry.trial.trial]
        self.unoffered.pop(entry.trial.trial, None)
        self._save()

    def remove(self, entry: Entry) -> None:
        """Store its run with no await in between, so that both are committed together."""
        del self.entries[entry.trial.trial]
        self._save()

    def _save(self) -> None:
        self._sessions.save_part(self._session, _PART, msgspec.json.encode(self._stored))
