"""JSON-RPC over the Unix socket. Nothing that one client does can harm another."""

import select
from contextlib import aclosing, suppress
from typing import Any

import anyio
import structlog
from anyio.abc import SocketAttribute, SocketStream, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream
from msgspec import UNSET

from paretune.daemon.errors import first_error
from paretune.daemon.inputs import InputError
from paretune.daemon.server.dispatch import Daemon, is_attaching
from paretune.daemon.store.database import StoreError
from paretune.protocol import methods, wire
from paretune.protocol.sessions import Session
from paretune.protocol.wire import ErrorCode, RequestError

log = structlog.get_logger()

MAX_WAITING = 64  # slow requests and subscriptions of one connection
_SLOW = (
    methods.WaitSession,
    methods.Ask,
    methods.PauseSession,
    methods.CheckScenario,
    methods.ImportRuns,
    methods.Subscribe,
    methods.Recommend,
    methods.Pick,
    methods.Explain,
    methods.ExportSession,
    methods.ReportSession,
)
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError)


async def serve(daemon: Daemon, stream: SocketStream) -> None:
    connection = ClientConnection(daemon, stream)
    daemon.connections += 1
    try:
        await connection.serve()
    except* _GONE:
        pass
    except* Exception:
        log.exception("connection failed")
    finally:
        daemon.connections -= 1
        daemon.registry.pause_abandoned(connection.attached)


class ClientConnection:
    """Quick requests are answered in order. Slow ones wait beside them."""

    def __init__(self, daemon: Daemon, stream: SocketStream) -> None:
        self._daemon, self._stream = daemon, stream
        self._sending = anyio.Lock(fast_acquire=True)
        self._waiting = 0
        self.attached: set[int] = set()  # the sessions that pause when it closes
        self._skipping = False  # the rest of a line that is too long

    async def serve(self) -> None:
        lines = BufferedByteReceiveStream(self._stream)
        async with anyio.create_task_group() as slow:
            try:
                while True:
                    await self._take(await self._next_line(lines), slow)
            except anyio.IncompleteRead:
                await self._take(b"" if self._skipping else lines.buffer, slow)
                # `echo ... | socat` closes only its writing half, and still wants the replies.
                while self._waiting and not self._has_hung_up():
                    await anyio.sleep(0.2)
            slow.cancel_scope.cancel()

    async def _next_line(self, lines: BufferedByteReceiveStream) -> bytes:
        """Reads on past a line that is too long: its sender may not read before it has sent all."""
        try:
            line, ended = await lines.receive_until(b"\n", wire.MAX_REQUEST_BYTES), True
        except anyio.DelimiterNotFound:  # the buffer may hold the line's end beyond the limit
            line, ended = await lines.receive(wire.MAX_REQUEST_BYTES), False
        if self._skipping:
            line = b""
        elif len(line) >= wire.MAX_REQUEST_BYTES:
            line, cause = b"", f"a request is at most {wire.MAX_REQUEST_BYTES} bytes"
            await self._refuse(None, RequestError(ErrorCode.INVALID_REQUEST, cause))
        self._skipping = not ended
        return line

    def _has_hung_up(self) -> bool:
        poll = select.poll()
        poll.register(self._stream.extra(SocketAttribute.raw_socket), select.POLLHUP)
        return bool(poll.poll(0))

    async def _take(self, line: bytes, slow: TaskGroup) -> None:
        await anyio.lowlevel.checkpoint()  # a flood of buffered lines must not starve sessions
        if not line.strip():
            return
        call = None
        try:
            call = wire.decode_call(line)
            request = call.request()
            if not isinstance(request, _SLOW):
                await self._answer(call, request)
            elif self._waiting < MAX_WAITING:
                self._waiting += 1
                slow.start_soon(self._answer_slowly, call, request)
            else:
                cause = f"at most {MAX_WAITING} requests may wait on one connection"
                raise RequestError(ErrorCode.INVALID_REQUEST, cause)
        except RequestError as error:
            await self._refuse(call, error)

    async def _answer_slowly(self, call: wire.Call, request: methods.Request[Any]) -> None:
        try:
            if isinstance(request, methods.Subscribe):
                await self._push_events(call, request)
            else:
                await self._answer(call, request)
        except RequestError as error:
            await self._refuse(call, error)
        finally:
            self._waiting -= 1

    async def _answer(self, call: wire.Call, request: methods.Request[Any]) -> None:
        try:
            result = await self._daemon.handle(request)
        except Exception as error:
            raise _refusal(first_error(error), call) from None
        if is_attaching(request) and isinstance(result, Session):
            self.attached.add(result.session)
        try:
            await self._reply(call, result)
        finally:
            if isinstance(request, methods.StopDaemon):
                self._daemon.stopping.set()

    async def _push_events(self, call: wire.Call, request: methods.Subscribe) -> None:
        events = self._daemon.services.events
        if request.session is not None:
            self._daemon.registry.find(request.session)
        cursor = events.cursor if request.cursor is None else min(request.cursor, events.cursor)
        await self._reply(call, methods.Subscription(cursor))
        async with aclosing(events.follow(request.session, cursor)) as feed:
            async for event in feed:
                await self._send(wire.encode_event(event))

    async def _reply(self, call: wire.Call, result: object) -> None:
        if call.id is not UNSET:
            line = wire.encode_result(call.id, result)
            with suppress(StoreError):  # looking must still work on a full disk
                await self._daemon.services.database.flush()  # what is reported survives a crash
            await self._send(line)

    async def _refuse(self, call: wire.Call | None, error: RequestError) -> None:
        request_id = call.id if call else None
        if request_id is not UNSET:
            await self._send(wire.encode_error(request_id, error))

    async def _send(self, line: bytes) -> None:
        async with self._sending:
            await self._stream.send(line)


def _refusal(error: BaseException, call: wire.Call) -> RequestError:
    match error:
        case RequestError():
            return error
        case InputError():
            return RequestError(ErrorCode.BAD_INPUT, str(error))
        case StoreError():
            return RequestError(ErrorCode.INTERNAL_ERROR, str(error))
    log.exception("request failed", method=call.method)
    return RequestError(ErrorCode.INTERNAL_ERROR, f"{error!r}; see daemon.log")
