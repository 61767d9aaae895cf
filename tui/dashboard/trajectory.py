"""How a session's front came about, replayed from its events and then kept up."""

from typing import NamedTuple, Self

from paretune.protocol import Client, Home
from paretune.protocol.sessions import Costs, Spent

_EVENT_WAIT_SECONDS = 0.02  # with no event for this long, the rest is left to the next poll


class BestSoFar(NamedTuple):
    spent: Spent
    best: Costs


class TrajectoryReader:
    """Of one session at a time, on a connection of its own."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._client: Client | None = None
        self._session = 0
        self._points: list[BestSoFar] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client, self._points = None, []

    def of(self, session: int) -> list[BestSoFar]:
        if self._client is None or session != self._session:
            self.close()
            self._client, self._session = Client.connect(self._home, "never"), session
            self._client.events(session, cursor=0)
        while event := self._client.next_event(_EVENT_WAIT_SECONDS):
            if event.kind == "front" and (summary := event.summary) and summary.best:
                if self._points and summary.spent.runs < self._points[-1].spent.runs:
                    self._points.clear()  # it has started over
                self._points.append(BestSoFar(summary.spent, summary.best))
        return list(self._points)
