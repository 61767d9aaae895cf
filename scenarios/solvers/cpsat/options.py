"""CP-SAT's parameters, and their text form."""

from collections.abc import Iterator, Sequence
from io import StringIO
from typing import Any

from google.protobuf import text_format
from ortools.sat.sat_parameters_pb2 import SatParameters

from paretune.scenarios.solvers.files import opened
from paretune.scenarios.solvers.interface import Config, Option, Value, as_text, changed

_FIELDS = SatParameters.DESCRIPTOR.fields_by_name
_WORKERS = ("num_workers", "num_search_workers")


def options(instances: Sequence[str]) -> Iterator[Option]:
    for name, field in _FIELDS.items():
        choices = [value.name for value in field.enum_type.values] if field.enum_type else []
        yield Option(name, _default(name), choices=choices)


def settings(config: Config) -> Config:
    """CP-SAT treats some parameters differently once they are set, even to their defaults."""
    named = {"num_workers" if name == "threads" else name: value for name, value in config.items()}
    return changed({"num_workers": 1, **named}, _default)


def arguments(settings: Config) -> list[str]:
    """Together they are the value of `--params`."""
    return [f"{name}:{_text(name, value)}" for name, value in settings.items()]


def write(settings: Config) -> str:
    """For `solver.parameters.parse_text_format(text)`."""
    return "".join(f"{name}: {_text(name, value)}\n" for name, value in settings.items())


def read(path: str) -> Config:
    try:
        with opened(path) as text:
            parameters = text_format.Parse(text.read(), SatParameters())
    except text_format.ParseError as error:
        raise ValueError(f"line {error}") from None
    config: dict[str, Value] = {}
    for field, value in parameters.ListFields():
        if field.is_repeated:
            value = f"[{', '.join(_printed(field, item) for item in value)}]"
        elif field.enum_type:
            value = _printed(field, value)
        config["threads" if field.name in _WORKERS else field.name] = value
    return config


def _default(name: str) -> Value | None:
    """A list, such as `subsolvers`, is given in its text form."""
    if (field := _FIELDS.get(name)) is None:
        return None
    if field.is_repeated:
        return "[]"
    default: Value = field.default_value
    return field.enum_type.values_by_number[default].name if field.enum_type else default


def _text(name: str, value: Value) -> str:
    field = _FIELDS[name]
    if field.type == field.TYPE_STRING and not field.is_repeated:
        return _printed(field, value)
    return as_text(value)


def _printed(field: Any, value: object) -> str:
    text_format.PrintFieldValue(field, value, out := StringIO(), as_one_line=True)
    return out.getvalue()
