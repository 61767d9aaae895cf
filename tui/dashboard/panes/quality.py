"""How good a learnt model is: against its baselines, and predicted against actual."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.charts import prediction_chart
from paretune.tui.dashboard.content.session import quality, spending
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.plot import Plot
from paretune.tui.dashboard.widgets.text_view import Panel


class QualityPane(Pane):
    LABEL = "Quality"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("l", "log", "Log")]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._policies, self._plot = (
            Panel("The model and its baselines", "policies"),
            Plot("predictions"),
        )
        self._spending = Panel("Where the budget went", "spending")
        self._log = True

    def compose(self) -> ComposeResult:
        yield Horizontal(self._policies, self._plot)
        yield self._spending

    def present(self, session: Session) -> None:
        accuracy = session.learning.accuracy if session.learning else None
        self._policies.present(lambda width: quality(session, width))
        self._plot.present(prediction_chart(accuracy, self._log))
        self._spending.present(lambda width: spending(session, width))

    def action_log(self) -> None:
        self._log = not self._log
        self.present_again()
