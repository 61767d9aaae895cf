"""Draws a chart in characters."""

from click import style
from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget
from textual_plotext.plot import Plot as Figure

from paretune.protocol.durations import duration
from paretune.tui.dashboard.content.axis import Axis
from paretune.tui.dashboard.content.charts import Chart
from paretune.tui.dashboard.widgets.rows import strip_of
from paretune.tui.views.text import GAP, Lines, cells, dim, numbers, wrap

_ANSI = {"orange": "yellow", "gray": "bright_black"}  # plotext's names, where they differ
_SMALLEST = (20, 4)
_MARGIN = 0.03  # of each axis, so that no point lies on the frame
_LEAST_TICKS, _COLUMNS_PER_TICK, _ROWS_PER_TICK = 3, 12, 3


class Plot(Widget):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._chart = Chart()
        self._drawn: Lines | None = None  # only when painted, by when its size has settled

    def present(self, chart: Chart) -> None:
        if chart != self._chart:
            self._chart = chart
            self.on_resize()

    def on_resize(self) -> None:
        chart, width = self._chart, self.size.width
        self.border_title = Text(_title(chart, width))
        self.border_subtitle = Text.from_ansi(_legend(chart, width))
        self._drawn = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._drawn is None:
            self._drawn = _canvas(self._chart, *self.size)
        line, base = self._drawn[y] if y < len(self._drawn) else "", self.rich_style
        strip = strip_of(line, self.app.console)
        return strip.crop_extend(0, self.size.width, base).apply_style(base)


def _axes(chart: Chart) -> tuple[Axis, Axis] | None:
    if points := [point for series in chart.series for point in series.points]:
        return Axis([x for x, _ in points], chart.log_x), Axis([y for _, y in points], chart.log_y)
    return None


def _title(chart: Chart, width: int) -> str:
    if (axes := _axes(chart)) is None:
        return ""
    names = ["log " * axes[1].log + chart.y_name, "log " * axes[0].log + chart.x_name]
    if sum(map(len, names)) + 10 > width:
        names = [name.rsplit(" (", 1)[0] for name in names]  # without the statistic
    return "↑ {}  → {}".format(*names)


def _legend(chart: Chart, width: int) -> str:
    """What is drawn on top comes first, and what does not fit is left out."""
    entries: Lines = []
    for each in reversed(chart.series):
        sign = style("─" if each.joined else each.marker, fg=_ANSI.get(each.colour, each.colour))
        entry = f"{sign} {each.label}"
        if each.label and each.points and cells(GAP.join([*entries, entry])) <= width - 4:
            entries.append(entry)
    return GAP.join(entries)


def _canvas(chart: Chart, width: int, height: int) -> Lines:
    if (axes := _axes(chart)) is None:
        return [""] * (height // 2) + [dim(line.center(width)) for line in wrap(chart.empty, width)]
    if width < _SMALLEST[0] or height < _SMALLEST[1]:
        return []
    x, y = axes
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
    figure.xlim(-_MARGIN, 1 + _MARGIN)
    figure.ylim(-_MARGIN, 1 + _MARGIN)
    timed = chart.x_unit == "seconds"
    across = x.ticks(max(_LEAST_TICKS, width // _COLUMNS_PER_TICK), timed)
    up = y.ticks(max(_LEAST_TICKS, height // _ROWS_PER_TICK))
    labels = list(map(duration, across)) if timed else numbers(across)
    figure.xticks(list(map(x.place, across)), labels)
    figure.yticks(list(map(y.place, up)), numbers(up))
    return str(figure.build()).splitlines()
