"""What runs inside a Dask worker: the daemon's own runner, for as long as the daemon is there."""

import os
import socket
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from paretune.daemon.cache.digests import digest
from paretune.daemon.cluster.files import Digests, fingerprints
from paretune.daemon.cluster.link import Channel
from paretune.daemon.runner.jobs import Context, Job, Measurement
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.machine import cpu_model, usable_cpus

HANDLER = "paretune"
_HERE = Path(__file__).resolve().parent
# Taken on import, as an upgrade may replace the files. Builds from git share a version number.
_CODE = "".join(digest(str(_HERE.with_name(name)))[:4] for name in ("cluster", "runner", "cache"))
EDITION = f"{version('paretune')} ({_CODE})"

_LOOK_COST_SHARE = 0.005  # of the time, at most
_OF_THE_BATCH_JOB = ("TMPDIR", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


@dataclass
class _ThreadLoan:
    report: Callable[[int], None]
    threads: int = 0
    ended: anyio.Event = field(default_factory=anyio.Event)


_leases: dict[str, _ThreadLoan] = {}


def is_importable() -> bool:
    return True


def install(dask_worker: Any) -> dict[str, Any]:
    """Lets daemons connect. Every version has this function, and answers with its `edition`."""
    dask_worker.handlers[HANDLER] = _serve
    host, cpus = socket.gethostname(), usable_cpus()
    return {"edition": EDITION, "host": host, "cpu": cpu_model(), "cpus": cpus}


async def hold(token: str) -> None:
    """A Dask task that keeps one thread from other work, and the worker from being retired."""
    if lease := _leases.get(token):
        lease.threads += 1
        lease.report(lease.threads)
        await lease.ended.wait()


async def _serve(comm: Any) -> None:
    channel = Channel(comm)
    async with anyio.create_task_group() as calls:
        await channel.serve(_Agent(channel, calls).take)
        calls.cancel_scope.cancel()


class _Guest:
    """One kind of run on this worker, and the files that it is known to use."""

    def __init__(self, executor: LocalExecutor, paths: Iterable[str]) -> None:
        self.executor, self.paths = executor, set(paths)
        self.next_look = 0.0

    async def look(self) -> Digests:
        start = time.monotonic()
        seen = await _fingerprints(self.paths)
        cost = min(time.monotonic() - start, 1.0)  # only the first look reads whole files
        self.next_look = time.monotonic() + cost / _LOOK_COST_SHARE
        return seen


class _Agent:
    """Every call gets one answer, which is None if it was cancelled."""

    def __init__(self, channel: Channel, calls: TaskGroup) -> None:
        self._channel, self._calls = channel, calls
        self._scopes: dict[int, anyio.CancelScope] = {}
        self._guests: dict[int, _Guest] = {}
        self._methods: dict[str, Callable[..., Awaitable[object]]] = {
            "lease": self._lease,
            "host": self._host,
            "look": self._look,
            "run": self._run,
            "ping": self._ping,
        }

    def take(self, number: int, method: str, *arguments: Any) -> None:
        if method != "cancel":
            self._scopes[number] = anyio.CancelScope()
            self._calls.start_soon(self._answer, number, method, arguments)
        elif scope := self._scopes.get(number):
            scope.cancel()

    async def _answer(self, number: int, method: str, arguments: tuple[Any, ...]) -> None:
        answer = None
        with self._scopes[number]:
            answer = await self._methods[method](*arguments)
        del self._scopes[number]
        self._channel.send("answer", number, answer)

    async def _lease(self, token: str) -> None:
        """Until it is cancelled, tasks with this token hold their threads."""
        lease = _leases[token] = _ThreadLoan(
            lambda threads: self._channel.send("held", token, threads)
        )
        try:
            await anyio.sleep_forever()
        finally:
            del _leases[token]
            lease.ended.set()

    async def _host(self, guest: int, context: Context, paths: list[str]) -> None:
        """Until it is cancelled, runs can be made for this guest."""
        own = {name: os.environ[name] for name in _OF_THE_BATCH_JOB if name in os.environ}
        executor = LocalExecutor(replace(context, env=context.env | own))
        self._guests[guest] = _Guest(executor, paths)
        async with executor:
            try:
                await anyio.sleep_forever()
            finally:
                del self._guests[guest]

    async def _look(self, guest: int) -> Digests | None:
        return await self._guests[guest].look() if guest in self._guests else None

    async def _run(
        self, number: int, job: Job, cpus: list[int], files: list[str]
    ) -> tuple[Measurement, Digests] | None:
        """With what the run's own files held afterwards, and now and then all the others."""
        if not (guest := self._guests.get(number)):
            return None
        run = await guest.executor.execute(job, cpus)
        guest.paths.update(run.loaded)
        seen = await _fingerprints([*files, *run.loaded])
        if time.monotonic() >= guest.next_look:
            seen |= await guest.look()
        return run, seen

    async def _ping(self) -> bool:
        return True


async def _fingerprints(paths: Iterable[str]) -> Digests:
    if not (listed := list(paths)):
        return {}
    return await anyio.to_thread.run_sync(fingerprints, listed, abandon_on_cancel=True)
