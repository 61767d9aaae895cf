"""A page with a session at hand, and the keys that steer it."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from paretune.protocol.methods import PauseSession, ResumeSession
from paretune.protocol.sessions import SessionSummary, State
from paretune.tui.dashboard.base_screen import Page
from paretune.tui.dashboard.dialogs import questions
from paretune.tui.views.text import count

_APPLIES = {
    "pause": {State.QUEUED, State.RUNNING},
    "pause_now": {State.RUNNING},
    "resume": {State.PAUSED, State.STOPPED, State.FAILED},
    "extend": set(State),
    "stop": {State.QUEUED, State.RUNNING, State.PAUSED},
    "forget": set(State) - {State.RUNNING},
}


class SteeringPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "pause", "Pause"),
        Binding("P", "pause_now", show=False),
        Binding("r", "resume", "Resume"),
        Binding("e", "extend", "Extend"),
        Binding("s", "stop", "Stop"),
        Binding("d", "forget", "Remove"),
    ]

    @property
    def number(self) -> int | None:
        """Of the session at hand."""
        raise NotImplementedError

    @property
    def summary(self) -> SessionSummary | None:
        snapshot, number = self.context.snapshot, self.number
        return snapshot.sessions.get(number) if snapshot and number is not None else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in _APPLIES:
            return super().check_action(action, parameters)
        summary = self.summary
        return bool(summary and summary.state in _APPLIES[action] and not self.context.trouble)

    def action_pause(self) -> None:
        if summary := self.summary:
            self.context.link.ask(self, PauseSession(summary.session))
            if summary.running:
                runs = count(summary.running, "run")
                self.notify(f"Pausing after {runs} in flight. P pauses at once.")

    def action_pause_now(self) -> None:
        if summary := self.summary:
            self.put(questions.pause_now(summary))

    def action_resume(self) -> None:
        if summary := self.summary:
            self.context.link.ask(self, ResumeSession(summary.session))

    def action_extend(self) -> None:
        if summary := self.summary:
            self.put(questions.extend(summary))

    def action_stop(self) -> None:
        if summary := self.summary:
            self.put(questions.stop(summary))

    def action_forget(self) -> None:
        if summary := self.summary:
            self.put(questions.remove(summary))
