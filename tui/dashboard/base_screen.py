"""What every full screen has: the daemon's status above, and the keys below."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from paretune.protocol.methods import Wake
from paretune.protocol.sessions import State
from paretune.tui.dashboard.content.overview import status
from paretune.tui.dashboard.dialogs import questions
from paretune.tui.dashboard.dialogs.form import Form, Question
from paretune.tui.dashboard.link import DaemonLink, DaemonSnapshot, Refused
from paretune.tui.dashboard.widgets.key_bar import KeyBar, KeyHint
from paretune.tui.dashboard.widgets.text_view import TextView
from paretune.tui.views.text import bold, inert


@dataclass
class DashboardState:
    """What all screens share. While there is `trouble`, the snapshot is the last that was had."""

    link: DaemonLink
    snapshot: DaemonSnapshot | None = None
    trouble: str = ""


class BaseScreen(Screen[Any]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "wake", "Wake"),
        Binding("c", "cores", "Cores"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, shared: DashboardState) -> None:
        super().__init__()
        self.shared = shared
        self._status, self._keys = TextView("status"), KeyBar("keys")

    def compose(self) -> ComposeResult:
        yield self._status
        yield from self.compose_body()
        yield self._keys

    def compose_body(self) -> ComposeResult:
        yield from ()

    def present_body(self, snapshot: DaemonSnapshot) -> None:
        """Show the latest of the daemon."""

    def present(self) -> None:
        if not self.is_mounted:
            return
        snapshot = self.shared.snapshot
        load, sessions = (snapshot.activity, snapshot.sessions) if snapshot else (None, {})
        line = f"{bold('Paretune')}  {status(load, sessions.values(), self.shared.trouble)}"
        self._status.present(lambda _: [line])
        if snapshot:
            self.present_body(snapshot)
        self.present_keys()

    def present_keys(self) -> None:
        shown = [each.binding for each in self.active_bindings.values() if each.binding.show]
        general = [binding.key for binding in BaseScreen.BINDINGS if isinstance(binding, Binding)]
        shown.sort(key=lambda b: (b.key in general, b.key != "escape", b.key not in ("enter", "n")))
        self._keys.present(
            KeyHint(b.key, self.app.get_key_display(b), b.description) for b in shown
        )

    def on_mount(self) -> None:
        self.call_later(self.present)

    def on_screen_resume(self) -> None:
        self.present()

    def on_descendant_focus(self) -> None:
        self.present_keys()

    def on_refused(self, message: Refused) -> None:
        self.notify(inert(message.cause), severity="error", markup=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        snapshot, trouble = self.shared.snapshot, self.shared.trouble
        if action == "wake":
            states = [each.state for each in snapshot.sessions.values()] if snapshot else []
            return bool(
                trouble or (snapshot and snapshot.activity.dormant and State.QUEUED in states)
            )
        return action != "cores" or bool(snapshot and not trouble)

    def open_dialog(self, question: Question, then: Callable[[Any], object] | None = None) -> None:
        """`then` gets the daemon's answer, unless the dialog is cancelled."""

        def closed(answer: object) -> None:
            if then and answer is not None:
                then(answer)

        self.app.push_screen(Form(self.shared.link, question), closed)

    def action_wake(self) -> None:
        self.shared.link.wake(self, Wake())

    def action_cores(self) -> None:
        if snapshot := self.shared.snapshot:
            self.open_dialog(questions.cores(snapshot.activity.cores))
