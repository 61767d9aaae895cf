"""Parsing reports of progress, and thinning them. Only runs that make such reports pay for it."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    Stamp = Callable[[], tuple[float, float]]  # gives the run's CPU and wall seconds
    RawPoint = tuple[float, float, dict[str, float]]  # CPU and wall seconds, and all so far

MOST_POINTS = 128
_MOST_METRICS, _LONGEST_NAME = 16, 63
_LARGEST_VALUE = 1e100  # beyond lie stand-ins for infinity
_MOST_LINES_AT_ONCE = 32
_SEARCHED_CHARACTERS = 4096  # of a line
_EARLIEST = 0.001  # seconds
_NUMERALS = b"0123456789+-.eE"


class CurveRecorder:
    def __init__(self, pattern: str | None) -> None:
        self._pattern = re.compile(pattern or "")
        self.latest: dict[str, float] = {}
        self.reports = 0  # that changed a value
        self._points: list[tuple[int, RawPoint]] = []  # each with its number
        self._stride = 1

    def add_objects(self, lines: list[bytes], times: tuple[float, float]) -> None:
        for line in _sample(lines):
            with suppress(ValueError, RecursionError):
                self._add(json.loads(line), times)

    def add_matches(self, output: bytes, stamp: Stamp) -> None:
        lines = output.decode(errors="replace").split("\n")
        if max(map(len, lines)) > _SEARCHED_CHARACTERS:
            lines = [line[:_SEARCHED_CHARACTERS] for line in lines]
        found = list(map(str.encode, filter(self._pattern.search, lines)))
        if found:
            times = stamp()
            for line in _sample(found):
                for match in self._pattern.finditer(line.decode()):
                    self._add(match.groupdict(), times)

    def points(self) -> list[RawPoint]:
        if len(self._points) > MOST_POINTS:
            self._thin()
        return [point for _, point in self._points]

    def _add(self, report: Mapping[str, object], times: tuple[float, float]) -> None:
        values = dict(self.latest)
        for name, value in report.items():
            fits = len(values) < _MOST_METRICS and len(name) <= _LONGEST_NAME and name.isprintable()
            if (fits or name in values) and type(value) in (int, float, str):
                with suppress(ValueError, OverflowError):
                    number = float(value)  # type: ignore[arg-type]
                    if abs(number) <= _LARGEST_VALUE:
                        values[name] = number
        if values != self.latest:
            self.latest = values
            self._points.append((self.reports, (*times, values)))
            self.reports += 1
            if len(self._points) > 2 * MOST_POINTS:
                self._thin()

    def _thin(self) -> None:
        """Half of the points are spread evenly over the reports, and half over log time.

        A step that is dropped shows at the next point, so a thinned curve is never ahead.
        """
        half = MOST_POINTS // 2
        while self.reports > half * self._stride:
            self._stride *= 2
        logs = [math.log(max(cpu + wall, _EARLIEST)) for _, (cpu, wall, _) in self._points]
        # A power of two, so that each thinning keeps to the intervals of the one before.
        width = 2.0 ** math.ceil(math.log2(max(logs[-1] - logs[0], _EARLIEST) / (half - 2)))
        last_of_interval = set({log // width: at for at, log in enumerate(logs)}.values())
        self._points = [
            (number, point)
            for at, (number, point) in enumerate(self._points)
            if at in last_of_interval or number % self._stride == 0
        ]


def _sample(lines: list[bytes]) -> list[bytes]:
    """Of a flood, evenly spaced lines and the last of each form, which has every latest value."""
    if len(lines) <= _MOST_LINES_AT_ONCE:
        return lines
    forms = b"\n".join(lines).translate(None, _NUMERALS).split(b"\n")
    last = sorted(dict(zip(forms, range(len(lines)))).values())[-_MOST_LINES_AT_ONCE:]  # noqa: B905
    spaced = range(0, len(lines), len(lines) // _MOST_LINES_AT_ONCE + 1)
    return [lines[at] for at in sorted({*spaced, *last})]
