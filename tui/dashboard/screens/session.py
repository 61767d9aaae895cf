"""One session, in tabs."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.sessions import SessionSummary
from paretune.tui.dashboard.base_screen import DashboardState
from paretune.tui.dashboard.content.session import heading
from paretune.tui.dashboard.link import DaemonSnapshot
from paretune.tui.dashboard.panes.comparison import FrontsPane
from paretune.tui.dashboard.panes.curves import CurvesPane
from paretune.tui.dashboard.panes.front import FrontPane
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.panes.progress import ProgressPane
from paretune.tui.dashboard.panes.quality import QualityPane
from paretune.tui.dashboard.panes.recommend import RecommendPane
from paretune.tui.dashboard.panes.runs import RunsPane
from paretune.tui.dashboard.panes.summary import SummaryPane
from paretune.tui.dashboard.screens.controls import SessionControlScreen
from paretune.tui.dashboard.widgets.key_bar import KeyBar, KeyHint
from paretune.tui.dashboard.widgets.text_view import TextView

_PANES: dict[str, list[type[Pane]]] = {
    "tune": [FrontPane, ProgressPane, RunsPane, SummaryPane, CurvesPane],
    "evaluate": [SummaryPane, FrontPane, RunsPane, CurvesPane],
    "learn": [QualityPane, RecommendPane, RunsPane, SummaryPane],
    "compare": [SummaryPane, FrontsPane, RunsPane],
}


class SessionScreen(SessionControlScreen):
    """A tab is built when it is first opened, and kept up only while it shows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back"),
        *(Binding(str(tab + 1), f"tab({tab})", show=False) for tab in range(5)),
    ]

    def __init__(self, shared: DashboardState, session: SessionSummary) -> None:
        super().__init__(shared)
        self._number, self._was_listed = session.session, False
        self._heading, self._tabs = TextView("heading"), KeyBar("tabs")
        self._panes = [kind(self) for kind in _PANES[session.kind]]
        self._pane = self._panes[0]
        shared.link.follow(self._number)  # now, so that it has come when the widgets are ready

    @property
    def number(self) -> int:
        return self._number

    def compose_body(self) -> ComposeResult:
        yield from (self._heading, self._tabs, self._pane)

    def action_dismiss(self, result: object = None) -> None:  # type: ignore[override]
        self.shared.link.follow(None)
        self.dismiss()

    def present_body(self, snapshot: DaemonSnapshot) -> None:
        self._tabs.present(
            KeyHint(str(key), str(key), pane.LABEL, pane is self._pane)
            for key, pane in enumerate(self._panes, 1)
        )
        if (summary := self.summary) is None:
            if self._was_listed and self.app.screen is self:  # it was removed
                self.action_dismiss()
            return
        self._was_listed, session = True, snapshot.session
        if session and session.session != self._number:
            session = None
        self._heading.present(lambda width: heading(summary, session, width))
        if session and self._pane.is_mounted:
            self._pane.take(session, snapshot.trajectory)
            self._pane.take_slots([s for s in snapshot.activity.slots if s.session == self._number])

    async def action_tab(self, index: int) -> None:
        if index >= len(self._panes):
            return
        self._pane.display = False
        self._pane = pane = self._panes[index]
        pane.display = True
        if not pane.is_mounted:
            await self.mount(pane, after=self._tabs)
        self.set_focus(next(each for each in pane.query("*") if each.can_focus))
        self.present()
