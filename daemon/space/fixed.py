"""Parameters that are held at one value. They stay in the space, so every run is given them.

A value first becomes its parameter's default. The other values go once the rules are bound.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.space.options import Option, option_value
from paretune.daemon.space.readers.declare import listed
from paretune.daemon.space.spec import Expression, Parameter, SpaceSpec
from paretune.daemon.space.values import checked, label, shown, suggestion


def fixed_parameter(
    name: str, written: object, declared: Mapping[str, Parameter], options: Mapping[str, Option]
) -> Parameter:
    """A solver's `options` allow names and values beyond those that are declared."""
    parameter, option = declared.get(name), options.get(name)
    if parameter is None:
        if option is None:
            hint = suggestion(name, [*declared, *options])
            raise InputError(f"there is no parameter {shown(name)} to fix{hint}")
        parameter = listed(name, "categorical", [option_value(option, written)], None)
        return replace(parameter, fixed=True)
    try:
        return replace(parameter, default=checked(parameter, written), fixed=True)
    except InputError:
        if option is None or not (option.choices or isinstance(option.default, int | float)):
            raise
    value = option_value(option, written)
    if parameter.is_numeric and isinstance(value, int | float):
        kind = parameter.kind if isinstance(value, int) else "real"
        return Parameter(name, kind, value, low=value, high=value, fixed=True)
    values = {label(each): each for each in parameter.typed_values or parameter.values}
    widened = listed(name, "categorical", list((values | {label(value): value}).values()), value)
    return replace(widened, fixed=True)


def narrowed_to_fixed(spec: SpaceSpec) -> SpaceSpec:
    fixed = {each.name: each for each in spec.parameters if each.fixed}

    def rebound(node: Expression) -> Expression:
        held = fixed.get(node.name)
        if held and node.op == "is":
            return replace(node, labels=tuple(x for x in node.labels if x == held.default))
        if held and node.op == "lookup":
            return replace(node, numbers=(node.numbers[held.values.index(str(held.default))],))
        return replace(node, args=tuple(map(rebound, node.args)))

    parameters = (
        replace(_narrowed(p) if p.fixed else p, condition=p.condition and rebound(p.condition))
        for p in spec.parameters
    )
    clauses = (replace(each, expression=rebound(each.expression)) for each in spec.forbidden)
    return replace(spec, parameters=tuple(parameters), forbidden=tuple(clauses))


def _narrowed(parameter: Parameter) -> Parameter:
    value = parameter.default
    if not isinstance(value, str):
        return replace(parameter, low=value, high=value, log=False, step=None)
    typed = (parameter.typed_value(value),) if parameter.typed_values else ()
    return replace(parameter, values=(value,), typed_values=typed)
