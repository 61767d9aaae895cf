"""The application: it keeps the latest snapshot and hands it to the screen on top."""

from rich.traceback import Traceback
from textual.app import App

from paretune.tui.dashboard.base_screen import BaseScreen, DashboardState
from paretune.tui.dashboard.link import DaemonLink, Disconnected, Polled
from paretune.tui.dashboard.screens.overview import OverviewScreen


class Dashboard(App[None]):
    TITLE = "Paretune"
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, link: DaemonLink, session: int | None = None) -> None:
        super().__init__()
        self.shared = DashboardState(link)
        self._first_session = session
        self.animation_level = "none"  # frames cost CPU, and bandwidth over SSH

    def get_default_screen(self) -> OverviewScreen:
        return OverviewScreen(self.shared, self._first_session)

    def on_mount(self) -> None:
        self.shared.link.open(self)

    def on_unmount(self) -> None:
        self.shared.link.close()

    def on_polled(self, message: Polled) -> None:
        self.shared.snapshot, self.shared.trouble = message.snapshot, ""
        self._present()

    def on_disconnected(self, message: Disconnected) -> None:
        self.shared.trouble = message.cause
        self._present()

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, and requests hold the user's environment.
        self.panic(Traceback(show_locals=False))

    def _present(self) -> None:
        if screens := [screen for screen in self.screen_stack if isinstance(screen, BaseScreen)]:
            screens[-1].present()
