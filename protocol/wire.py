"""JSON-RPC 2.0 as lines of bytes, with no I/O."""

from enum import IntEnum
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from paretune.protocol.methods import METHODS, Request
from paretune.protocol.sessions import Event

MAX_REQUEST_BYTES = 2**20
_MOST_QUOTED_CHARACTERS = 80
RequestId = int | float | str | None


class ErrorCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    BAD_INPUT = 1
    NO_SUCH_SESSION = 2
    WRONG_STATE = 3
    ALREADY_TOLD = 4


class RequestError(Exception):
    """The daemon refused a request or could not carry it out."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Call(Struct, kw_only=True):
    """A request whose parameters are not read yet. Without an `id` it gets no reply."""

    jsonrpc: Literal["2.0"]
    id: RequestId | UnsetType = UNSET
    method: str
    params: Raw = Raw(b"{}")

    def request(self) -> Request[Any]:
        if self.method not in METHODS:
            raise RequestError(
                ErrorCode.METHOD_NOT_FOUND, f"no method {self.method[:_MOST_QUOTED_CHARACTERS]!r}"
            )
        params = b"{}" if bytes(self.params) in (b"[]", b"null") else self.params
        try:
            request: Request[Any] = msgspec.json.decode(params, type=METHODS[self.method])
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise RequestError(ErrorCode.INVALID_PARAMS, f"{self.method}: {error}") from None
        return request


class ErrorObject(Struct):
    code: int
    message: str


class Incoming(Struct):
    """What a client reads: a reply, or an event in `params`."""

    id: RequestId = None
    result: Raw = Raw(b"null")
    error: ErrorObject | None = None
    params: Event | None = None


def decode_call(line: bytes) -> Call:
    try:
        return msgspec.json.decode(line, type=Call)
    except msgspec.ValidationError as error:
        raise RequestError(ErrorCode.INVALID_REQUEST, str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RequestError(ErrorCode.PARSE_ERROR, str(error)) from None


def decode_incoming(line: bytes) -> Incoming:
    return msgspec.json.decode(line, type=Incoming)


def encode_request(request_id: int, request: Request[Any]) -> bytes:
    return _line(id=request_id, method=request.method, params=request)


def encode_result(request_id: RequestId, result: object) -> bytes:
    return _line(id=request_id, result=result)


def encode_error(request_id: RequestId, error: RequestError) -> bytes:
    message = str(error).encode(errors="backslashreplace").decode()  # a file's name may be no text
    return _line(id=request_id, error=ErrorObject(error.code, message))


def encode_event(event: Event) -> bytes:
    return _line(method="event", params=event)


def _line(**members: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", **members}) + b"\n"
