"""A space's rules applied to one configuration. `vectors` applies them to batches."""

from functools import cached_property
from heapq import heappop, heappush
from math import isnan

from paretune.daemon.space.evaluate import ConfigLeaves
from paretune.daemon.space.rules import Rules
from paretune.daemon.space.scale import grid, typed
from paretune.daemon.space.spec import Config, ConfigValue, PartialConfig, SpaceSpec
from paretune.daemon.space.values import shown


class ConfigRules(Rules):
    def __init__(self, spec: SpaceSpec) -> None:
        self.spec = spec
        self.parameters = spec.parameters
        self.index = {parameter.name: at for at, parameter in enumerate(self.parameters)}
        self.defaults = [parameter.default for parameter in self.parameters]
        super().__init__(spec, ConfigLeaves(self.parameters, self.index))

    def exchange(self, config: Config, index: int, value: ConfigValue) -> Config | None:
        """Looks only at the rules that the one change can reach."""
        if config[index] is None or config[index] == value:
            return None
        row = list(config)
        row[index] = value
        if index in self.bounds and self.decide(row, index, value) != (value, True):
            return None
        clauses = set(self.clauses_of[index])
        waiting, done = list(self.child_ranks[index]), -1  # sorted, and so a heap
        while waiting:
            if (rank := heappop(waiting)) == done:
                continue
            at, done = self.order[rank], rank
            row[at], possible = self.decide(row, at, row[at])
            if not possible:
                return None
            if row[at] != config[at]:
                clauses.update(self.clauses_of[at])
                for child in self.child_ranks[at]:
                    heappush(waiting, child)
        for clause in clauses:
            if self.clauses[clause](row):
                return None
        return tuple(row)

    def decide(
        self, row: PartialConfig, at: int, wanted: ConfigValue | None
    ) -> tuple[ConfigValue | None, bool]:
        """The value a parameter takes once its parents have theirs, and whether it has any room."""
        condition = self.conditions.get(at)
        if condition is not None and not condition(row):
            return None, True
        value = self.defaults[at] if wanted is None else wanted
        if at not in self.bounds:
            return value, True
        low, high = self.bounds[at].of_one(row)
        if isnan(low) or isnan(high):
            return None, True
        if low > high or low <= float(value) <= high:
            return value, low <= high
        return typed(self.parameters[at], low if float(value) < low else high), True

    def settle(self, row: PartialConfig) -> list[int]:
        """Applies conditions and bounds in place. Returns the parameters that make it illegal."""
        blamed: list[int] = []
        for at in self.dependents:
            row[at], possible = self.decide(row, at, row[at])
            if not possible:
                blamed += [self.index[name] for name in self.parameters[at].parents()]
        for clause, reads in zip(self.clauses, self.clause_reads, strict=True):
            if clause(row):
                blamed += reads
        return blamed

    def why_illegal(self, row: PartialConfig) -> str:
        for clause, holds in zip(self.spec.forbidden, self.clauses, strict=True):
            if holds(row):
                return f"forbidden by {shown(clause.text)}"
        at = next(at for at in self.bounds if not self.decide(row, at, row[at])[1])
        return f"the other parameters leave no value to {shown(self.parameters[at].name)}"

    @cached_property
    def grids(self) -> list[tuple[ConfigValue, ...]]:
        return [grid(parameter) for parameter in self.parameters]
