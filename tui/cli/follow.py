"""Following a session's events until it ends, the user interrupts, or the daemon is lost."""

import os
import signal
import sys
import time
from contextlib import ExitStack
from types import FrameType
from typing import Self

import msgspec

from paretune.protocol import Client, ConnectionLost, Event, NotRunning, Session, State
from paretune.protocol.connection import REPLY_SECONDS
from paretune.protocol.methods import GetSession, PauseSession, Subscribe
from paretune.tui.cli.output import SIGNAL_STATUS, CommandError
from paretune.tui.cli.progress import ProgressLines

_SIGNAL_POLL_SECONDS = 0.1  # how soon a signal is acted on
_PAUSE, _KILL, _LEAVE = 1, 2, 3


class Interrupts:
    """Counts Ctrl-Cs in place of raising, so that none cuts a message in half.

    The first asks for a pause, the second to kill runs in flight, the third to leave; without
    `pause` the first leaves. SIGTERM, if it is caught, is as urgent as the second.
    """

    def __init__(self, *, pause: bool = True, on_sigterm: bool = False) -> None:
        self.urgency = 0
        self.terminated = False
        self._first = _PAUSE if pause else _LEAVE
        self._signals = [signal.SIGINT, *([signal.SIGTERM] if on_sigterm else [])]

    def __enter__(self) -> Self:
        self._before = {number: signal.signal(number, self._note) for number in self._signals}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    @property
    def status(self) -> int:
        """The exit status of a command that was cut short."""
        if self.terminated:
            return SIGNAL_STATUS + signal.SIGTERM
        return SIGNAL_STATUS + signal.SIGINT if self.urgency else 0

    def _note(self, number: int, _: FrameType | None) -> None:
        if number == signal.SIGTERM:
            self.terminated, self.urgency = True, max(self.urgency, _KILL)
        elif self.urgency >= _LEAVE:
            raise KeyboardInterrupt  # a request is holding us up
        else:
            self.urgency = max(self.urgency + 1, self._first)


def follow(client: Client, session: Session, interrupts: Interrupts, again: str = "") -> Session:
    """The session once it is no longer active, or as last seen if the user leaves.

    `again` says how to carry on after losing the daemon, if `wait` is not the way.
    """
    if not session.state.is_active:
        return session
    with _open_progress(session) as progress, ExitStack() as connections:
        follower = _Follower(client, session, progress, connections)
        try:
            follower.run(interrupts)
        except (ConnectionLost, NotRunning) as error:
            # A batch system sends its SIGTERM to the daemon too, which then saves and exits.
            if not interrupts.terminated:
                number = session.session
                message = (
                    f"{error} (its log is {client.home.log}). Session {number} keeps its recorded "
                    f"runs.\nCarry on with: {again or f'paretune wait {number}'}"
                )
                raise CommandError("daemon", message, session=number) from None
            return msgspec.structs.replace(follower.session, state=State.QUEUED, running=0)
        return follower.session


def _open_progress(session: Session) -> ProgressLines:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from paretune.tui.cli.live import LiveProgress  # only now is Rich needed

        return LiveProgress(session)
    return ProgressLines(session)


class _Follower:
    def __init__(
        self, client: Client, session: Session, progress: ProgressLines, connections: ExitStack
    ) -> None:
        self.session = session
        self._client, self._progress, self._connections = client, progress, connections
        self._fetched = 0.0
        self._reason = ""
        self._noticed = {*session.notices, *session.warnings}

    def run(self, interrupts: Interrupts) -> None:
        self._client.call(Subscribe(session=self.session.session), REPLY_SECONDS)
        self._fetch()  # after subscribing, so that no change falls between the two
        obeyed = 0
        while self.session.state.is_active and (urgency := interrupts.urgency) < _LEAVE:
            if urgency > obeyed:
                obeyed = urgency
                self._pause(now=urgency >= _KILL)
            self._progress.update(self.session)
            if self.session.reason not in (self._reason, ""):  # why it waits
                self._progress.notice(self.session.reason)
            self._reason = self.session.reason
            if event := self._client.next_event(_SIGNAL_POLL_SECONDS):
                self._take(event)
            # The front's costs move without an event, and a hung daemon sends none at all.
            if time.monotonic() - self._fetched > self._progress.refresh:
                self._fetch()

    def _take(self, event: Event) -> None:
        if event.kind == "notice" and event.message not in self._noticed:
            self._noticed.add(event.message)
            self._progress.notice(event.message)
        if event.summary and event.summary.state.is_active:
            figures = msgspec.structs.asdict(event.summary)
            self.session = msgspec.structs.replace(self.session, **figures)
        else:
            self._fetch()

    def _fetch(self) -> None:
        self.session = self._client.call(GetSession(self.session.session), REPLY_SECONDS)
        self._fetched = time.monotonic()

    def _pause(self, now: bool) -> None:
        # Its reply takes as long as the runs in flight, so it gets a connection of its own, and
        # an event tells us the outcome.
        connection = self._connections.enter_context(Client.connect(self._client.home, "never"))
        connection.send(PauseSession(self.session.session, now))
        self._progress.announce(
            "Pausing now; the runs in flight will be repeated."
            if now
            else "Pausing once the runs in flight end. Ctrl-C again kills them."
        )
