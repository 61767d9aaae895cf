"""Following a session's events until it ends, the user interrupts, or the daemon is lost."""

import os
import sys
import time
from contextlib import ExitStack

import msgspec

from paretune.protocol import Client, Event, Session
from paretune.protocol.connection import REPLY_SECONDS
from paretune.protocol.methods import GetSession, PauseSession, Subscribe
from paretune.tui.following.interrupts import KILL, LEAVE, Interrupts
from paretune.tui.following.lines import ProgressLines

_SIGNAL_POLL_SECONDS = 0.1  # how soon a signal is acted on


def terminal_progress(session: Session) -> ProgressLines:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from paretune.tui.following.live import LiveProgress  # only now is Rich needed

        return LiveProgress(session)
    return ProgressLines(session)


class Follower:
    def __init__(self, client: Client, session: Session, progress: ProgressLines) -> None:
        self.session = session
        self._client, self._progress, self._connections = client, progress, ExitStack()
        self._fetched = 0.0
        self._reason = ""
        self._noticed = {*session.notices, *session.warnings}

    def run(self, interrupts: Interrupts) -> None:
        """Until the session is no longer active, or the user leaves."""
        with self._progress, self._connections:
            self._follow(interrupts)
            self._progress.finish(self.session)

    def _follow(self, interrupts: Interrupts) -> None:
        self._client.call(Subscribe(session=self.session.session), REPLY_SECONDS)
        self._fetch()  # after subscribing, so that no change falls between the two
        obeyed = 0
        while self.session.state.is_active and (urgency := interrupts.urgency) < LEAVE:
            if urgency > obeyed:
                obeyed = urgency
                self._pause(now=urgency >= KILL)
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
