"""The application: it keeps the latest snapshot and hands it to the page on top."""

from rich.traceback import Traceback
from textual.app import App

from paretune.tui.dashboard.base_screen import Context, Page
from paretune.tui.dashboard.link import Disconnected, Link, Polled
from paretune.tui.dashboard.screens.overview import Overview


class Dashboard(App[None]):
    TITLE = "Paretune"
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, link: Link, session: int | None = None) -> None:
        super().__init__()
        self.context = Context(link)
        self._first_session = session
        self.animation_level = "none"  # frames cost CPU, and bandwidth over SSH

    def get_default_screen(self) -> Overview:
        return Overview(self.context, self._first_session)

    def on_mount(self) -> None:
        self.context.link.open(self)

    def on_unmount(self) -> None:
        self.context.link.close()

    def on_polled(self, message: Polled) -> None:
        self.context.snapshot, self.context.trouble = message.snapshot, ""
        self._present()

    def on_disconnected(self, message: Disconnected) -> None:
        self.context.trouble = message.cause
        self._present()

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, and requests hold the user's environment.
        self.panic(Traceback(show_locals=False))

    def _present(self) -> None:
        if pages := [screen for screen in self.screen_stack if isinstance(screen, Page)]:
            pages[-1].present()
