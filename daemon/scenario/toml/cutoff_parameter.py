"""A parameter whose values are the seconds that a run is given."""

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, finite, located, quoted
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import ScenarioKeys
from paretune.daemon.space import Space, SpaceSpec
from paretune.daemon.target.command import command_template
from paretune.daemon.target.spec import Target

_KEY = "cutoff_parameter"


def cutoff_parameter(document: Document, top: ScenarioKeys, space: SpaceSpec) -> str | None:
    """It is a key of [target], and also of [compare]."""
    tables = {"target": top.target, "compare": top.compare}
    given = {table: str(keys[_KEY]) for table, keys in tables.items() if _KEY in keys}
    for table, name in given.items():
        with located(document.place(table, _KEY)):
            _check_cutoffs(Space(space), name)
    if len(set(given.values())) > 1:
        raise document.error(f"[target] names another {_KEY}", "compare", _KEY)
    return next(iter(given.values()), None)


def stopped_by_runner(document: Document, target: Target, space: SpaceSpec, name: str) -> Target:
    """With the parameter as its limit, if the target need not know it. Else the target gets it."""
    used = command_template(target, [parameter.name for parameter in space.parameters]).used
    is_told = target.tell_cutoff if target.function else not used.isdisjoint(("cutoff", name))
    reports = target.progress and target.anytime
    if is_told or not reports or target.simulated or target.protocol != "plain":
        return target
    values = next(each.values for each in space.parameters if each.name == name)
    if (longest := max(map(float, values))) > target.cutoff:
        cause = f"the cutoff must be at least {longest:g} s, the largest value of {quoted(name)}"
        raise document.error(cause, "target", "cutoff")
    read = [each.parents() for each in space.parameters]
    if any(name in names for names in (*read, *(c.expression.names() for c in space.forbidden))):
        cause = f"a condition or forbidden clause names {quoted(name)}, yet runs share its values"
        raise document.error(cause, "target", _KEY)
    return replace(target, cutoff_parameter=name)


def _check_cutoffs(space: Space, name: str) -> None:
    if name not in space.index:
        raise InputError(f"no parameter {quoted(name)}; {suggestion(name, space.index)}")
    parameter, subject = space.parameters[space.index[name]], f"the cutoff parameter {quoted(name)}"
    if parameter.is_numeric:
        raise InputError(f"{subject} is a range; list its values, as in {{1, 2, 3, 5, 10}}")
    if parameter.condition is not None:
        raise InputError(f"{subject} has a condition, but every configuration needs a cutoff")
    for value in parameter.values:
        if (finite(value) or 0) <= 0:
            raise InputError(f"{subject} has the value {quoted(value)}, which is not seconds")
        try:
            space.config({name: value})
        except InputError as error:
            raise InputError(f"the default with {subject} at {value}: {error.cause}") from None
