"""Making room in a space for configurations that lie outside it."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.space.spec import Expression, Parameter, SpaceSpec, Value
from paretune.daemon.space.values import checked, label, matching, number, shown

_NOT_SET = "(not set)"


def widened(spec: SpaceSpec, configs: Sequence[Mapping[str, Value]]) -> SpaceSpec:
    """It is only fit to hold these configurations: conditions stay, but nothing is forbidden."""
    parameters = {each.name: each for each in spec.parameters}
    conditions = [each.condition for each in spec.parameters if each.condition]
    for name in dict.fromkeys(name for config in configs for name in config):
        values = [config[name] for config in configs if name in config]
        parameter = parameters.get(name) or Parameter(
            name, "categorical", _NOT_SET, (_NOT_SET,), optional=True
        )
        if all(_has(parameter, value) for value in values):
            continue
        if parameter.is_numeric and all(isinstance(value, int | float) for value in values):
            parameters[name] = _stretched(parameter, values)
        elif any(_computes_with(condition, name) for condition in conditions):
            raise InputError(f"a condition computes with {shown(name)}, so it takes no new value")
        else:
            parameters[name] = _listing(parameter, values)
    return replace(spec, parameters=tuple(parameters.values()), forbidden=())


def _has(parameter: Parameter, value: Value) -> bool:
    try:
        checked(parameter, value)
    except InputError:
        return False
    return True


def _stretched(parameter: Parameter, values: Sequence[Value]) -> Parameter:
    what, whole = f"the value of {shown(parameter.name)}", parameter.kind == "integer"
    ends = [parameter.low, parameter.high, *(number(value, what, whole=whole) for value in values)]
    return replace(parameter, low=min(ends), high=max(ends), log=False, step=None, digits=None)


def _listing(parameter: Parameter, values: Sequence[Value]) -> Parameter:
    known = parameter.typed_values or parameter.values or (parameter.default,)
    typed = dict(zip(parameter.values or map(label, known), known, strict=True))
    typed |= {label(value): value for value in values if matching([*typed], value) is None}
    return Parameter(
        parameter.name,
        "categorical",
        label(parameter.default),
        tuple(typed),
        condition=parameter.condition,
        typed_values=tuple(typed.values()),
        optional=parameter.optional,
    )


def _computes_with(node: Expression, name: str) -> bool:
    return (node.op != "is" and node.name == name) or any(
        _computes_with(a, name) for a in node.args
    )
