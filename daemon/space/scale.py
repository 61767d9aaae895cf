"""Numeric ranges: positions in [0, 1], rounding, and the grid that local search walks on."""

from collections.abc import Sequence

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.space.spec import ConfigValue, Parameter
from paretune.daemon.space.values import decimal_places, steps_between

REAL_DIGITS = 6
INTEGER_DIGITS = 12  # what survives the way to a position and back
GRID_DIGITS = 3
GRID_POINTS = 7
SMALL_RANGE = 12  # a range in steps with no more values than this is kept whole


class Scale:
    """Some numeric parameters side by side; the last axis of each argument runs over them."""

    def __init__(self, parameters: Sequence[Parameter], digits: int | None = None) -> None:
        self.low = np.array([each.low for each in parameters], dtype=float)
        self.high = np.array([each.high for each in parameters], dtype=float)
        self._default = np.array([each.default for each in parameters], dtype=float)
        self._log = np.array([each.log for each in parameters], dtype=bool)
        self._start = self._warp(self.low)
        span = self._warp(self.high) - self._start
        self._span = np.where(span > 0, span, 1.0)
        self._default_position = self.positions(self._default)
        self._digits = np.array(
            [digits or (REAL_DIGITS if p.kind == "real" else INTEGER_DIGITS) for p in parameters]
        )
        self._width = np.where(self.high > self.low, self.high - self.low, 1.0)
        self._most_places = np.array([_most_places(each) for each in parameters], dtype=float)
        self._step = np.array([each.step or 0 for each in parameters], dtype=float)
        self._has_steps = bool(self._step.any())
        self._places = np.where(self._step > 0, self._most_places, self._places_at(self._width))
        # On a log scale, smaller values get more decimal places, where more are allowed.
        self._relative = self._log & (self._places < self._most_places)

    def positions(self, values: Floats) -> Floats:
        return (self._warp(values) - self._start) / self._span

    def values(self, positions: Floats) -> Floats:
        """Rounded and in range; the bounds and the default come back exactly."""
        values = self._start + np.clip(positions, 0.0, 1.0) * self._span
        np.exp(values, out=values, where=self._log)
        values = np.clip(self._round(values), self.low, self.high)
        np.copyto(values, self.low, where=positions <= 0)
        np.copyto(values, self.high, where=positions >= 1)
        np.copyto(values, self._default, where=positions == self._default_position)
        return values

    def inward(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and greatest values that can be taken between two computed bounds."""
        with np.errstate(all="ignore"):
            above, below = self._round(low), self._round(high)
            above = np.where(above < low, self._round(above + 10 ** -self._places_for(low)), above)
            below = np.where(
                below > high, self._round(below - 10 ** -self._places_for(high)), below
            )
        above = np.where(low <= self.low, self.low, above)
        below = np.where(high < self.low, high, below)  # a log scale cannot round below zero
        return above, np.where(high >= self.high, self.high, below)

    def _warp(self, values: Floats) -> Floats:
        warped = np.array(values, dtype=float)
        np.log(warped, out=warped, where=self._log)
        return warped

    def _places_at(self, size: Floats) -> Floats:
        places: Floats = np.minimum(self._digits - 1 - np.floor(np.log10(size)), self._most_places)
        return places

    def _places_for(self, values: Floats) -> Floats:
        if not self._relative.any():
            return self._places
        sizes = np.where(self._relative, np.minimum(values, self._width), self._width)
        return np.where(self._relative, self._places_at(sizes), self._places)

    def _round(self, values: Floats) -> Floats:
        if self._has_steps:
            steps = np.rint((values - self.low) / np.where(self._step > 0, self._step, 1.0))
            values = np.where(self._step > 0, self.low + steps * self._step, values)
        # Whole powers of ten are exact, so the results print as short decimals.
        places = self._places_for(values)
        up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
        rounded: Floats = np.rint(values * up / down) * down / up + 0.0  # + 0.0: no negative zero
        return rounded


def _most_places(parameter: Parameter) -> int:
    if parameter.kind == "integer":
        return 0
    if parameter.step:
        return decimal_places(parameter.low, parameter.step)
    return 300 if parameter.digits is None else parameter.digits


def typed(parameter: Parameter, value: float) -> int | float:
    """The value in the parameter's type; bounds and defaults stay exact past 2**53."""
    if parameter.kind == "real":
        if 1e-15 < abs(value) < 1e15 or value in (parameter.default, parameter.low, parameter.high):
            return value
        # Out here powers of ten are inexact, and rounding leaves a tail of nines.
        return min(max(float(f"{value:.15g}"), parameter.low), parameter.high)
    if abs(value) >= 2**53:
        for exact in (parameter.default, parameter.low, parameter.high):
            if float(exact) == value:
                return int(exact)
    return int(value)


def value_count(parameter: Parameter) -> int | None:
    """Of a range; None if it is continuous."""
    if not parameter.spacing:
        return None
    return int(steps_between(parameter.low, parameter.high, parameter.spacing)) + 1


def grid(parameter: Parameter) -> tuple[ConfigValue, ...]:
    """All listed values, or evenly spread round numbers with both bounds and the default."""
    if not parameter.is_numeric:
        return parameter.values
    if (count := value_count(parameter)) and count <= SMALL_RANGE:
        places = _most_places(parameter)
        return tuple(round(parameter.low + at * parameter.spacing, places) for at in range(count))
    scale = Scale([parameter], GRID_DIGITS)
    positions = np.linspace(0.0, 1.0, GRID_POINTS)
    default = scale.positions(np.array([float(parameter.default)]))[0]
    nearest = int(np.abs(positions - default).argmin())
    inner = np.delete(positions, [0, nearest, GRID_POINTS - 1])
    spread = [typed(parameter, value) for value in scale.values(inner[:, None])[:, 0].tolist()]
    return tuple(sorted({parameter.low, parameter.default, parameter.high, *spread}, key=float))
