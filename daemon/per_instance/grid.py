"""A space made discrete, whose configurations are rows of value indices called codes.

An inactive parameter has the code of its default, which is what a solver uses when not told.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.inputs import InputError
from paretune.daemon.space import Config, ConfigValue, Space, SpaceSpec
from paretune.daemon.space.constraints import constrained
from paretune.daemon.space.evaluate import CompiledExpression
from paretune.daemon.space.rules import Rules
from paretune.daemon.space.scale import Scale
from paretune.daemon.space.spec import Clause
from paretune.daemon.space.values import checked, shown, suggestion

Codes = NDArray[np.intp]

MAX_VALUES = 1500  # of all parameters together


class Settled(NamedTuple):
    codes: Codes
    active: Flags
    legal: Flags


class Grid:
    """`pins` are codes that parameters must be active with; `excluded` rows are illegal."""

    def __init__(
        self,
        spec: SpaceSpec,
        values: Sequence[Sequence[ConfigValue]],
        pins: Mapping[int, int] | None = None,
        excluded: Iterable[Sequence[int]] = (),
    ) -> None:
        self.spec, self.space, self.values = spec, Space(spec), [tuple(each) for each in values]
        self.pins, self.excluded = dict(pins or {}), {tuple(row) for row in excluded}
        self.sizes: Codes = np.array([len(each) for each in values])
        self.starts: Codes = np.cumsum(self.sizes) - self.sizes
        self.owners: Codes = np.repeat(np.arange(len(values)), self.sizes)  # of one-hot columns
        self._codes = [{value: code for code, value in enumerate(each)} for each in values]
        self.unset = self.codes(tuple(each.default for each in spec.parameters))
        self.rules = Rules(spec, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Grid, (self.spec, self.values, self.pins, self.excluded)

    @classmethod
    def of(cls, space: Space, including: Sequence[Config] = ()) -> "Grid":
        values = []
        for at, parameter in enumerate(space.parameters):
            own = {config[at] for config in (space.default, *including)}
            further = [value for value in own - set(space.grid(at)) if value is not None]
            merged = [*space.grid(at), *further]
            values.append(sorted(merged, key=float) if parameter.is_numeric else merged)
        if sum(map(len, values)) > MAX_VALUES:
            raise InputError(f"the parameters have more than the limit of {MAX_VALUES} values")
        return cls(space.spec, values)

    def restricted(self, pins: Mapping[str, object], constraints: Sequence[str]) -> "Grid":
        """A pinned number that is not on the grid takes the place of the nearest one."""
        values, pinned = [list(each) for each in self.values], dict(self.pins)
        for name, written in pins.items():
            if (at := self.space.index.get(name)) is None:
                hint = suggestion(name, self.space.index)
                raise InputError(f"unknown parameter {shown(name)}{hint}")
            value = checked(self.spec.parameters[at], written)
            pinned[at] = int(self._column(at, [value])[0])
            values[at][pinned[at]] = value
        return Grid(constrained(self.spec, constraints), values, pinned, self.excluded)

    def without(self, rows: Iterable[Sequence[int]], clauses: Sequence[Clause] = ()) -> "Grid":
        spec = replace(self.spec, forbidden=(*self.spec.forbidden, *clauses))
        return Grid(spec, self.values, self.pins, [*self.excluded, *rows])

    def codes(self, config: Config) -> Codes:
        """Numbers between grid points go to the nearest."""
        return np.asarray(self.codes_of_all([config])[0])

    def codes_of_all(self, configs: Sequence[Config]) -> Codes:
        codes = np.empty((len(configs), len(self.sizes)), dtype=np.intp)
        for at, column in enumerate(zip(*configs, strict=True)):
            default = self.spec.parameters[at].default
            codes[:, at] = self._column(at, [default if v is None else v for v in column])
        return codes

    def _column(self, at: int, values: Sequence[ConfigValue]) -> Codes:
        codes = np.array([self._codes[at].get(value, -1) for value in values])
        if between := [values[row] for row in np.flatnonzero(codes < 0).tolist()]:
            scale = Scale([self.spec.parameters[at]])
            given, own = (
                scale.positions(np.array(each, dtype=float)[:, None])
                for each in (between, self.values[at])
            )
            codes[codes < 0] = np.abs(given - own.T).argmin(axis=1)
        return codes

    def configs(self, codes: Codes) -> list[Config]:
        states = np.where(self.apply_rules(codes).active, codes, -1).tolist()
        tables = [(*values, None) for values in self.values]
        return [
            tuple(table[code] for table, code in zip(tables, row, strict=True)) for row in states
        ]

    def one_hot(self, codes: Codes) -> Floats:
        matrix = np.zeros((len(codes), len(self.owners)))
        np.put_along_axis(matrix, codes + self.starts, 1.0, axis=1)
        return matrix

    def columns(self, at: int) -> slice:
        """Where a parameter's values are in a one-hot row."""
        return slice(self.starts[at], self.starts[at] + self.sizes[at])

    def random(self, rng: np.random.Generator, count: int) -> Codes:
        """Uniform rows, whatever the rules say."""
        return rng.integers(self.sizes, size=(count, len(self.sizes)))

    def apply_rules(self, codes: Codes) -> Settled:
        """Set the pins and reset inactive parameters. `excluded` is left to `settle`."""
        states, legal = np.array(codes.T, order="C"), np.ones(len(codes), dtype=bool)
        for at, code in self.pins.items():
            states[at] = code
        for at in self.rules.dependents:
            active = self.rules.conditions[at](states) if at in self.rules.conditions else True
            if at in self.rules.bounds:
                bounded, inside = self.within_bounds(at, states)
                active = active & bounded
                legal &= inside | ~active
            states[at] = np.where(active, states[at], self.sizes[at])
        for clause in self.rules.clauses:
            legal &= np.logical_not(clause(states))
        is_active = self.sizes > states.T
        legal &= is_active[:, list(self.pins)].all(axis=1)
        return Settled(np.where(is_active, states.T, self.unset), is_active, legal)

    def if_legal(self, wanted: Codes, otherwise: Codes) -> Codes:
        codes, _, legal = self.apply_rules(wanted)
        return np.where(legal[:, None], codes, otherwise)

    def settle(self, codes: Codes) -> Settled:
        settled = self.apply_rules(codes)
        if self.excluded:
            settled.legal[[tuple(row) in self.excluded for row in settled.codes.tolist()]] = False
        return settled

    def within_bounds(self, at: int, states: Any) -> tuple[Flags, Flags]:
        """Whether a parameter's dependent bounds are defined, and whether it keeps to them."""
        low, high = self.rules.bounds[at].of_batch(states)
        value = self.value(self.spec.parameters[at].name)(states)
        return ~np.isnan(low + high), (low <= value) & (value <= high)

    @cached_property
    def free(self) -> list[int]:
        """The parameters that leave a choice."""
        return [at for at, size in enumerate(self.sizes) if size > 1 and at not in self.pins]

    @cached_property
    def ruled(self) -> list[int]:
        """Those of them that some rule reads or decides."""
        rules = self.rules
        return [at for at in self.free if not rules.is_free[at] or at in rules.conditions]

    @cached_property
    def cells(self) -> int:
        return math.prod(self.sizes[self.free].tolist())

    # The leaves of expressions. They read a state by parameter: its code, or its size if inactive.

    def value(self, name: str) -> CompiledExpression:
        return self.lookup(name, [float(each) for each in self.values[self.space.index[name]]])

    def member(self, name: str, labels: Sequence[str]) -> CompiledExpression:
        at = self.space.index[name]
        table = np.array([*(value in labels for value in self.values[at]), False])
        return lambda states: table[states[at]]

    def lookup(self, name: str, numbers: Sequence[float]) -> CompiledExpression:
        at, table = self.space.index[name], np.array([*numbers, np.nan])
        return lambda states: table[states[at]]
