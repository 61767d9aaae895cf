"""Heavy work in worker processes. They last as long as there is work, and never outlive the daemon.

anyio's own pool cannot be emptied, and a worker that has fitted a model is larger than the daemon.
"""

import logging
import os
import pickle
import signal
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
from paretune.daemon.runner.helper import proc

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

STALL_SECONDS = 10.0  # without CPU time, after which a worker is given up
_STALL_LOOKS = 10
_ATTEMPTS = 3
_GRACE_SECONDS = 0.25  # for a cancelled job to end in: about what a new worker's imports take
_log = logging.getLogger(__name__)
_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError)


class _ComputePool:
    def __init__(self) -> None:
        self.idle: list[Process] = []
        self.users = 0
        self.turns = anyio.Semaphore(os.cpu_count() or 2)


_pools: RunVar[_ComputePool] = RunVar("workers")


def _pool() -> _ComputePool:
    with suppress(LookupError):
        return _pools.get()
    _pools.set(_ComputePool())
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
    """For a job that only computes. Cancelling kills the worker, unless the job ends soon.

    If the worker dies, or stops using CPU time, another one repeats the job.
    """
    pool, job = _pool(), pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
    async with workers_kept(), pool.turns:
        for _ in range(_ATTEMPTS):
            process = await _take(pool)
            if (reply := await _use(pool, process, job)) is not None:
                return cast(Result, _unpack(reply))
            _log.warning("compute worker %d died or stalled", process.pid)
    raise ChildProcessError(f"{_ATTEMPTS} compute workers in a row died or stalled")


async def run_in_fresh_worker(
    function: Callable[[*Arguments], Result], *args: *Arguments
) -> Result:
    """For a job that changes its process or waits for other programs. The caller sets a deadline.

    It starts at once and is tried once. Its worker then ends, with all that it has started.
    """
    job, process = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL), await _start()
    try:
        reply = await _ask(process, job)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await _end(process)
    if reply is None:
        raise ChildProcessError(f"its process died with status {process.returncode}")
    return cast(Result, _unpack(reply))


async def _take(pool: _ComputePool) -> Process:
    while pool.idle:
        if (process := pool.idle.pop()).returncode is None:
            return process
        await _end(process)
    return await _start()


async def _start() -> Process:
    command = [sys.executable, "-P", compute_worker.__file__, str(os.getpid()), *sys.path]
    with anyio.CancelScope(shield=True):
        # Linux shares CPU among sessions first. In ours, a fit would use up the turns of requests.
        process = await anyio.open_process(
            command, stderr=subprocess.DEVNULL, start_new_session=True
        )
    return process  # noqa: RET504 (to mypy, the scope might swallow an error)


async def _use(pool: _ComputePool, process: Process, job: bytes) -> bytes | None:
    """None if the worker died or stalled. One that has replied is idle again, and others end."""
    reply, asking = None, anyio.CancelScope(shield=True)

    async def ask() -> None:
        nonlocal reply
        with asking:
            reply = await _ask(process, job)
        tasks.cancel_scope.cancel()

    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ask)
            try:
                await _until_stalled(process.pid)
            finally:
                asking.deadline = anyio.current_time() + _GRACE_SECONDS
    finally:
        if reply is None:
            await _end(process)
        else:
            pool.idle.append(process)
    return reply


async def _until_stalled(pid: int) -> None:
    """Looks are counted, not seconds, so a machine that was suspended loses no job."""
    idle_looks, before = 0, None
    while idle_looks < _STALL_LOOKS:
        await anyio.sleep(STALL_SECONDS / _STALL_LOOKS)
        used = proc.cpu_time(pid)
        idle_looks = idle_looks + 1 if used == before else 0
        before = used


async def _ask(process: Process, job: bytes) -> bytes | None:
    """None if the worker died."""
    assert process.stdin and process.stdout
    try:
        await process.stdin.send(compute_worker.framed(job))
        replies = BufferedByteReceiveStream(process.stdout)
        size = int.from_bytes(await replies.receive_exactly(compute_worker.HEADER_BYTES))
        return await replies.receive_exactly(size)
    except _GONE:
        return None


def _unpack(reply: bytes) -> object:
    succeeded, value = pickle.loads(reply)
    if not succeeded:
        raise value
    return value


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    with anyio.CancelScope(shield=True):
        await process.aclose()
