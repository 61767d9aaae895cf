import asyncio

import anyio
import pytest

from paretune.daemon.evaluation.crew import Crew

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("cancel_before", [None, 0, 1, 2])
async def test_every_job_starts_and_cleans_up_in_one_task(cancel_before):
    tasks, ended = set(), asyncio.Queue()

    async def job():
        try:
            tasks.add(asyncio.current_task())
            await anyio.sleep(0.001)
        finally:
            ended.put_nowait(None)

    async with anyio.create_task_group() as group:
        crew = Crew(group)
        for number in range(3):
            if number == cancel_before:
                group.cancel_scope.cancel()
            crew.start_soon(job)
            with anyio.fail_after(30, shield=True):
                await ended.get()
    assert tasks
    assert len(tasks) == 1 or cancel_before is not None
