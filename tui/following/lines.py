"""Progress as a few plain lines on stderr. A terminal gets the live display instead."""

import time
from typing import Self

from paretune.protocol import Session
from paretune.tui.views.sessions import progress_line
from paretune.tui.views.text import echo, notes, screen_width

_SHORTEST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 2.0, 600.0


class ProgressLines:
    """A line for each phase, step and tenth of the budget, and one in ten minutes at least."""

    refresh = 10.0  # seconds between fetches of the whole session

    def __init__(self, session: Session) -> None:
        self._phase, self._part = session.phase, _part_of(session)
        self._printed = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, session: Session) -> None:
        part, now = _part_of(session), time.monotonic()
        gap = _SHORTEST_GAP_SECONDS if part != self._part else _LONGEST_GAP_SECONDS
        if session.phase != self._phase or now - self._printed > gap:
            self._phase, self._part, self._printed = session.phase, part, now
            self.announce(progress_line(session))

    def finish(self, session: Session) -> None:
        """Only a display that stays needs the last state."""

    def notice(self, text: str) -> None:
        self.announce("\n".join(notes([text], screen_width())))

    def announce(self, line: str) -> None:
        """A line that stays."""
        echo([line], err=True)


def _part_of(session: Session) -> tuple[int, str]:
    return int(10 * session.progress), session.step
