"""A scenario's own `[parameters.NAME]` tables."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location, located
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.readers.declare import KINDS, listed, ranged
from paretune.daemon.space.spec import Parameter, ParameterKind, SpaceSpec
from paretune.daemon.space.values import checked, shown, suggestion

_KEYS = ("type", "values", "range", "step", "log", "default", "when", "format")
# What other tools call the same things.
_OTHER_WORDS = {
    **dict.fromkeys(("choices", "options", "sequence", "domain"), "values"),
    **dict.fromkeys(("min", "max", "low", "high", "lower", "upper", "bounds"), "range"),
    **dict.fromkeys(("condition", "conditions", "if", "depends_on", "requires"), "when"),
    **dict.fromkeys(("q", "by", "stride", "increment"), "step"),
    "kind": "type",
    "scale": "log",
}
_KINDS: dict[str, ParameterKind] = {
    **KINDS,
    "float": "real",
    "boolean": "categorical",
    "bool": "categorical",
}


def space_from_table(
    parameters: Mapping[str, Any],
    forbidden: Sequence[str],
    file: Path | str | None,
    line_of: Callable[[str], int | None],
) -> SpaceSpec:
    builder = SpaceBuilder()
    declare_table(builder, parameters, file, line_of)
    if forbidden:
        with located(place := Location(file, line_of("forbidden"))):
            for clause in _expressions(forbidden, "forbidden"):
                builder.forbid(clause, place)
    return builder.finish("toml", file)


def declare_table(
    builder: SpaceBuilder,
    parameters: Mapping[str, Any],
    file: Path | str | None,
    line_of: Callable[[str], int | None],
) -> None:
    """`line_of` is asked about `parameters.NAME.KEY` and `parameters.NAME`."""

    def place(*keys: str) -> Location:
        lines = (line_of(".".join(keys[:length])) for length in range(len(keys), 0, -1))
        return Location(file, next(filter(None, lines), None))

    for name, entry in parameters.items():
        table = {"values": entry} if isinstance(entry, list) else entry
        if not isinstance(table, dict):
            cause = f"{shown(name)} needs a table with 'values' or 'range', or a list of values"
            raise InputError(cause, *place("parameters", name))
        for key in table:
            if key not in _KEYS:
                raise InputError(_unknown(name, key, table[key]), *place("parameters", name, key))
        with located(declared := place("parameters", name)):
            parameter = _formatted(_parameter(name, table), table.get("format"))
            builder.add(parameter, declared, has_default="default" in table)
        if "when" in table:
            builder.drop_conditions(name)
            with located(when := place("parameters", name, "when")):
                for condition in _expressions(table["when"], "when"):
                    builder.condition(name, condition, when)


def _unknown(name: str, key: str, value: object) -> str:
    if isinstance(value, dict):
        hint = f'; a name with a dot needs quotes, as in [parameters."{name}.{key}"]'
    else:
        hint = suggestion(_OTHER_WORDS.get(key, key), _KEYS) or f"; use {', '.join(_KEYS)}"
    return f"unknown key {shown(key)} for parameter {shown(name)}{hint}"


def _expressions(given: object, key: str) -> list[str]:
    texts = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"""{key} must be text such as "mode == 'fast'", or a list of such""")
    return [str(text) for text in texts]


def _formatted(parameter: Parameter, written: object) -> Parameter:
    by_value = written if isinstance(written, dict) and parameter.values else {}
    forms = by_value.values() if by_value else [] if written is None else [written]
    if not all(isinstance(form, str) and "\0" not in form for form in forms):
        raise InputError(
            f'the format of {shown(parameter.name)} must be text such as "-k {{value}}", or a '
            "table of such texts by listed value"
        )
    if isinstance(written, str):
        return replace(parameter, format=written)
    pairs = tuple((str(checked(parameter, value)), form) for value, form in by_value.items())
    return replace(parameter, value_formats=pairs)


def _parameter(name: str, table: dict[str, Any]) -> Parameter:
    word, log, default = str(table.get("type", "")), table.get("log", False), table.get("default")
    if (kind := _KINDS.get(word.lower())) is None and "type" in table:
        raise InputError(f"unknown type {shown(word)}{suggestion(word, _KINDS)}")
    if word.lower().startswith("bool"):
        table = {"values": [False, True], **table}
    if ("values" in table) == ("range" in table):
        raise InputError(f"{shown(name)} needs either 'values' or 'range'")
    key = "values" if "values" in table else "range"
    if not isinstance(domain := table[key], list):
        raise InputError(f"the {key} of {shown(name)} must be a list in square brackets")
    if not isinstance(log, bool) or (log and key == "values"):
        raise InputError(f"log of {shown(name)} must be true or false, and goes with a range")
    if "step" in table and key == "values":
        raise InputError(f"the step of {shown(name)} goes with a range")
    if kind and (kind in ("integer", "real")) != (key == "range"):
        raise InputError(f"{shown(name)} is {kind}, which does not go with '{key}'")
    if key == "values":
        # Numbers may be codes for unrelated choices, so only `type` makes a list ordinal.
        return listed(name, kind or "categorical", domain, default)
    written = [*domain, *(table[key] for key in ("default", "step") if key in table)]
    whole = all(type(each) is int for each in written if each is not None)
    if kind is None and whole and domain == [0, 1] and "step" not in table:
        raise InputError(f'the range of {shown(name)} is unclear: add type = "real" or "integer"')
    kind = kind or ("integer" if whole else "real")
    return ranged(name, kind, domain, default, log=log, step=table.get("step"))
