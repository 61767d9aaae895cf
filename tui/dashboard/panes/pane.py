"""What every tab of a session has."""

from collections.abc import Sequence
from typing import ClassVar

from textual.containers import Container

from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import Page
from paretune.tui.dashboard.trajectory import Milestone
from paretune.tui.views.text import inert, shorten


class Pane(Container):
    LABEL: ClassVar[str]

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.page = page
        self.session: Session | None = None
        self.history: Sequence[Milestone] = ()

    def take(self, session: Session, history: Sequence[Milestone]) -> None:
        if (session, history) != (self.session, self.history):
            self.session, self.history = session, history
            self.present(session)

    def present(self, session: Session) -> None:
        raise NotImplementedError

    def present_again(self) -> None:
        if self.session:
            self.present(self.session)

    def copy(self, text: str) -> None:
        """Through the terminal, so that it also works over SSH."""
        self.app.copy_to_clipboard(text)
        self.notify(shorten(inert(text), 200), title="Copied", markup=False)
