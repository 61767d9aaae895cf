"""The merged fronts of a comparison of strategies."""

from itertools import combinations
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.charts import comparison_chart
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.plot import Plot


class FrontsPane(Pane):
    LABEL = "Fronts"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "axes", "Objectives"),
        Binding("l", "log", "Log"),
    ]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._plot, self._turns, self._log = Plot("fronts"), 0, False
        self._plot.can_focus = True

    def compose(self) -> ComposeResult:
        yield self._plot

    def present(self, session: Session) -> None:
        objectives = session.objectives
        pairs = list(combinations(objectives, 2)) or [(objectives[0], objectives[0])]
        self._plot.present(comparison_chart(session, *pairs[self._turns % len(pairs)], self._log))

    def action_axes(self) -> None:
        self._turns += 1
        self.present_again()

    def action_log(self) -> None:
        self._log = not self._log
        self.present_again()
