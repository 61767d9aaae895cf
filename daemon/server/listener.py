"""The socket: who is let in, how many at once, and keeping it in its place."""

import os
import resource
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import anyio
import structlog
from anyio.abc import SocketAttribute, SocketListener, SocketStream, TaskGroup, TaskStatus

from paretune.protocol.connection import peer_of
from paretune.protocol.home import Home

log = structlog.get_logger()

MAX_CONNECTIONS = 512
_LOOK_GAP = 3.0
_RETRY_GAP = 0.1


class Listener:
    def __init__(self, home: Home, serve: Callable[[SocketStream], Awaitable[None]]) -> None:
        self._home, self._serve = home, serve
        self._clients: dict[int, list[anyio.CancelScope]] = {}  # by process, oldest first
        self._last_seen = time.monotonic()
        # Runs need descriptors too.
        self._most = min(MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)

    @property
    def idle_seconds(self) -> float:
        return 0.0 if self._clients else time.monotonic() - self._last_seen

    async def keep_open(self, *, task_status: TaskStatus[None]) -> None:
        path, listener = await self._listen()
        task_status.started()
        try:
            async with anyio.create_task_group() as clients:
                while True:
                    async with listener, anyio.create_task_group() as accepting:
                        accepting.start_soon(self._accept, listener, clients)
                        path, listener = await self._listen_again_once_gone(path)
                        accepting.cancel_scope.cancel()
        finally:
            path.unlink(missing_ok=True)

    async def _listen(self) -> tuple[Path, SocketListener]:
        path = self._home.socket
        try:
            return path, await anyio.create_unix_listener(path, mode=0o600)
        except OSError as error:
            raise OSError(f"cannot make the socket {path}: {error.strerror}") from None

    async def _listen_again_once_gone(self, path: Path) -> tuple[Path, SocketListener]:
        """A cleaner of old files in /tmp may take it, and nobody could then reach us."""
        while True:
            await anyio.sleep(_LOOK_GAP)
            with suppress(OSError):
                if not path.exists():
                    return await self._listen()

    async def _accept(self, listener: SocketListener, clients: TaskGroup) -> None:
        while True:
            try:
                clients.start_soon(self._admit, await listener.accept())
            except anyio.BrokenResourceError:  # out of descriptors, for now
                await anyio.sleep(_RETRY_GAP)

    async def _admit(self, stream: SocketStream) -> None:
        async with stream:
            process, user = peer_of(stream.extra(SocketAttribute.raw_socket))
            if user not in (os.geteuid(), 0):  # not every file system keeps a socket's mode
                return
            self._make_room()
            with anyio.CancelScope() as scope:
                self._clients.setdefault(process, []).append(scope)
                try:
                    await self._serve(stream)
                finally:
                    if not scope.cancel_called:
                        self._forget(process, scope)

    def _make_room(self) -> None:
        """At the cost of the process that holds most, so that its leak shuts nobody else out."""
        if sum(map(len, self._clients.values())) >= self._most:
            process = max(self._clients, key=lambda each: len(self._clients[each]))
            log.warning("too many connections; closed one", process=process)
            scope = self._clients[process][0]
            self._forget(process, scope)
            scope.cancel()

    def _forget(self, process: int, scope: anyio.CancelScope) -> None:
        self._last_seen = time.monotonic()
        self._clients[process].remove(scope)
        if not self._clients[process]:
            del self._clients[process]
