"""Draws a chart in characters."""

from click import style
from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from paretune.tui.dashboard.content.axis import Axis
from paretune.tui.dashboard.content.charts import Chart
from paretune.tui.dashboard.widgets.rows import strip_of
from paretune.tui.views.text import GAP, Lines, cells, dim, duration, numbers

_ANSI = {"orange": "yellow", "gray": "bright_black"}  # plotext's names, where they differ
_SMALLEST = (20, 4)


class Plot(Widget):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.chart = Chart()
        self._drawn: Lines = []

    def present(self, chart: Chart) -> None:
        if chart != self.chart:
            self.chart = chart
            self._draw()

    def on_resize(self) -> None:
        self._draw()

    def render_line(self, y: int) -> Strip:
        line, base = self._drawn[y] if y < len(self._drawn) else "", self.rich_style
        strip = strip_of(line, self.app.console)
        return strip.crop_extend(0, self.size.width, base).apply_style(base)

    def _draw(self) -> None:
        chart, (width, height) = self.chart, self.size
        points = [point for series in chart.series for point in series.points]
        old, title = self._drawn, ""
        if not points or width < _SMALLEST[0] or height < _SMALLEST[1]:
            self._drawn = [""] * (height // 2) + [dim(chart.empty.center(width))] * (not points)
        else:
            x = Axis([point[0] for point in points], chart.log_x)
            y = Axis([point[1] for point in points], chart.log_y)
            self._drawn = _canvas(chart, x, y, width, height)
            names = ["log " * y.log + chart.y_name, "log " * x.log + chart.x_name]
            if sum(map(len, names)) + 10 > width:
                names = [name.rsplit(" (", 1)[0] for name in names]  # without the statistic
            title = "↑ {}  → {}".format(*names)
        self.border_title, self.border_subtitle = Text(title), Text.from_ansi(_legend(chart, width))
        if old != self._drawn:
            self.refresh()


def _legend(chart: Chart, width: int) -> str:
    """What is drawn on top comes first, and what does not fit is left out."""
    entries: Lines = []
    for each in reversed(chart.series):
        sign = style("─" if each.joined else each.marker, fg=_ANSI.get(each.colour, each.colour))
        entry = f"{sign} {each.label}"
        if each.label and each.points and cells(GAP.join([*entries, entry])) <= width - 4:
            entries.append(entry)
    return GAP.join(entries)


def _canvas(chart: Chart, x: Axis, y: Axis, width: int, height: int) -> Lines:
    from textual_plotext.plot import Plot as Figure  # not needed for the first screen

    figure = Figure()
    figure.theme("clear")
    figure.plotsize(width, height)
    figure._set_size(width, height)  # as textual_plotext's own widget must
    figure.xaxes(True, False)
    figure.yaxes(True, False)
    for series in chart.series:
        if series.points:
            draw = figure.plot if series.joined else figure.scatter
            xs, ys = [x.place(p[0]) for p in series.points], [y.place(p[1]) for p in series.points]
            draw(xs, ys, marker=series.marker, color=series.colour)
    figure.xlim(-0.03, 1.03)
    figure.ylim(-0.03, 1.03)
    timed = chart.x_unit == "seconds"
    across, up = x.ticks(max(3, width // 12), timed), y.ticks(max(3, height // 3))
    labels = list(map(duration, across)) if timed else numbers(across)
    figure.xticks(list(map(x.place, across)), labels)
    figure.yticks(list(map(y.place, up)), numbers(up))
    return str(figure.build()).splitlines()
