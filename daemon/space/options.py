"""From a program's own list of options to a space."""

import math
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.readers.declare import listed, ranged
from paretune.daemon.space.rules import parents_first
from paretune.daemon.space.spec import Expression, Parameter, SpaceSpec, Value
from paretune.daemon.space.values import as_number, checked, label, matching, number, shown

_TRUTHS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}
_REACH = 10  # a range is narrowed to this factor on either side of the default
_MODEST_RANGE = 100  # times the default
_WIDEST_RANGE = 1e6  # a bound beyond this stands for none
_FEW_VALUES = 5  # so few whole numbers are usually codes for unrelated choices


class Option(Struct, frozen=True):
    """What is None or empty is not known."""

    name: str
    default: Value | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[Value, ...] = ()
    when: str = ""
    idle: bool = False  # it has no effect on the instances at hand
    stated_range: bool = False  # its bounds are meant for users, so a modest range is kept whole


def declare_options(builder: SpaceBuilder, options: Sequence[Option], source: str) -> None:
    """A parameter for each option whose values are known."""
    place = Location(source)
    for option in options:
        if parameter := parameter_for(option):
            builder.add(parameter, place)
            if option.when:
                builder.condition(option.name, option.when, place)


def option_value(option: Option, written: object) -> Value:
    """In the option's type, or an error that says what is allowed."""
    name, default, text = option.name, option.default, label(written)
    if isinstance(default, bool):
        if (truth := _TRUTHS.get(text.lower())) is None:
            raise InputError(f"{shown(name)} is true or false, not {shown(written)}")
        return truth
    if option.choices:
        choice = listed(name, "categorical", option.choices, None)
        return choice.typed_value(checked(choice, written))
    if not isinstance(default, int | float):
        return text
    given = int(written) if isinstance(written, bool) else written
    value = number(given, f"the value of {shown(name)}", whole=isinstance(default, int))
    low, high = _bounds(option)
    if not low <= value <= high:
        raise InputError(f"{value} is outside the range of {shown(name)}, {low:g} to {high:g}")
    return value


def parameter_for(option: Option) -> Parameter | None:
    name, default = option.name, option.default
    if choices := (False, True) if isinstance(default, bool) else option.choices:
        return listed(name, "categorical", choices, default)
    if not isinstance(default, int | float) or not math.isfinite(default):
        return None
    low, high = _bounds(option)
    whole = isinstance(default, int)
    if whole and high - low < _FEW_VALUES:
        return listed(name, "categorical", range(int(low), int(high) + 1), default)
    modest = min(_MODEST_RANGE * max(abs(default), 1), _WIDEST_RANGE)
    kept = option.stated_range and high - low <= modest
    if not kept and default > 0:
        low, high = max(low, _tidy(default / _REACH)), min(high, _tidy(default * _REACH))
    elif not kept:  # often "off" or "automatic", with the values that count above it
        low, high = max(low, default), min(high, _REACH if whole else 1)
    bounds = (math.ceil(low), math.floor(high)) if whole else (low, high)
    log = low > 0 and high >= _REACH * low
    return ranged(name, "integer" if whole else "real", bounds, default, log=log)


def _tidy(bound: float) -> float:
    return float(f"{bound:.15g}")


def _bounds(option: Option) -> tuple[float, float]:
    return (
        -math.inf if option.low is None else option.low,
        math.inf if option.high is None else option.high,
    )


def fitted(spec: SpaceSpec, options: Mapping[str, Option], names: Collection[str]) -> SpaceSpec:
    """Each of these parameters takes its option's default and legal values, or goes without one."""
    before = {each.name: each for each in spec.parameters}
    after = before | {
        name: _fitted(before[name], options[name]) for name in names if name in options
    }

    def relabelled(node: Expression) -> Expression:
        """In a rule, a default that the space did not list counts as the one that it did."""
        if node.op != "is":
            return replace(node, args=tuple(map(relabelled, node.args)))
        old, values = before[node.name], after[node.name].values
        labels = [v for v in values if (v if v in old.values else old.default) in node.labels]
        return replace(node, labels=tuple(labels))

    parameters = [
        replace(p, condition=p.condition and relabelled(p.condition)) for p in after.values()
    ]
    clauses = [replace(c, expression=relabelled(c.expression)) for c in spec.forbidden]
    spec = replace(spec, parameters=tuple(parameters), forbidden=tuple(clauses))
    return _without(spec, set(names) - set(options))


def _fitted(parameter: Parameter, option: Option) -> Parameter:
    if option.default is None:
        return parameter
    low, high = _bounds(option)
    if parameter.is_numeric:
        kind = int if parameter.kind == "integer" else float
        default = kind(option.default)
        low = kind(min(max(low, parameter.low), default))
        high = kind(max(min(high, parameter.high), default))
        return replace(
            parameter, default=default, low=low, high=high, log=parameter.log and low > 0
        )

    def is_legal(value: str) -> bool:
        if option.choices:
            return matching(list(map(label, option.choices)), value) is not None
        return (amount := as_number(value)) is None or low <= amount <= high

    own = matching(parameter.values, option.default) or label(option.default)
    values = tuple(value for value in parameter.values if value == own or is_legal(value))
    return replace(parameter, default=own, values=values if own in values else (*values, own))


def _without(spec: SpaceSpec, names: set[str]) -> SpaceSpec:
    """Rules take a parameter that is gone to be at its default. What is then never active goes."""
    if not names:
        return spec
    parameters = {each.name: each for each in spec.parameters}
    conditions: dict[str, Expression | bool] = {}

    def settled(node: Expression, otherwise: bool) -> Expression | bool:
        """`otherwise` stands for a test that is not of a listed value."""
        if names.isdisjoint(node.names()):
            return node
        if node.op == "is":
            return parameters[node.name].default in node.labels and conditions[node.name]
        if node.op not in ("and", "or"):
            return otherwise
        parts, decisive = [settled(arg, otherwise) for arg in node.args], node.op == "or"
        if decisive in parts:
            return decisive
        tests = tuple(part for part in parts if isinstance(part, Expression))
        return replace(node, args=tests) if len(tests) > 1 else next(iter(tests), not decisive)

    for name in parents_first(spec.parameters):
        condition = parameters[name].condition
        conditions[name] = now = settled(condition, True) if condition else True
        parameters[name] = replace(
            parameters[name], condition=None if isinstance(now, bool) else now
        )
        if now is False:
            names.add(name)
    clauses = ((clause, settled(clause.expression, False)) for clause in spec.forbidden)
    return replace(
        spec,
        parameters=tuple(each for name, each in parameters.items() if name not in names),
        forbidden=tuple(replace(c, expression=e) for c, e in clauses if isinstance(e, Expression)),
    )
