"""A parameter space at work: legal configurations and their neighbours."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from math import isnan
from random import Random

import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.space.enumeration import grid_configurations
from paretune.daemon.space.evaluate import ConfigLeaves
from paretune.daemon.space.rules import Rules
from paretune.daemon.space.sampling import Sampler
from paretune.daemon.space.scale import grid, typed
from paretune.daemon.space.spec import Config, SpaceSpec, Value
from paretune.daemon.space.values import checked, shown, suggestion

Row = list[Value | None]


class Space:
    def __init__(self, spec: SpaceSpec) -> None:
        self.spec = spec
        self.parameters = spec.parameters
        self.index = {parameter.name: at for at, parameter in enumerate(self.parameters)}
        self.conditional_parameters = spec.conditional_parameters
        self.forbidden_clauses = spec.forbidden_clauses
        self.rules = Rules(spec, ConfigLeaves(self.parameters, self.index))
        self._defaults = [parameter.default for parameter in self.parameters]

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return _restored, (self._encoded,)

    @cached_property
    def default(self) -> Config:
        return self.config({})

    def config(self, values: Mapping[str, object]) -> Config:
        """What is absent takes its default and what is inactive is dropped."""
        row: Row = list(self._defaults)
        given: dict[int, Value] = {}
        for name, written in values.items():
            if name not in self.index:
                raise InputError(f"unknown parameter {shown(name)}{suggestion(name, self.index)}")
            at = self.index[name]
            if written is not None:
                row[at] = given[at] = checked(self.parameters[at], written)
        broken = self.settle(row)
        for at in self.rules.bounds:
            if at in given and row[at] not in (None, given[at]):
                raise InputError(
                    f"{given[at]} is outside the range that the other parameters leave to "
                    f"{shown(self.parameters[at].name)}"
                )
        if broken:
            raise InputError(self.why_illegal(row))
        return tuple(row)

    def values(self, config: Config) -> dict[str, Value]:
        """The active parameters by name."""
        pairs = zip(self.index, config, strict=True)
        return {name: value for name, value in pairs if value is not None}

    def changes(self, config: Config) -> dict[str, Value]:
        """Those of its values that the default does not have."""
        rows = zip(self.index, config, self.default, strict=True)
        return {
            name: value for name, value, default in rows if value is not None and value != default
        }

    def sample(self, rng: Random) -> Config:
        return self.sampler.sample(rng, on_grid=False)

    def sample_grid(self, rng: Random) -> Config:
        return self.sampler.sample(rng, on_grid=True)

    def grid(self, index: int) -> tuple[Value, ...]:
        return self._grids[index]

    @cached_property
    def is_discrete(self) -> bool:
        """Whether the grid is the whole space."""
        return all(
            not each.is_numeric
            or each.low == each.high
            or (each.kind == "integer" and len(values) == each.high - each.low + 1)
            for each, values in zip(self.parameters, self._grids, strict=True)
        )

    def enumerate(self, limit: int) -> list[Config] | None:
        """Every legal configuration on the grid, or None if there are more than `limit`."""
        return grid_configurations(self, limit)

    def exchange(self, config: Config, index: int, value: Value) -> Config | None:
        """One value changed, with defaults for what that activates; None if illegal or the same."""
        if config[index] is None or config[index] == value:
            return None
        rules, row = self.rules, list(config)
        row[index] = value
        if index in rules.bounds and self.decide(row, index, value) != (value, True):
            return None
        clauses = set(rules.clauses_of[index])
        waiting, done = list(rules.child_ranks[index]), -1  # sorted, and so a heap
        while waiting:
            if (rank := heappop(waiting)) == done:
                continue
            at, done = rules.order[rank], rank
            row[at], possible = self.decide(row, at, row[at])
            if not possible:
                return None
            if row[at] != config[at]:
                clauses.update(rules.clauses_of[at])
                for child in rules.child_ranks[at]:
                    heappush(waiting, child)
        for clause in clauses:
            if rules.clauses[clause](row):
                return None
        return tuple(row)

    def neighbours(self, config: Config) -> list[Config]:
        """The legal configurations one exchange away on the grid."""
        found: list[Config] = []
        row, rules = list(config), self.rules
        for at, values in enumerate(self._grids):
            if (current := config[at]) is None:
                continue
            if not rules.is_free[at]:
                found += filter(None, [self.exchange(config, at, value) for value in values])
                continue
            for value in values:
                if value != current:
                    row[at] = value
                    found.append(tuple(row))
            row[at] = current
        return found

    def decide(self, row: Row, at: int, wanted: Value | None) -> tuple[Value | None, bool]:
        """The value a parameter takes once its parents have theirs, and whether it has any room."""
        condition = self.rules.conditions.get(at)
        if condition is not None and not condition(row):
            return None, True
        value = self._defaults[at] if wanted is None else wanted
        if at not in self.rules.bounds:
            return value, True
        low, high = self.rules.bounds[at].of_one(row)
        if isnan(low) or isnan(high):
            return None, True
        if low > high or low <= float(value) <= high:
            return value, low <= high
        return typed(self.parameters[at], low if float(value) < low else high), True

    def settle(self, row: Row) -> list[int]:
        """Applies conditions and bounds in place. Returns the parameters that make it illegal."""
        blamed: list[int] = []
        for at in self.rules.dependents:
            row[at], possible = self.decide(row, at, row[at])
            if not possible:
                blamed += [self.index[name] for name in self.parameters[at].parents()]
        for clause, reads in zip(self.rules.clauses, self.rules.clause_reads, strict=True):
            if clause(row):
                blamed += reads
        return blamed

    def why_illegal(self, row: Row) -> str:
        for clause, holds in zip(self.spec.forbidden, self.rules.clauses, strict=True):
            if holds(row):
                return f"forbidden by {shown(clause.text)}"
        at = next(at for at in self.rules.bounds if not self.decide(row, at, row[at])[1])
        return f"the other parameters leave no value to {shown(self.parameters[at].name)}"

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self)

    @cached_property
    def _grids(self) -> list[tuple[Value, ...]]:
        return [grid(parameter) for parameter in self.parameters]

    @cached_property
    def _encoded(self) -> bytes:
        return msgspec.json.encode(self.spec)


@lru_cache(maxsize=16)
def _restored(encoded: bytes) -> Space:
    """A worker is sent the same space with every request, and builds it once."""
    return Space(msgspec.json.decode(encoded, type=SpaceSpec))
