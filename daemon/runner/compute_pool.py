"""Heavy work in worker processes. They last as long as there is work, and never outlive the daemon.

anyio's own pool cannot be emptied, and a worker that has fitted a model is larger than the daemon.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar, TypeVarTuple, cast

import anyio
from anyio.abc import Process
from anyio.lowlevel import RunVar
from anyio.streams.buffered import BufferedByteReceiveStream

from paretune.daemon.runner import compute_worker

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError)


class _Pool:
    def __init__(self) -> None:
        self.idle: list[Process] = []
        self.users = 0
        self.turns = anyio.Semaphore(os.cpu_count() or 2)


_pools: RunVar[_Pool] = RunVar("workers")


def _pool() -> _Pool:
    with suppress(LookupError):
        return _pools.get()
    _pools.set(_Pool())
    return _pools.get()


@asynccontextmanager
async def workers_kept() -> AsyncIterator[None]:
    """Within this block, a worker that is done waits for the next job with its imports made."""
    pool = _pool()
    pool.users += 1
    try:
        yield
    finally:
        pool.users -= 1
        while pool.idle and not pool.users:
            await _end(pool.idle.pop())


async def run_in_worker(function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
    """Cancelling kills the worker."""
    pool, job = _pool(), pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
    async with workers_kept(), pool.turns:
        process = await _take(pool)
        try:
            reply = await _ask(process, job)
        except BaseException as error:
            await _end(process)
            if isinstance(error, _GONE):
                raise ChildProcessError("a worker process was killed, or has crashed") from None
            raise
        pool.idle.append(process)
    succeeded, value = pickle.loads(reply)
    if not succeeded:
        raise value
    return cast(Result, value)


async def _take(pool: _Pool) -> Process:
    while pool.idle:
        if (process := pool.idle.pop()).returncode is None:
            return process
        await _end(process)
    command = [sys.executable, "-P", compute_worker.__file__, str(os.getpid()), *sys.path]
    with anyio.CancelScope(shield=True):
        # Linux shares CPU among sessions first. In ours, a fit would use up the turns of requests.
        process = await anyio.open_process(
            command, stderr=subprocess.DEVNULL, start_new_session=True
        )
    return process  # noqa: RET504 (to mypy, the scope might swallow an error)


async def _ask(process: Process, job: bytes) -> bytes:
    assert process.stdin and process.stdout
    await process.stdin.send(compute_worker.framed(job))
    replies = BufferedByteReceiveStream(process.stdout)
    size = int.from_bytes(await replies.receive_exactly(compute_worker.HEADER_BYTES))
    return await replies.receive_exactly(size)


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    with anyio.CancelScope(shield=True):
        await process.aclose()
