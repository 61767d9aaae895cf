"""Tasks that take one job after another, since starting a task is a tenth of a short run's cost."""

import asyncio
from collections.abc import Awaitable, Callable

from anyio.abc import TaskGroup

Job = Callable[[], Awaitable[None]]


class Crew:
    """Like `group.start_soon`, but a task that is done stays on call for one turn of the loop.

    That is when whoever waited for its job comes with the next.
    """

    def __init__(self, group: TaskGroup) -> None:
        self._group = group
        self._on_call: list[asyncio.Future[Job]] = []

    def start_soon(self, job: Job) -> None:
        if self._on_call:
            self._on_call.pop().set_result(job)
        else:
            self._group.start_soon(self._serve, job)

    async def _serve(self, job: Job) -> None:
        loop = asyncio.get_running_loop()
        while True:
            await job()
            self._on_call.append(call := loop.create_future())
            try:
                await asyncio.sleep(0)
            except asyncio.CancelledError:
                if call.done():  # it is cancelled at its first wait, and can clean up
                    await call.result()()
                raise
            finally:
                if not call.done():
                    self._on_call.remove(call)
            if not call.done():
                return
            job = call.result()
