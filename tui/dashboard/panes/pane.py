"""What every tab of a session has."""

from collections.abc import Sequence
from typing import ClassVar

from textual.containers import Container

from paretune.protocol.activity import BusySlot
from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.trajectory import BestSoFar
from paretune.tui.views.text import inert, shorten

_MOST_NOTIFIED_CHARACTERS = 200


class Pane(Container):
    LABEL: ClassVar[str]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__()
        self.host = host
        self.session: Session | None = None
        self.trajectory: Sequence[BestSoFar] = ()

    def take(self, session: Session, trajectory: Sequence[BestSoFar]) -> None:
        if (session, trajectory) != (self.session, self.trajectory):
            self.session, self.trajectory = session, trajectory
            self.present(session)

    def take_slots(self, slots: Sequence[BusySlot]) -> None:
        """What the session is running now, which most tabs do not show."""

    def present(self, session: Session) -> None:
        raise NotImplementedError

    def present_again(self) -> None:
        if self.session:
            self.present(self.session)

    def copy(self, text: str) -> None:
        """Through the terminal, so that it also works over SSH."""
        self.app.copy_to_clipboard(text)
        self.notify(shorten(inert(text), _MOST_NOTIFIED_CHARACTERS), title="Copied", markup=False)
