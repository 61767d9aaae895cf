"""Whole batches of configurations as matrices, for model-based search.

A cell holds the index of a categorical or ordinal value, a number's position in [0, 1] on its
linear or log scale, or NaN where the parameter is inactive.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.arrays import Floats
from paretune.daemon.space.evaluate import CompiledExpression
from paretune.daemon.space.rules import Rules
from paretune.daemon.space.scale import Scale, typed
from paretune.daemon.space.space import Space
from paretune.daemon.space.spec import Config, ConfigValue


class _Encoding:
    """What is worked out once per space. Its rules read a matrix with a row per parameter."""

    def __init__(self, space: Space) -> None:
        self._space, parameters = space, space.parameters
        self.codes = [{value: code for code, value in enumerate(p.values)} for p in parameters]
        self.numeric = [at for at, each in enumerate(parameters) if each.is_numeric]
        self.scale = Scale([parameters[at] for at in self.numeric])
        self.stepped = [
            at for at in self.numeric if parameters[at].spacing or parameters[at].digits is not None
        ]
        self.stepped_scale = Scale([parameters[at] for at in self.stepped])
        self.listed = np.array([[not each.is_numeric] for each in parameters])
        self.top = np.array([[1.0 if p.is_numeric else len(p.values) - 1] for p in parameters])
        self.defaults = self.encode([tuple(each.default for each in parameters)]).T
        self.rules = Rules(space.spec, self)

    def encode(self, configs: Sequence[Config]) -> Floats:
        matrix = np.empty((len(configs), len(self.codes)))
        for at, column in enumerate(zip(*configs, strict=True)):
            # numpy turns None into NaN.
            matrix[:, at] = list(map(self.codes[at].get, column)) if self.codes[at] else column
        matrix[:, self.numeric] = self.scale.positions(matrix[:, self.numeric])
        return matrix

    def value(self, name: str) -> CompiledExpression:
        at = self._space.index[name]
        scale = Scale([self._space.parameters[at]])
        return lambda columns: scale.values(columns[at])

    def member(self, name: str, labels: Sequence[str]) -> CompiledExpression:
        at, members = self._space.index[name], frozenset(labels)
        if len(labels) == 1:
            code = self.codes[at][labels[0]]
            return lambda columns: columns[at] == code
        return _table(at, np.array([*(value in members for value in self.codes[at]), False]))

    def lookup(self, name: str, numbers: Sequence[float]) -> CompiledExpression:
        return _table(self._space.index[name], np.array([*numbers, np.nan]))


def _table(at: int, entries: NDArray[np.generic]) -> CompiledExpression:
    """Reads `entries` by value index; the last one stands for an inactive parameter."""
    return lambda columns: entries[np.fmin(columns[at], len(entries) - 1).astype(np.intp)]


_encoding = lru_cache(maxsize=16)(_Encoding)


def encode(space: Space, configs: Sequence[Config]) -> Floats:
    return _encoding(space).encode(configs)


def settle(space: Space, matrix: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The nearest well-formed rows, as a new matrix, and which of them are legal."""
    encoding = _encoding(space)
    rules = encoding.rules
    columns = np.array(matrix.T, dtype=float, order="C")
    np.copyto(columns, encoding.defaults, where=np.isnan(columns))
    np.clip(columns, 0.0, encoding.top, out=columns)
    np.rint(columns, out=columns, where=encoding.listed)
    if encoding.stepped:
        scale = encoding.stepped_scale
        columns[encoding.stepped] = scale.positions(scale.values(columns[encoding.stepped].T)).T
    illegal = np.zeros(len(matrix), dtype=bool)
    for at in rules.dependents:
        if at in rules.conditions:
            columns[at] = np.where(rules.conditions[at](columns), columns[at], np.nan)
        if bounds := rules.bounds.get(at):
            low, high = bounds.of_batch(columns)
            illegal |= (low > high) & ~np.isnan(columns[at])
            scale = bounds.scale
            values = np.clip(np.clip(scale.values(columns[at]), low, high), scale.low, scale.high)
            columns[at] = scale.positions(values)
    for clause in rules.clauses:
        illegal |= clause(columns)
    return columns.T, ~illegal


def decode(space: Space, row: Floats) -> Config:
    """The configuration that a settled row stands for."""
    encoding = _encoding(space)
    cells = np.array(row, dtype=float)
    cells[encoding.numeric] = encoding.scale.values(cells[encoding.numeric])
    config: list[ConfigValue | None] = []
    for parameter, cell in zip(space.parameters, cells.tolist(), strict=True):
        if cell != cell:
            config.append(None)
        else:
            config.append(
                parameter.values[round(cell)] if parameter.values else typed(parameter, cell)
            )
    return tuple(config)
