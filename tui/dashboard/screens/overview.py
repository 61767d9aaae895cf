"""The first screen: all sessions, and what each core is running."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.sessions import SessionSummary
from paretune.tui.dashboard.base_screen import DashboardState
from paretune.tui.dashboard.content.overview import WELCOME, core_lines, session_rows
from paretune.tui.dashboard.link import DaemonSnapshot
from paretune.tui.dashboard.screens.controls import SessionControlScreen
from paretune.tui.dashboard.screens.picker import ScenarioPicker
from paretune.tui.dashboard.screens.session import SessionScreen
from paretune.tui.dashboard.widgets.rows import Rows
from paretune.tui.dashboard.widgets.text_view import Panel, TextView

_MARGINS = 5  # frame, padding and scrollbar


class OverviewScreen(SessionControlScreen):
    AUTO_FOCUS = "#sessions"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("n", "new", "New"),
    ]

    def __init__(self, shared: DashboardState, wanted: int | None) -> None:
        super().__init__(shared)
        self._wanted = wanted
        self._rows, self._cores = Rows[int]("sessions"), Panel("Cores", "cores")
        self._welcome = TextView("welcome")

    @property
    def number(self) -> int | None:
        return self._rows.chosen

    def compose_body(self) -> ComposeResult:
        self._rows.border_title = "Sessions"
        self._welcome.present(lambda _: WELCOME)
        yield from (self._rows, self._welcome, self._cores)

    def present_body(self, snapshot: DaemonSnapshot) -> None:
        sessions = snapshot.sessions
        self._rows.display, self._welcome.display = bool(sessions), not sessions
        if sessions and not self._rows.keys:
            self._rows.focus()
        self._rows.fill(*session_rows(sessions.values(), self.app.size.width - _MARGINS))
        self._cores.present(lambda width: core_lines(snapshot.activity, sessions, width))
        if (wanted := self._wanted) is not None:
            self._wanted = None
            if wanted in sessions:
                self._open(sessions[wanted])
            else:
                self.notify(f"There is no session {wanted}.", severity="error")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return self.summary is not None
        return super().check_action("cores" if action == "new" else action, parameters)

    def on_rows_moved(self) -> None:
        self.present_keys()

    def on_rows_resized(self) -> None:
        self.present()

    def on_rows_opened(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        self._open(self.summary)

    def action_new(self) -> None:
        self.app.push_screen(ScenarioPicker(self.shared), self._open)

    def _open(self, session: SessionSummary | None) -> None:
        if session:
            self.app.push_screen(SessionScreen(self.shared, session))
