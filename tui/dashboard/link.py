"""All talk with the daemon. It blocks, so it happens in threads, which only post messages."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from textual.message import Message
from textual.message_pump import MessagePump

from paretune.protocol import Client, DaemonError, Home, RequestError, Session
from paretune.protocol.activity import Activity
from paretune.protocol.methods import GetActivity, GetSession, ListSessions, Request
from paretune.protocol.sessions import SessionSummary
from paretune.tui.dashboard.trajectory import BestSoFar, TrajectoryReader

_ERRORS = (DaemonError, RequestError, OSError, UnicodeError)
_ANSWER_SECONDS = 30.0


@dataclass(frozen=True)
class DaemonSnapshot:
    """The daemon at one moment. `session` and `trajectory` are those of the one being followed."""

    activity: Activity
    sessions: dict[int, SessionSummary]
    session: Session | None = None
    trajectory: list[BestSoFar] = field(default_factory=list)


@dataclass
class Polled(Message, bubble=False):
    snapshot: DaemonSnapshot


@dataclass
class Disconnected(Message, bubble=False):
    cause: str


@dataclass
class Answered(Message, bubble=False):
    request: Request[Any]
    result: Any


@dataclass
class Refused(Message, bubble=False):
    request: Request[Any]
    cause: str


class DaemonLink:
    def __init__(self, home: Home, interval: float = 1.0) -> None:
        self._home, self._interval = home, interval
        self._followed: int | None = None
        self._poll_now, self._closed = threading.Event(), False

    def open(self, listener: MessagePump) -> None:
        """From now on the listener gets `Polled` on each change, or `Disconnected`."""
        _in_background(lambda: self._keep_polling(listener))

    def close(self) -> None:
        self._closed = True
        self._poll_now.set()

    def follow(self, session: int | None) -> None:
        self._followed = session
        self._poll_now.set()

    def ask(self, asker: MessagePump, request: Request[Any]) -> None:
        """The asker gets `Answered` or `Refused`."""

        def call() -> None:
            try:
                with Client.connect(self._home, "never") as client:
                    self._post(asker, Answered(request, client.call(request)))
            except _ERRORS as error:
                self._post(asker, Refused(request, str(error)))
            self._poll_now.set()

        _in_background(call)

    def wake(self, listener: MessagePump, request: Request[Any]) -> None:
        """Like `ask`, but start a daemon if there is none."""

        def start() -> None:
            try:
                Client.connect(self._home).close()
                self.ask(listener, request)
            except _ERRORS as error:
                self._post(listener, Refused(request, str(error)))

        _in_background(start)

    def _keep_polling(self, listener: MessagePump) -> None:
        # Only at first: a daemon that was stopped on purpose is to stay stopped.
        start: Literal["dormant", "never"] = "dormant"
        while not self._closed:
            try:
                with (
                    Client.connect(self._home, start) as client,
                    TrajectoryReader(self._home) as trajectory,
                ):
                    self._poll(client, trajectory, listener)
            except _ERRORS as error:
                self._post(listener, Disconnected(str(error)))
                self._sleep()
            start = "never"

    def _poll(self, client: Client, trajectory: TrajectoryReader, listener: MessagePump) -> None:
        last = None
        while not self._closed:
            followed, session, points = self._followed, None, []
            activity = client.call(GetActivity(), _ANSWER_SECONDS)
            sessions = {s.session: s for s in client.call(ListSessions(), _ANSWER_SECONDS).sessions}
            if followed in sessions:
                with suppress(RequestError):  # it was removed just now
                    session = client.call(GetSession(followed), _ANSWER_SECONDS)
                    points = trajectory.of(followed)
            else:
                trajectory.close()
            if last != (last := DaemonSnapshot(activity, sessions, session, points)):
                self._post(listener, Polled(last))
            self._sleep()

    def _sleep(self) -> None:
        self._poll_now.wait(self._interval)
        self._poll_now.clear()

    def _post(self, receiver: MessagePump, message: Message) -> None:
        with suppress(RuntimeError):  # the app has ended meanwhile
            receiver.post_message(message)


def _in_background(work: Callable[[], None]) -> None:
    # Not Textual's pool, which quitting waits for: a pause is answered when its runs have ended.
    threading.Thread(target=work, daemon=True).start()
