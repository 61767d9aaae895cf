import os

import anyio
import psutil
import pytest

from paretune.daemon.runner.compute_pool import run_in_worker, workers_kept

pytestmark = pytest.mark.anyio


async def test_a_worker_serves_many_jobs_and_ends_with_the_work():
    async with workers_kept():
        worker = await run_in_worker(os.getpid)
        assert await run_in_worker(os.write, 1, b"stray output") == 12
        with pytest.raises(ValueError, match="invalid literal"):
            await run_in_worker(int, "x")
        assert await run_in_worker(bytes.upper, b"a" * 10**6) == b"A" * 10**6
        assert await run_in_worker(os.getpid) == worker != os.getpid()
    assert not psutil.pid_exists(worker)


async def test_a_cancelled_or_crashed_worker_is_replaced():
    async with workers_kept():
        worker = await run_in_worker(os.getpid)
        with anyio.move_on_after(0.05):
            await run_in_worker(os.read, 0, 1)
        with pytest.raises(ChildProcessError):
            await run_in_worker(os._exit, 1)
        assert await run_in_worker(os.getpid) != worker
    assert not psutil.pid_exists(worker)
