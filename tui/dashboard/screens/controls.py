"""A screen with a session at hand, and the keys that pause, resume, stop or remove it."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from paretune.protocol.methods import PauseSession, ResumeSession
from paretune.protocol.sessions import SessionSummary, State
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.dialogs import questions
from paretune.tui.views.text import count

_APPLIES = {
    "pause": {State.QUEUED, State.RUNNING},
    "pause_now": {State.RUNNING},
    "resume": {State.PAUSED, State.STOPPED, State.FAILED},
    "extend": set(State),
    "stop": {State.QUEUED, State.RUNNING, State.PAUSED},
    "remove": set(State) - {State.RUNNING},
}


class SessionControlScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "pause", "Pause"),
        Binding("P", "pause_now", show=False),
        Binding("r", "resume", "Resume"),
        Binding("e", "extend", "Extend"),
        Binding("s", "stop", "Stop"),
        Binding("d", "remove", "Remove"),
    ]

    @property
    def number(self) -> int | None:
        """Of the session at hand."""
        raise NotImplementedError

    @property
    def summary(self) -> SessionSummary | None:
        snapshot, number = self.shared.snapshot, self.number
        return snapshot.sessions.get(number) if snapshot and number is not None else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in _APPLIES:
            return super().check_action(action, parameters)
        summary = self.summary
        return bool(summary and summary.state in _APPLIES[action] and not self.shared.trouble)

    def action_pause(self) -> None:
        if summary := self.summary:
            self.shared.link.ask(self, PauseSession(summary.session))
            if summary.running:
                runs = count(summary.running, "run")
                self.notify(f"Pausing after {runs} in flight. P pauses at once.")

    def action_pause_now(self) -> None:
        if summary := self.summary:
            self.open_dialog(questions.pause_now(summary))

    def action_resume(self) -> None:
        if summary := self.summary:
            self.shared.link.ask(self, ResumeSession(summary.session))

    def action_extend(self) -> None:
        if summary := self.summary:
            self.open_dialog(questions.extend(summary))

    def action_stop(self) -> None:
        if summary := self.summary:
            self.open_dialog(questions.stop(summary))

    def action_remove(self) -> None:
        if summary := self.summary:
            self.open_dialog(questions.remove(summary))
