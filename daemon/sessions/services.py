"""What all sessions of a daemon share."""

from dataclasses import dataclass

from paretune.daemon.cache.run_cache import RunCache
from paretune.daemon.cluster.cluster import Cluster
from paretune.daemon.runner.scheduler import Scheduler
from paretune.daemon.store.database import Database
from paretune.daemon.store.events import EventLog
from paretune.daemon.store.sessions import SessionStore

_CORES_BESIDE_CLUSTER = 2  # for trials and recommendations, on what may be a login node


@dataclass(frozen=True)
class Services:
    database: Database
    sessions: SessionStore
    events: EventLog
    cache: RunCache
    scheduler: Scheduler  # of this machine's cores
    cluster: Cluster | None = None  # if there is one, it makes all the sessions' runs

    @classmethod
    async def open(
        cls, database: Database, cores: int, cluster: Cluster | None = None
    ) -> "Services":
        events = await EventLog.open(database)
        scheduler = Scheduler(min(cores, _CORES_BESIDE_CLUSTER) if cluster else cores)
        return cls(database, SessionStore(database), events, RunCache(database), scheduler, cluster)
