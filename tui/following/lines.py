"""Progress as a few plain lines on stderr. A terminal gets the live display instead."""

import time
from typing import Self

from paretune.protocol import Session
from paretune.tui.views.sessions import progress_line
from paretune.tui.views.text import echo, notes, screen_width

_SHORTEST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 2.0, 600.0


class ProgressLines:
    """A line for each phase and each tenth of the budget, and one in ten minutes at least."""

    refresh = 10.0  # seconds between fetches of the whole session

    def __init__(self, session: Session) -> None:
        self._phase, self._tenth = session.phase, int(10 * session.progress)
        self._printed = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, session: Session) -> None:
        tenth, now = int(10 * session.progress), time.monotonic()
        gap = _SHORTEST_GAP_SECONDS if tenth != self._tenth else _LONGEST_GAP_SECONDS
        if session.phase != self._phase or now - self._printed > gap:
            self._phase, self._tenth, self._printed = session.phase, tenth, now
            self.announce(progress_line(session))

    def finish(self, session: Session) -> None:
        """Only a display that stays needs the last state."""

    def notice(self, text: str) -> None:
        self.announce("\n".join(notes([text], screen_width())))

    def announce(self, line: str) -> None:
        """A line that stays."""
        echo([line], err=True)
