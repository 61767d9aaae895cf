"""The daemon's end of one worker: calls to its agent, and who has its cores."""

import time
from collections.abc import Callable
from itertools import count
from typing import Any

import anyio

from paretune.daemon.cluster.link import WorkerLink

_CANCEL_SECONDS = 10.0  # that a cancelled call waits to hear that its run is dead


class WorkerLost(Exception):
    """The connection has ended, and with it the worker's runs."""


class _Answer:
    def __init__(self) -> None:
        self.arrived = anyio.Event()
        self.value: Any = None


class Worker:
    """It lasts as long as one connection. `changed` is called when it gains or loses cores."""

    def __init__(self, address: str, threads: int, changed: Callable[[], None]) -> None:
        self.address, self.threads, self._changed = address, threads, changed
        self.host = self.cpu = self.trouble = ""
        self.cpus: list[int] = []
        self.ready = False
        self.held = self.busy = 0  # threads that Dask has given us, and those of them in use
        self.reserved_for: object | None = None  # a run that waits for several cores at once
        self.wanted, self.last_wanted = anyio.Event(), 0.0
        self.loan_token = ""  # names the Dask tasks that hold its threads for us
        self._numbers = count()
        self._answers: dict[int, _Answer] = {}

    @property
    def free(self) -> int:
        return self.held - self.busy

    def want(self) -> None:
        """Take its threads from Dask, or keep them for a while longer."""
        self.last_wanted = time.monotonic()
        self.wanted.set()

    async def serve(self, link: WorkerLink) -> None:
        """Until the connection ends."""
        self._link, self.ready, self.trouble = link, True, ""
        try:
            self._changed()
            await link.serve(self._take)
        finally:
            self.ready, self.held = False, 0
            for answer in self._answers.values():
                answer.arrived.set()
            self._changed()

    def begin(self, method: str, *arguments: object) -> int:
        """A call that lasts until it is cancelled."""
        number = next(self._numbers)
        self._link.send(number, method, *arguments)
        return number

    def cancel(self, number: int) -> None:
        self._link.send(number, "cancel")

    async def call(self, method: str, *arguments: object) -> Any:
        if not self.ready:
            raise WorkerLost
        number = self.begin(method, *arguments)
        answer = self._answers[number] = _Answer()
        try:
            await answer.arrived.wait()
        except BaseException:
            self.cancel(number)
            with anyio.move_on_after(_CANCEL_SECONDS, shield=True):
                await answer.arrived.wait()
            raise
        finally:
            del self._answers[number]
        if answer.value is None and not self.ready:
            raise WorkerLost
        return answer.value

    def _take(self, kind: str, about: Any, value: Any) -> None:
        if kind == "held" and about == self.loan_token:
            self.held = value
            self._changed()
        elif kind == "answer" and (answer := self._answers.get(about)):
            answer.value = value
            answer.arrived.set()
