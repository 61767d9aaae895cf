"""What all sessions of a daemon share."""

from dataclasses import dataclass

from paretune.daemon.runner.scheduler import Scheduler
from paretune.daemon.store.cache import RunCache
from paretune.daemon.store.database import Database
from paretune.daemon.store.events import EventLog
from paretune.daemon.store.sessions import SessionStore


@dataclass(frozen=True)
class Shared:
    database: Database
    sessions: SessionStore
    events: EventLog
    cache: RunCache
    scheduler: Scheduler

    @classmethod
    async def open(cls, database: Database, cores: int) -> "Shared":
        events = await EventLog.open(database)
        return cls(database, SessionStore(database), events, RunCache(database), Scheduler(cores))
