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
from paretune.daemon.cluster.files import Digests, read_digests
from paretune.daemon.cluster.link import WorkerLink
from paretune.daemon.runner.jobs import Job, Measurement, RunContext
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.machine import cpu_model, usable_cpus

HANDLER = "paretune"
_HERE = Path(__file__).resolve().parent
# Taken on import, as an upgrade may replace the files. Builds from git share a version number.
_CODE = "".join(digest(str(_HERE.with_name(name)))[:4] for name in ("cluster", "runner", "cache"))
BUILD = f"{version('paretune')} ({_CODE})"

_DIGEST_COST_SHARE = 0.005  # of the time, at most, goes into checking the files again
_MOST_DIGEST_COST_SECONDS = 1.0  # only the first check reads whole files, so it is no guide
_BATCH_JOB_VARIABLES = ("TMPDIR", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


@dataclass
class _ThreadLoan:
    report: Callable[[int], None]
    threads: int = 0
    ended: anyio.Event = field(default_factory=anyio.Event)


_loans: dict[str, _ThreadLoan] = {}


def is_importable() -> bool:
    return True


def install(dask_worker: Any) -> dict[str, Any]:
    """Lets daemons connect. Every version has this function, and answers with its build."""
    dask_worker.handlers[HANDLER] = _serve
    host, cpus = socket.gethostname(), usable_cpus()
    return {"edition": BUILD, "host": host, "cpu": cpu_model(), "cpus": cpus}


async def hold(token: str) -> None:
    """A Dask task that keeps one thread from other work, and the worker from being retired."""
    if loan := _loans.get(token):
        loan.threads += 1
        loan.report(loan.threads)
        await loan.ended.wait()


async def _serve(comm: Any) -> None:
    link = WorkerLink(comm)
    async with anyio.create_task_group() as calls:
        await link.serve(_Agent(link, calls).take)
        calls.cancel_scope.cancel()


class _HostedExecutor:
    """The executor of one backend on this worker, and the files that its runs are known to use."""

    def __init__(self, executor: LocalExecutor, paths: Iterable[str]) -> None:
        self.executor, self.paths = executor, set(paths)
        self.next_digest = 0.0

    async def digest_all(self) -> Digests:
        start = time.monotonic()
        seen = await _read_digests(self.paths)
        cost = min(time.monotonic() - start, _MOST_DIGEST_COST_SECONDS)
        self.next_digest = time.monotonic() + cost / _DIGEST_COST_SHARE
        return seen


class _Agent:
    """Every call gets one answer, which is None if it was cancelled."""

    def __init__(self, link: WorkerLink, calls: TaskGroup) -> None:
        self._link, self._calls = link, calls
        self._scopes: dict[int, anyio.CancelScope] = {}
        self._executors: dict[int, _HostedExecutor] = {}
        self._methods: dict[str, Callable[..., Awaitable[object]]] = {
            "lend_threads": self._lend_threads,
            "host_executor": self._host_executor,
            "digest_all": self._digest_all,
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
        self._link.send("answer", number, answer)

    async def _lend_threads(self, token: str) -> None:
        """Until it is cancelled, tasks with this token hold their threads."""
        loan = _loans[token] = _ThreadLoan(lambda threads: self._link.send("held", token, threads))
        try:
            await anyio.sleep_forever()
        finally:
            del _loans[token]
            loan.ended.set()

    async def _host_executor(self, executor_id: int, context: RunContext, paths: list[str]) -> None:
        """Until it is cancelled, runs can be made with this executor."""
        own = {name: os.environ[name] for name in _BATCH_JOB_VARIABLES if name in os.environ}
        executor = LocalExecutor(replace(context, env=context.env | own))
        self._executors[executor_id] = _HostedExecutor(executor, paths)
        async with executor:
            try:
                await anyio.sleep_forever()
            finally:
                del self._executors[executor_id]

    async def _digest_all(self, executor_id: int) -> Digests | None:
        hosted = self._executors.get(executor_id)
        return await hosted.digest_all() if hosted else None

    async def _run(
        self, executor_id: int, job: Job, cpus: list[int], files: list[str]
    ) -> tuple[Measurement, Digests] | None:
        """Also the digests of the run's own files afterwards, and now and then of all files."""
        if not (hosted := self._executors.get(executor_id)):
            return None
        run = await hosted.executor.execute(job, cpus)
        hosted.paths.update(run.loaded)
        seen = await _read_digests([*files, *run.loaded])
        if time.monotonic() >= hosted.next_digest:
            seen |= await hosted.digest_all()
        return run, seen

    async def _ping(self) -> bool:
        return True


async def _read_digests(paths: Iterable[str]) -> Digests:
    if not (listed := list(paths)):
        return {}
    return await anyio.to_thread.run_sync(read_digests, listed, abandon_on_cancel=True)
