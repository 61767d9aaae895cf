"""Asking a learnt model for a configuration."""

import shlex
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.learning import Advice
from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.session import recommendation_lines
from paretune.tui.dashboard.dialogs import questions
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.text_view import Panel

_MOST_SHOWN = 100


class RecommendPane(Pane):
    LABEL = "Recommend"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "ask", "Ask"),
        Binding("a", "copy", "Copy"),
    ]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._panel, self._advice = (
            Panel("Recommendations, newest first", "recommendations"),
            Advice([]),
        )

    def compose(self) -> ComposeResult:
        yield self._panel

    def present(self, session: Session) -> None:
        hint = "There is no model yet. It is fitted near the end of the budget."
        if session.learning and session.learning.fitted:
            hint = "Press Enter to get a configuration for an instance."
        self._panel.present(lambda width: recommendation_lines(self._advice, width) or [hint])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "copy" or bool(self._advice.recommendations)

    def action_ask(self) -> None:
        if self.session:
            self.host.open_dialog(questions.recommend(self.session.session), self._add)

    def _add(self, advice: Advice) -> None:
        self._advice = Advice((advice.recommendations + self._advice.recommendations)[:_MOST_SHOWN])
        self.present_again()
        self.host.present_keys()

    def action_copy(self) -> None:
        self.copy(shlex.join(self._advice.recommendations[0].arguments))
