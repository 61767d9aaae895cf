"""Where values fall along one side of a plot, and which of them get a label."""

import math
from collections.abc import Sequence

_TIME_UNITS = (86400.0, 3600.0, 60.0)


class Axis:
    """A log scale needs values from 0 up; 0 then stands a decade below the smallest other."""

    def __init__(self, values: Sequence[float], log: bool) -> None:
        self._low, self._high = min(values), max(values)
        if math.isclose(self._low, self._high, abs_tol=1e-300):
            margin = abs(self._low) / 10 if abs(self._low) > 1e-290 else 1
            self._low, self._high = self._low - margin, self._high + margin
        self.log = log and self._low >= 0
        self._least = self._low or min((value for value in values if value > 0), default=1)

    def _scale(self, value: float) -> float:
        if not self.log:
            return value
        return math.log10(value) if value else math.log10(self._least) - 1

    def place(self, value: float) -> float:
        """Between 0 and 1."""
        low = self._scale(self._low)
        return (self._scale(value) - low) / (self._scale(self._high) - low)

    def ticks(self, most: int, seconds: bool = False) -> list[float]:
        """Round values if the range has some, and else its ends."""
        if self.log and (self._low == 0 or self._high > 5 * self._least):
            ticks = [0.0] * (self._low == 0) + self._decades(most)
        else:
            ticks = self._steps(most, seconds)
        return ticks if len(ticks) > 1 else [self._low, self._high]

    def _decades(self, most: int) -> list[float]:
        powers = range(math.floor(math.log10(self._least)), math.floor(math.log10(self._high)) + 1)
        for factors in ((1, 2, 5), (1, 3), (1,)):
            ticks = [factor * 10.0**power for power in powers for factor in factors]
            ticks = [tick for tick in ticks if self._least <= tick <= self._high]
            if len(ticks) <= most:
                return ticks
        return ticks[:: math.ceil(len(ticks) / most)]

    def _steps(self, most: int, seconds: bool) -> list[float]:
        least_step = (self._high - self._low) / most
        unit = next((unit for unit in _TIME_UNITS if seconds and least_step > unit / 3), 1.0)
        unit *= 10.0 ** math.floor(math.log10(least_step / unit))
        step = next(n * unit for n in (1, 2, 5, 10, 20) if n * unit >= least_step)
        multiples = range(math.floor(self._low / step), math.ceil(self._high / step) + 1)
        return [n * step for n in multiples if self._low <= n * step <= self._high]
