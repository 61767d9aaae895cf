"""One blocking connection to a daemon of any version: requests out, replies and events in."""

import os
import socket
import struct
import time
from collections import deque
from typing import Any, Self, TypeVar

import msgspec

from paretune.protocol import wire
from paretune.protocol.home import Home
from paretune.protocol.methods import CreateSession, GetInfo, Request, ResumeSession
from paretune.protocol.sessions import Event

Result = TypeVar("Result")

REPLY_SECONDS = 60.0  # for what a healthy daemon does at once, even on a crowded machine
_LEAST_TIMEOUT_SECONDS = 1e-3  # zero would make the socket non-blocking
_CHUNK_BYTES = 2**16
_IMPORTING = "PARETUNE_IMPORTING"  # a helper sets it to the function target that it is importing
_CREDENTIALS = struct.Struct("iII")  # process, user and group


class DaemonError(Exception):
    """The daemon cannot be started, reached or understood."""


class NotRunning(DaemonError):
    """Nothing listens on the home's socket."""


class ConnectionLost(DaemonError):
    """The daemon hung up or stopped answering."""


class VersionMismatch(DaemonError):
    """The daemon speaks another version of the protocol, or is too old for a request."""


class Identity(msgspec.Struct):
    """The part of `daemon.info` that every version of the protocol has."""

    protocol: int
    pid: int
    version: str = "unknown"
    dormant: bool = False


def peer_of(connection: socket.socket) -> tuple[int, int]:
    """The process and the user at the other end of a Unix socket."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    process, user, _ = _CREDENTIALS.unpack(credentials)
    return process, user


class Connection:
    """Not for several threads at once: give each its own."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._last_id = 0
        self._unread = bytearray()
        self._events: deque[Event] = deque()
        self.identity = Identity(protocol=0, pid=0)
        path = str(home.socket)
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.settimeout(REPLY_SECONDS)
            self._socket.connect(path)
            if peer_of(self._socket)[1] != os.geteuid():  # it would be sent our environment
                raise PermissionError
            self.identity = _decode(self.exchange(GetInfo(), REPLY_SECONDS), Identity)
        except BaseException as error:
            self.close()
            if isinstance(error, PermissionError):
                remedy = "set PARETUNE_HOME to a folder of your own"
                raise DaemonError(f"{path} belongs to another user; {remedy}") from None
            # A daemon on its way out may still accept a connection, and then hang up.
            if isinstance(error, FileNotFoundError | ConnectionError) or (
                isinstance(error, ConnectionLost) and not isinstance(error.__cause__, TimeoutError)
            ):
                raise NotRunning(f"no daemon is running in {home.folder}") from None
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def call(self, request: Request[Result], timeout: float | None = None) -> Result:
        """The request's result. Raises `RequestError` if the daemon refuses it."""
        answer = self.exchange(request, timeout)
        try:
            result: Result = msgspec.json.decode(answer, type=request.result_type())
        except msgspec.ValidationError as error:
            raise self._mismatch(f"answers in another form ({error})") from None
        return result

    def exchange(self, request: Request[Any], timeout: float | None = None) -> bytes:
        """The request's result as JSON. Events that arrive meanwhile are kept."""
        request_id, deadline = self.send(request), _deadline(timeout)
        try:
            while True:
                message = self._receive(deadline)
                # A request that could not be read is refused without its id.
                if message.error and message.id in (request_id, None):
                    raise self._refusal(message.error)
                if message.id == request_id:
                    return bytes(message.result)
        except TimeoutError as error:
            raise ConnectionLost(f"the daemon gave no answer in {timeout:g} s") from error

    def _refusal(self, failure: wire.ErrorObject) -> Exception:
        """Our requests are typed, so a daemon that does not know a part of one is older."""
        if failure.code == wire.ErrorCode.METHOD_NOT_FOUND or (
            failure.code == wire.ErrorCode.INVALID_PARAMS and "unknown field" in failure.message
        ):
            return self._mismatch(f"is older than this client ({failure.message})")
        return wire.RequestError(failure.code, failure.message)

    def _mismatch(self, how: str) -> VersionMismatch:
        return VersionMismatch(
            f"the running daemon (Paretune {self.identity.version}, process {self.identity.pid}) "
            f"{how}. Run `paretune daemon stop` and try again; its sessions are saved."
        )

    def send(self, request: Request[Any]) -> int:
        """Send a request without awaiting its reply."""
        if isinstance(request, CreateSession | ResumeSession):
            _refuse_while_importing()
        self._last_id += 1
        line = wire.encode_request(self._last_id, request)
        if len(line) > wire.MAX_REQUEST_BYTES:
            message = f"{request.method}: larger than {wire.MAX_REQUEST_BYTES} bytes"
            raise wire.RequestError(wire.ErrorCode.INVALID_PARAMS, message)
        self._socket.settimeout(REPLY_SECONDS)
        try:
            self._socket.sendall(line)
        except OSError as error:
            raise ConnectionLost("the daemon has gone away") from error
        return self._last_id

    def next_event(self, timeout: float | None = None) -> Event | None:
        """The next event of this connection's subscription, or None after `timeout` seconds."""
        deadline = _deadline(timeout)
        try:
            while not self._events:
                self._receive(deadline)
        except TimeoutError:
            return None
        return self._events.popleft()

    def _receive(self, deadline: float | None) -> wire.Incoming:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            self._unread += self._read(deadline)
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        message = _decode(line, wire.Incoming)
        if message.params:
            self._events.append(message.params)
        return message

    def _read(self, deadline: float | None) -> bytes:
        self._socket.settimeout(
            deadline and max(deadline - time.monotonic(), _LEAST_TIMEOUT_SECONDS)
        )
        try:
            chunk = self._socket.recv(_CHUNK_BYTES)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise ConnectionLost("the daemon has gone away")
        return chunk


def _refuse_while_importing() -> None:
    """Each import for a run would start another session, without end."""
    if target := os.environ.get(_IMPORTING):
        raise wire.RequestError(
            wire.ErrorCode.BAD_INPUT,
            f"a session is started while {target} is being imported for a run. Put the code that "
            'starts it under `if __name__ == "__main__":`',
        )


def _deadline(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout


def _decode(text: bytes, kind: type[Result]) -> Result:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise DaemonError(f"cannot read the daemon's answer: {error}") from None
