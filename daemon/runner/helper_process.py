"""The daemon's end of one helper."""

import asyncio
import marshal
import socket
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paretune.daemon.runner.helper.framing import HEADER_BYTES, encode
from paretune.daemon.runner.helper.output import STDERR_TAIL, Capture

_PROGRAM = str(Path(__file__).resolve().parent / "helper" / "start.py")


class HelperGone(Exception):
    """The helper has ended, and so has everything that it started."""


class HelperProcess:
    """Starts a helper under the Python command `python`. Whoever does so must await `close`."""

    def __init__(self, python: Sequence[str], env: Mapping[str, str] | None, folder: str) -> None:
        self.gone = False
        self._loop = asyncio.get_running_loop()
        self.usable = True
        self._incoming, self._outgoing = bytearray(), bytearray()
        self._messages: deque[Any] = deque()
        self._waiters: list[asyncio.Future[None]] = []
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._output = Capture(0, STDERR_TAIL)
            try:
                self._process = subprocess.Popen(
                    [*python, _PROGRAM, str(theirs.fileno())],
                    env=env,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=self._output.writer,
                    stderr=self._output.writer,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # out of reach of the terminal's Ctrl-C
                )
            except BaseException:
                self._socket.close()
                self._output.close()
                raise
        self._output.close_writer()  # descriptors are scarce with hundreds of helpers
        self._loop.add_reader(self._output.reader, self._read_output)
        self._socket.setblocking(False)
        self._loop.add_reader(self._socket, self._read)

    @property
    def code(self) -> int:
        """Once it is gone: its exit code, or 128 plus the signal that ended it."""
        code = self._process.returncode
        return code if code >= 0 else 128 - code

    @property
    def output(self) -> str:
        """The end of what it printed outside runs, such as the traceback of an import."""
        return self._output.text()

    def send(self, message: Any) -> None:
        if self.usable:
            waiting = bool(self._outgoing)
            self._outgoing += encode(message)
            if not waiting and not self._write():
                self._loop.add_writer(self._socket, self._write_rest)

    async def receive(self) -> Any:
        while not self._messages:
            if self.gone:
                raise HelperGone
            await self._change()
        return self._messages.popleft()

    def hang_up(self) -> None:
        """The helper kills whatever it runs, and only then closes its own end."""
        if self.usable:
            self.usable = False
            self._loop.remove_writer(self._socket)
            self._socket.shutdown(socket.SHUT_WR)

    async def close(self) -> None:
        self.hang_up()
        while not self.gone:
            await self._change()

    def _write(self) -> bool:
        try:
            del self._outgoing[: self._socket.send(self._outgoing)]
        except BlockingIOError:
            pass
        except ConnectionError:  # `_read` learns of it too
            self._outgoing.clear()
        return not self._outgoing

    def _write_rest(self) -> None:
        if self._write():
            self._loop.remove_writer(self._socket)

    def _read(self) -> None:
        try:
            data = self._socket.recv(65536)
        except ConnectionError:
            data = b""
        if not data:
            self.hang_up()
            self._loop.remove_reader(self._socket)
            self._socket.close()
            self._collect()
        held = self._incoming
        held += data
        while len(held) >= (end := HEADER_BYTES + int.from_bytes(held[:HEADER_BYTES], "little")):
            self._messages.append(marshal.loads(held[HEADER_BYTES:end]))
            del held[:end]
            self._wake()

    def _read_output(self) -> None:
        if not self._output.read():  # the pipe has no writer left
            self._loop.remove_reader(self._output.reader)

    def _collect(self) -> None:
        if self._process.poll() is None:
            self._loop.call_later(0.001, self._collect)
            return
        self._loop.remove_reader(self._output.reader)
        self._output.read_rest()
        self._output.close()
        self.gone = True
        self._wake()

    def _change(self) -> asyncio.Future[None]:
        self._waiters.append(self._loop.create_future())
        return self._waiters[-1]

    def _wake(self) -> None:
        while self._waiters:
            if not (waiter := self._waiters.pop()).done():
                waiter.set_result(None)
