"""Placing runs on workers that are only figures here."""

from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.cluster.lease import ClusterLease, LeaseContext
from paretune.daemon.cluster.pool import Member
from paretune.daemon.cluster.worker import Worker, WorkerLost
from paretune.daemon.runner.backend import Requirements, RunKeepsFailing, RunLost, RunRequest
from paretune.daemon.runner.scheduler import Scheduler


def worker_with(threads):
    worker = Worker("tcp://127.0.0.1:1", threads, lambda: None)
    worker.held = threads
    return worker


def context_of(session, cores, workers, scheduler):
    pool = SimpleNamespace(
        usable=[Member(each, 0, 0, 0) for each in workers if each.threads >= cores]
    )
    requirements = Requirements(session=session, context=None, cores=cores)
    return LeaseContext(requirements, scheduler, Counter(), pool)


async def occupy(shared, steps=1):
    async with ClusterLease(shared, None, None, None):
        assert all(member.worker.free >= 0 for member in shared.pool.usable)
        for _ in range(steps):
            await anyio.lowlevel.checkpoint()


@given(
    st.lists(st.integers(1, 4), max_size=3),
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5), st.booleans()), max_size=20),
)
def test_every_run_gets_cores_of_its_own_and_gives_them_back(threads, runs):
    async def play():
        scheduler, workers = Scheduler(64), [worker_with(each) for each in (4, *threads)]
        contexts = {cores: context_of(cores, cores, workers, scheduler) for cores in range(1, 5)}
        async with anyio.create_task_group() as kept, anyio.create_task_group() as dropped:
            for cores, steps, keep in runs:
                (kept if keep else dropped).start_soon(occupy, contexts[cores], steps)
            await anyio.lowlevel.checkpoint()
            dropped.cancel_scope.cancel()
        assert not any(each.busy or each.reserved_for for each in workers) and not scheduler.busy
        assert not any(shared.waiting or shared.running for shared in contexts.values())

    anyio.run(play)


@pytest.mark.anyio
async def test_narrow_runs_starve_no_wide_one_and_a_session_without_workers_blocks_nobody():
    scheduler, workers = Scheduler(64), [worker_with(3)]
    narrow, wide, stranded = (context_of(cores, cores, workers, scheduler) for cores in (1, 3, 4))

    async def keep_busy(steps):
        while True:
            await occupy(narrow, steps)

    async with anyio.create_task_group() as others:
        others.start_soon(occupy, stranded)
        for steps in range(5, 11):
            others.start_soon(keep_busy, steps)
        await anyio.sleep(0.01)
        assert workers[0].busy == 3
        await occupy(wide)
        others.cancel_scope.cancel()


@pytest.mark.anyio
async def test_a_run_that_takes_every_worker_down_is_not_repeated_for_ever():
    async def lose_the_worker(execute):
        raise WorkerLost

    shared = context_of(1, 1, [worker_with(1)], Scheduler(1))
    with pytest.raises(RunKeepsFailing, match="lost its worker 8 times"):
        for _ in range(8):
            with suppress(RunLost):
                async with ClusterLease(shared, "a run", None, None) as lease:
                    await lease.perform(RunRequest(lose_the_worker, None, list))
