"""The best value so far over the budget, and where the budget went."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.charts import progress_chart
from paretune.tui.dashboard.content.session import spending
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.plot import Plot
from paretune.tui.dashboard.widgets.text_view import Panel


class ProgressPane(Pane):
    LABEL = "Progress"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "axis", "Objective"),
        Binding("l", "log", "Log"),
    ]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._plot, self._spending = Plot("progress"), Panel("Where the budget went", "spending")
        self._turns, self._log = 0, False

    def compose(self) -> ComposeResult:
        yield from (self._plot, self._spending)

    def present(self, session: Session) -> None:
        objective = session.objectives[self._turns % len(session.objectives)]
        self._plot.present(progress_chart(session, self.trajectory, objective, self._log))
        self._spending.present(lambda width: spending(session, width))

    def action_axis(self) -> None:
        self._turns += 1
        self.present_again()

    def action_log(self) -> None:
        self._log = not self._log
        self.present_again()
