"""A parameter space at work: legal configurations and their neighbours."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from random import Random

import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.space.config_rules import ConfigRules
from paretune.daemon.space.enumeration import grid_configurations
from paretune.daemon.space.sampling import Sampler
from paretune.daemon.space.scale import value_count
from paretune.daemon.space.spec import Config, ConfigValue, PartialConfig, SpaceSpec, Value
from paretune.daemon.space.values import checked, shown, suggestion


class Space:
    def __init__(self, spec: SpaceSpec) -> None:
        self.spec = spec
        self.parameters = spec.parameters
        self.rules = ConfigRules(spec)
        self.index = self.rules.index
        self.conditional_parameters = spec.conditional_parameters
        self.forbidden_clauses = spec.forbidden_clauses

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return _restored, (self._encoded,)

    @cached_property
    def default(self) -> Config:
        return self.config({})

    def config(self, values: Mapping[str, object]) -> Config:
        """What is absent takes its default and what is inactive is dropped."""
        given: dict[int, ConfigValue] = {}
        for name, written in values.items():
            if name not in self.index:
                raise InputError(f"unknown parameter {shown(name)}{suggestion(name, self.index)}")
            at = self.index[name]
            if written is not None or None in self.parameters[at].typed_values:
                given[at] = checked(self.parameters[at], written)
        return self.completed(given)

    def completed(self, given: Mapping[int, ConfigValue]) -> Config:
        """As `config`, from values that are `checked`, by the index of their parameter."""
        row: PartialConfig = list(self.rules.defaults)
        for at, value in given.items():
            row[at] = value
        broken = self.rules.settle(row)
        for at in self.rules.bounds:
            if at in given and row[at] not in (None, given[at]):
                raise InputError(
                    f"{given[at]} is outside the range that the other parameters leave to "
                    f"{shown(self.parameters[at].name)}"
                )
        if broken:
            raise InputError(self.rules.why_illegal(row))
        return tuple(row)

    def config_within_fixed(self, values: Mapping[str, object]) -> Config:
        """As `config`, but fixed parameters keep their values whatever is given."""
        fixed = {each.name for each in self.parameters if each.fixed}
        return self.config({name: value for name, value in values.items() if name not in fixed})

    def values(self, config: Config) -> dict[str, Value]:
        """The active parameters by name, in the types that their file gave them."""
        pairs = zip(self.parameters, config, strict=True)
        return {
            each.name: each.typed_value(value)
            for each, value in pairs
            if value is not None and not (each.optional and value == each.default)
        }

    def seconds(self, config: Config, name: str | None) -> float | None:
        """Its value of the cutoff parameter, if one is named."""
        return float(str(config[self.index[name]])) if name else None

    def changes(self, config: Config) -> dict[str, Value]:
        """Those of its values that the default does not have."""
        rows = zip(self.parameters, config, self.default, strict=True)
        return {
            each.name: each.typed_value(value)
            for each, value, default in rows
            if value is not None and value != default
        }

    def sample(self, rng: Random) -> Config:
        return self.sampler.sample(rng, self.default, on_grid=False)

    def sample_grid(self, rng: Random) -> Config:
        return self.sampler.sample(rng, self.default, on_grid=True)

    def grid(self, index: int) -> tuple[ConfigValue, ...]:
        return self.rules.grids[index]

    @cached_property
    def is_discrete(self) -> bool:
        """Whether the grid is the whole space."""
        return all(map(self.is_on_grid, range(len(self.parameters))))

    def is_on_grid(self, index: int) -> bool:
        """Whether the grid has every value of this parameter."""
        each = self.parameters[index]
        if not each.is_numeric or each.low == each.high:
            return True
        return len(self.grid(index)) == value_count(each)

    def enumerate(self, limit: int) -> list[Config] | None:
        """Every legal configuration on the grid, or None if there are more than `limit`."""
        return grid_configurations(self.rules, self.sampler, self.default, limit)

    def all_configs(self, limit: int) -> list[Config] | None:
        """Every legal configuration. None if there are more than `limit`, or any off the grid."""
        return self.enumerate(limit) if self.is_discrete else None

    def exchange(self, config: Config, index: int, value: ConfigValue) -> Config | None:
        """One value changed, with defaults for what that activates; None if illegal or the same."""
        return self.rules.exchange(config, index, value)

    def neighbours(self, config: Config) -> list[Config]:
        """The legal configurations one exchange away on the grid."""
        found: list[Config] = []
        row, rules = list(config), self.rules
        for at, values in enumerate(self.rules.grids):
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

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.rules)

    @cached_property
    def _encoded(self) -> bytes:
        return msgspec.json.encode(self.spec)


@lru_cache(maxsize=16)
def _restored(encoded: bytes) -> Space:
    """A worker is sent the same space with every request, and builds it once."""
    return Space(msgspec.json.decode(encoded, type=SpaceSpec))
