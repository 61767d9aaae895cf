"""The front as a plot and a table, and how the chosen configuration differs from the default."""

import shlex
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.charts import front_chart, progress_chart
from paretune.tui.dashboard.content.session import front_rows, point_details, points
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.plot import Plot
from paretune.tui.dashboard.widgets.rows import Rows
from paretune.tui.dashboard.widgets.text_view import Panel


class FrontPane(Pane):
    LABEL = "Front"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "copy", "Copy"),
        Binding("x", "axis(0)", "Axes", key_display="x/y"),
        Binding("y", "axis(1)", show=False),
        Binding("l", "log", "Log"),
    ]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._plot, self._rows = Plot("pareto"), Rows[str]("front")
        self._details = Panel("", "point")
        self._axes, self._log = [0, 1], False

    def compose(self) -> ComposeResult:
        yield Horizontal(self._plot, self._rows)
        yield self._details

    def present(self, session: Session) -> None:
        self._rows.fill(*front_rows(session))
        self._rows.styles.width = self._rows.virtual_size.width + 3
        validated = session.phase in ("test", "done")
        self._rows.border_title = "Training costs" if validated else "Provisional costs"
        chosen, objectives = self._rows.chosen, session.objectives
        if len(objectives) == 1:  # its front is a point, so show how that came about
            self._plot.present(progress_chart(session, self.trajectory, objectives[0], self._log))
        else:
            x, y = (objectives[axis] for axis in self._axes)
            self._plot.present(front_chart(session, x, y, chosen, self._log))
        self._details.border_title = f"From the default to {chosen}" if chosen else ""
        self._details.present(lambda width: point_details(session, chosen, width))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "axis":
            return bool(self.session and len(self.session.objectives) > 1)
        return True

    def on_rows_moved(self) -> None:
        self.present_again()

    def action_axis(self, axis: int) -> None:
        """On to the next objective. If the other axis has that one, they swap."""
        if self.session:
            old = self._axes[axis]
            self._axes[axis] = new = (old + 1) % len(self.session.objectives)
            if self._axes[1 - axis] == new:
                self._axes[1 - axis] = old
            self.present_again()

    def action_log(self) -> None:
        self._log = not self._log
        self.present_again()

    def action_copy(self) -> None:
        if self.session and (chosen := self._rows.chosen):
            self.copy(shlex.join(points(self.session)[chosen].arguments))
