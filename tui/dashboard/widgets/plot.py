"""Draws a chart in characters."""

import math
from collections.abc import Callable, Sequence

from click import style
from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from paretune.tui.dashboard.content.charts import Chart
from paretune.tui.dashboard.widgets.rows import strip_of
from paretune.tui.views.text import Lines, dim, duration, numbers

_ANSI = {"orange": "yellow"}  # plotext's names, where they differ
_SMALLEST = (20, 4)


class Axis:
    """Places values between 0 and 1. A log scale applies only if all of them are positive."""

    def __init__(self, values: Sequence[float], log: bool) -> None:
        self.log = log and min(values) > 0
        self._scale: Callable[[float], float] = math.log10 if self.log else float
        self._low, self._high = self._scale(min(values)), self._scale(max(values))
        if math.isclose(self._low, self._high):
            margin = abs(self._low) / 10 or 1
            self._low, self._high = self._low - margin, self._high + margin

    def place(self, value: float) -> float:
        return (self._scale(value) - self._low) / (self._high - self._low)

    def ticks(self, most: int) -> list[float]:
        """Round values if the range has some, and else its ends."""
        low, high = (10**end if self.log else end for end in (self._low, self._high))
        if self.log and self._high - self._low > 1:
            powers = range(math.floor(self._low), min(math.ceil(self._high), 307) + 1)
            factors = (1, 2, 5) if 3 * (self._high - self._low) < most else (1,)
            ticks = [factor * 10.0**power for power in powers for factor in factors]
        else:
            unit = 10.0 ** math.floor(math.log10((high - low) / most))
            step = next(n * unit for n in (1, 2, 5, 10, 20) if (high - low) / (n * unit) <= most)
            ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        ticks = [tick for tick in ticks if low <= tick <= high]
        return ticks[:: len(ticks) // (most + 2) + 1] if len(ticks) > 1 else [low, high]


class Plot(Widget):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.chart = Chart("")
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
        old, title = self._drawn, chart.title
        if not points or width < _SMALLEST[0] or height < _SMALLEST[1]:
            self._drawn = [""] * (height // 2) + [dim(chart.empty.center(width))] * (not points)
        else:
            x = Axis([point[0] for point in points], chart.log_x)
            y = Axis([point[1] for point in points], chart.log_y)
            self._drawn = _canvas(chart, x, y, width, height)
            if chart.log_x or chart.log_y:
                logs = [name for name, axis in (("x", x), ("y", y)) if axis.log]
                title += f"  log {', '.join(logs)}" if logs else "  no log of 0"
        legend = "  ".join(
            f"{style(each.marker or '─', fg=_ANSI.get(each.colour, each.colour))} {each.label}"
            for each in chart.series
            if each.label and each.points
        )
        self.border_title, self.border_subtitle = Text(title), Text.from_ansi(legend)
        if old != self._drawn:
            self.refresh()


def _canvas(chart: Chart, x: Axis, y: Axis, width: int, height: int) -> Lines:
    from textual_plotext.plot import Plot as Figure  # not needed for the first screen

    figure = Figure()
    figure.theme("clear")
    figure.limit_size(False, False)
    figure.plotsize(width, height)
    figure._set_size(width, height)  # as textual_plotext's own widget must
    figure.xaxes(True, False)
    figure.yaxes(True, False)
    for series in chart.series:
        if series.points:
            draw = figure.scatter if series.marker else figure.plot
            xs, ys = [x.place(p[0]) for p in series.points], [y.place(p[1]) for p in series.points]
            draw(xs, ys, marker=series.marker or "braille", color=series.colour)
    figure.xlim(-0.03, 1.03)
    figure.ylim(-0.03, 1.03)
    across, up = x.ticks(max(2, width // 12)), y.ticks(max(2, height // 3))
    labels = list(map(duration, across)) if chart.x_unit == "seconds" else numbers(across)
    figure.xticks(list(map(x.place, across)), labels)
    figure.yticks(list(map(y.place, up)), numbers(up))
    return str(figure.build()).splitlines()
