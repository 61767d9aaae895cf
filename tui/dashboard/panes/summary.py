"""All that `paretune show` prints."""

from textual.app import ComposeResult

from paretune.protocol.sessions import Session
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.text_view import Panel
from paretune.tui.views.sessions import details


class SummaryPane(Pane):
    LABEL = "Summary"

    def compose(self) -> ComposeResult:
        yield Panel("", "summary")

    def present(self, session: Session) -> None:
        self.query_one(Panel).present(lambda width: details(session, width)[1:])
