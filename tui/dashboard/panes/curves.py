"""The runs in flight, and their progress against the default's on the same instance."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.activity import BusySlot
from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.charts import curve_chart
from paretune.tui.dashboard.content.session import active_rows
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.plot import Plot
from paretune.tui.dashboard.widgets.rows import Rows


class CurvesPane(Pane):
    LABEL = "Curves"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "axis", "Metric"),
        Binding("l", "log", "Log"),
    ]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._plot, self._rows = Plot("curves"), Rows[int]("active")
        self._rows.border_title = "Runs in flight"
        self._slots: Sequence[BusySlot] = ()
        self._turns, self._log = 0, False

    def compose(self) -> ComposeResult:
        yield from (self._plot, self._rows)

    def take_slots(self, slots: Sequence[BusySlot]) -> None:
        """Between two runs the last ones stay, so that the plot does not flicker."""
        if slots or not (self.session and self.session.state.is_active):
            self._slots = slots
        self.present_again()

    def present(self, session: Session) -> None:
        runs = {slot.cores[0]: slot.run for slot in self._slots if slot.run}
        self._rows.fill(*active_rows(self._slots, self.size.width))
        self._plot.present(curve_chart(runs, self._rows.chosen, self._turns, self._log))

    def on_rows_moved(self) -> None:
        self.present_again()

    def action_axis(self) -> None:
        self._turns += 1
        self.present_again()

    def action_log(self) -> None:
        self._log = not self._log
        self.present_again()
