"""What is known of the cluster: its scheduler, its workers, and what is asked of it."""

from collections.abc import Callable

import structlog

from paretune.daemon.cluster.worker import Worker
from paretune.protocol.cluster import ClusterSettings

log = structlog.get_logger()


class ClusterState:
    def __init__(self, settings: ClusterSettings, changed: Callable[[], None]) -> None:
        self.settings, self._changed = settings, changed
        self.connected, self.trouble = False, ""
        self.workers: dict[str, Worker] = {}
        self.asking = 0  # cores beyond those held

    @property
    def has_unanswered_workers(self) -> bool:
        """Whether some worker has yet to answer for the first time."""
        return any(not (each.ready or each.trouble) for each in self.workers.values())

    def connect(self) -> None:
        if not self.connected:
            log.info("scheduler connected", scheduler=self.settings.scheduler)
            self.connected, self.trouble = True, ""

    def disconnect(self, trouble: str) -> None:
        if trouble != self.trouble:
            log.warning("no scheduler", scheduler=self.settings.scheduler, trouble=trouble)
        self.connected, self.trouble = False, trouble

    def add_worker(self, address: str, threads: int, trouble: str = "") -> Worker:
        worker = self.workers[address] = Worker(address, threads, self._changed)
        worker.trouble = trouble
        return worker

    def remove_worker(self, worker: Worker) -> None:
        log.info("worker left", worker=worker.address)
        if self.workers.get(worker.address) is worker:
            del self.workers[worker.address]
