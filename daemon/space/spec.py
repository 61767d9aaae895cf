"""A parameter space as plain data, which sessions store as JSON."""

from typing import Literal

from msgspec import Struct

from paretune.protocol.runs import Value as Value

# A listed value is held as its text, since Python takes 1, 1.0 and True for the same key.
ConfigValue = str | int | float
# One entry per parameter, None where it is inactive, so equal configurations are equal tuples.
Config = tuple[ConfigValue | None, ...]
PartialConfig = list[ConfigValue | None]  # one that is being put together
Belief = tuple[tuple[str, float], ...]  # see `beliefs`
ParameterKind = Literal["categorical", "ordinal", "integer", "real"]


class Expression(Struct, frozen=True, omit_defaults=True):
    """A node of a condition, a forbidden clause or a dependent bound.

    The leaves are `number` (`numbers[0]`), `value` (of the numeric parameter `name`), `is`
    (whether `name` has one of `labels`) and `lookup` (the entry of `numbers` at the position of
    `name`'s value). Any other `op` is an operator or function applied to `args`.
    """

    op: str
    args: tuple["Expression", ...] = ()
    name: str = ""
    labels: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()

    def names(self) -> list[str]:
        """The parameters it reads, in order of first use."""
        found = [self.name] if self.name else [name for arg in self.args for name in arg.names()]
        return list(dict.fromkeys(found))


class Parameter(Struct, frozen=True, omit_defaults=True):
    """Categorical and ordinal parameters have `values`; the others run from `low` to `high`."""

    name: str
    kind: ParameterKind
    default: ConfigValue
    values: tuple[str, ...] = ()
    low: int | float = 0
    high: int | float = 0
    log: bool = False
    switch: str | None = None  # irace: what stands directly before the value on the command line
    digits: int | None = None  # decimal places of a real
    # Bounds that depend on other parameters narrow `low` and `high`.
    dependent_low: Expression | None = None
    dependent_high: Expression | None = None
    condition: Expression | None = None
    typed_values: tuple[Value, ...] = ()  # `values` as their file had them, unless all are text
    step: int | float | None = None  # its values are `low` plus whole multiples of this
    fixed: bool = False  # the user holds it at its default
    format: str | None = None  # on the command line, in place of the target's
    value_formats: tuple[tuple[str, str], ...] = ()  # for single values, in place of that
    optional: bool = False  # at its default it is left out, so the target keeps its own
    belief: Belief = ()

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "real")

    @property
    def has_dependent_bounds(self) -> bool:
        return self.dependent_low is not None or self.dependent_high is not None

    @property
    def spacing(self) -> int | float:
        """Between neighbouring values of a range; 0 if it is continuous."""
        return self.step or int(self.kind == "integer")

    def typed_value(self, value: ConfigValue) -> Value:
        """The value as a function target and JSON output get it."""
        return self.typed_values[self.values.index(str(value))] if self.typed_values else value

    def format_for(self, text: str) -> str | None:
        return next((form for value, form in self.value_formats if value == text), self.format)

    def parents(self) -> list[str]:
        """The parameters that decide whether this one is active, or what its bounds are."""
        parts = (self.condition, self.dependent_low, self.dependent_high)
        return list(dict.fromkeys(name for part in parts if part for name in part.names()))


class Clause(Struct, frozen=True):
    """A forbidden combination, with the text that messages quote."""

    text: str
    expression: Expression


class SpaceSpec(Struct, frozen=True):
    parameters: tuple[Parameter, ...]
    forbidden: tuple[Clause, ...] = ()
    dialect: str = "toml"
    notes: tuple[str, ...] = ()  # what the user should hear about how the file was read

    @property
    def conditional_parameters(self) -> int:
        return sum(parameter.condition is not None for parameter in self.parameters)

    @property
    def forbidden_clauses(self) -> int:
        return len(self.forbidden)
