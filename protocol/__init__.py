"""Messages, framing and the Python client. Imports nothing else of Paretune."""

from paretune.protocol.client import Client, current_caller
from paretune.protocol.connection import ConnectionLost, DaemonError, NotRunning, VersionMismatch
from paretune.protocol.home import Home
from paretune.protocol.sessions import Budget, Event, Session, State
from paretune.protocol.wire import ErrorCode, RequestError

__all__ = [
    "Budget",
    "Client",
    "ConnectionLost",
    "DaemonError",
    "ErrorCode",
    "Event",
    "Home",
    "NotRunning",
    "RequestError",
    "Session",
    "State",
    "VersionMismatch",
    "current_caller",
]
