"""Ordered messages between the daemon and one worker, over a connection of Dask's."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio


class WorkerLink:
    """Dask sees only opaque bytes, so none of its logs can show what they hold."""

    def __init__(self, comm: Any) -> None:
        self._comm = comm
        self._outbox: list[tuple[Any, ...]] = []
        self._filled = anyio.Event()

    def send(self, *message: Any) -> None:
        self._outbox.append(message)
        self._filled.set()

    async def serve(self, take: Callable[..., None]) -> None:
        """Passes each message to `take`, and returns when the connection has ended."""
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_sending)
                with suppress(OSError):
                    while True:
                        for message in pickle.loads((await self._comm.read())["messages"]):
                            take(*message)
                tasks.cancel_scope.cancel()
        finally:
            self._comm.abort()

    async def _keep_sending(self) -> None:
        with suppress(OSError):  # the reader learns of it too
            while True:
                await self._filled.wait()
                messages, self._outbox, self._filled = self._outbox, [], anyio.Event()
                await self._comm.write({"messages": pickle.dumps(messages)})
