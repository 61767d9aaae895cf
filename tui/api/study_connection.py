"""A study's connection, which outlasts a restart of the daemon and is safe for threads."""

import threading
from contextlib import suppress
from typing import TypeVar

from paretune.protocol import Client, ConnectionLost, ErrorCode, RequestError, Session, State
from paretune.protocol.methods import (
    Ask,
    CreateSession,
    GetSession,
    PauseSession,
    Request,
    ResumeSession,
    Tell,
)
from paretune.tui.api.connection import connect

Reply = TypeVar("Reply")


class StudyConnection:
    def __init__(self, opening: CreateSession | ResumeSession | GetSession) -> None:
        """With GetSession it only joins, and leaves the session running when it closes."""
        self._client, self._lock = connect(), threading.RLock()
        self._is_attached, self._is_closed = not isinstance(opening, GetSession), False
        try:
            self.session = self._client.call(opening)
        except BaseException:
            self._client.close()
            raise

    def call(self, request: Request[Reply]) -> Reply:
        with self._lock:
            if self._is_closed:
                number = self.session.session
                raise ValueError(
                    f"the study is closed; carry on with paretune.open_study({number})"
                )
            try:
                return self._client.call(request)
            except ConnectionLost:
                self._reconnect()
            return self._client.call(request)

    def tell(self, request: Tell) -> None:
        with self._lock:
            client = self._client
            try:
                self.call(request)
            except RequestError as error:
                # A daemon that died before its reply may have stored the result.
                if client is self._client or error.code != ErrorCode.ALREADY_TOLD:
                    raise

    def close(self) -> None:
        with self._lock, self._client, suppress(ConnectionLost, RequestError):
            was_open, self._is_closed = not self._is_closed, True
            number = self.session.session
            if was_open and self._is_attached and settled(self._client, number).state.is_active:
                self._client.call(PauseSession(number))

    def _reconnect(self) -> None:
        self._client.close()
        self._client, number = connect(), self.session.session
        if self._is_attached and not self._client.call(GetSession(number)).state.has_ended:
            self._client.call(ResumeSession(number, attached=True))


def settled(client: Client, number: int) -> Session:
    """After the last tell of its budget, a session needs a moment to reach its verdict."""
    session = client.call(GetSession(number))
    is_spent = session.budget.runs and session.spent.runs >= session.budget.runs
    if session.state is State.RUNNING and is_spent and not session.test_plan:
        client.call(Ask(number))  # answered at its end
        return client.call(GetSession(number))
    return session
