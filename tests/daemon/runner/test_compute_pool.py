import os
import signal
import subprocess

import anyio
import psutil
import pytest

from paretune.daemon.runner import compute_pool
from paretune.daemon.runner.compute_pool import run_in_fresh_worker, run_in_worker, workers_kept
from tests.daemon.sessions.test_lifecycle import all_gone
from tests.daemons import wait_until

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


async def test_a_worker_is_kept_if_its_cancelled_job_ends_soon(monkeypatch):
    monkeypatch.setattr(compute_pool, "_GRACE_SECONDS", 30)
    async with workers_kept():
        worker = await run_in_worker(os.getpid)
        with anyio.move_on_after(0.02) as scope:
            await run_in_worker(eval, "__import__('time').sleep(0.1)", {})
        assert scope.cancelled_caught and await run_in_worker(os.getpid) == worker


async def test_a_cancelled_or_crashed_worker_is_replaced():
    async with workers_kept():
        worker = await run_in_worker(os.getpid)
        with anyio.move_on_after(0.05):
            await run_in_worker(os.read, 0, 1)
        with pytest.raises(ChildProcessError):
            await run_in_worker(os._exit, 1)
        assert await run_in_worker(os.getpid) != worker
    assert not psutil.pid_exists(worker)


@pytest.mark.parametrize("mishap", [signal.SIGSTOP, signal.SIGKILL])
async def test_the_job_of_a_frozen_or_killed_worker_is_repeated(mishap, monkeypatch):
    monkeypatch.setattr(compute_pool, "STALL_SECONDS", 1.0)
    async with workers_kept():
        worker = await run_in_worker(os.getpid)
        job = f"(os := __import__('os')).getpid() == {worker} and os.kill({worker}, {mishap:d})"
        assert await run_in_worker(eval, job, {}) is False
        assert not psutil.pid_exists(worker)


async def test_a_long_job_is_left_to_work(monkeypatch):
    monkeypatch.setattr(compute_pool, "STALL_SECONDS", 0.5)
    job = "import time\nend = time.monotonic() + 0.8\nwhile time.monotonic() < end: pass"
    async with workers_kept():
        worker = await run_in_worker(os.getpid)
        await run_in_worker(exec, job, {})
        assert await run_in_worker(os.getpid) == worker


async def test_a_fresh_worker_takes_its_programs_with_it_when_cancelled(tmp_path):
    noted = tmp_path / "pid"
    script = "echo $$ > $0.new; mv $0.new $0; exec sleep 600"
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run_in_fresh_worker, subprocess.call, ["sh", "-c", script, noted])
        await anyio.to_thread.run_sync(wait_until, noted.exists)
        program = psutil.Process(int(noted.read_text()))
        tasks.cancel_scope.cancel()
    wait_until(lambda: all_gone([program]))
