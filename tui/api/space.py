"""A space as Python gives it, turned into a scenario's keys."""

import os
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, runtime_checkable

from paretune.protocol.runs import Value
from paretune.tui.api.labels import is_plain, labels, unwrapped
from paretune.tui.api.sent_files import store


@runtime_checkable
class ConfigurationSpace(Protocol):
    """Of the library ConfigSpace, 1.0 or later."""

    def to_serialized_dict(self) -> dict[str, Any]: ...

    def to_json(self, path: Any) -> None: ...


SpaceLike: TypeAlias = ConfigurationSpace | Mapping[str, Any] | str | os.PathLike[str]
Config: TypeAlias = dict[str, Any]
Objects: TypeAlias = dict[str, dict[Value, Any]]  # by parameter and label


@dataclass(frozen=True)
class DeclaredSpace:
    """`objects` are the choices that the daemon knows only by a label, such as a class."""

    keys: dict[str, Any]
    objects: Objects = field(default_factory=dict)

    def with_labels(self, config: Mapping[str, Any]) -> dict[str, Value]:
        return {
            name: _as_listed(unwrapped(value), self.objects.get(name, {}))
            for name, value in config.items()
        }


def declare_space(space: SpaceLike) -> DeclaredSpace:
    if isinstance(space, str | os.PathLike):
        return DeclaredSpace({"space": os.fspath(space)})
    if isinstance(space, ConfigurationSpace):
        return DeclaredSpace({"space": str(store("space.json", space.to_json))})
    if not isinstance(space, Mapping) or not all(isinstance(name, str) for name in space):
        raise TypeError("the space must be a dict by name, a file or a ConfigurationSpace")
    if not space:
        raise ValueError("the space has no parameters")
    tables = {name: _table(name, entry) for name, entry in space.items()}
    objects = {name: found for name, table in tables.items() if (found := _label_values(table))}
    return DeclaredSpace({"parameters": tables}, objects)


def _table(name: str, entry: Any) -> dict[str, Any]:
    table = dict(entry) if isinstance(entry, Mapping) else _short_form(name, entry)
    table = {key: unwrapped(value) for key, value in table.items()}
    for key in ("range", "values"):
        if isinstance(table.get(key), Iterable) and not isinstance(table[key], str):
            table[key] = [unwrapped(each) for each in table[key]]
    if isinstance(bounds := table.get("range"), list):
        if not all(map(is_plain, bounds)):
            raise ValueError(f"the bounds of {name!r} must be finite numbers")
        # Python's types say what TOML's leave open in `[0, 1]`.
        numbers = [*bounds, table.get("default", 0), table.get("step", 1)]
        table.setdefault("type", "integer" if all(type(n) is int for n in numbers) else "real")
    return table


def _short_form(name: str, entry: Any) -> dict[str, Any]:
    if isinstance(entry, range):
        ends = sorted([*entry[:1], *entry[-1:]])
        return {"range": ends, "step": abs(entry.step)} if len(entry) > 1 else {"values": entry}
    if isinstance(entry, tuple) and len(entry) > 1 and all(map(_is_number, entry[:2])):
        if entry[2:] not in ((), ("log",)):
            forms = '(low, high), (low, high, "log"), or a list of choices'
            raise ValueError(f"{name!r} is {entry!r}; write {forms}")
        return {"range": entry[:2], "log": len(entry) > 2}
    if isinstance(entry, Set):  # whose order, and so its default, would differ from run to run
        return {"values": sorted(entry, key=repr)}
    if isinstance(entry, Iterable) and not isinstance(entry, str):
        return {"values": entry}
    if not is_plain(unwrapped(entry)):
        raise TypeError(f"{name!r} needs (low, high), a list of choices or a dict, not {entry!r}")
    return {"values": [entry]}


def _is_number(value: object) -> bool:
    return type(unwrapped(value)) in (int, float)


def _label_values(table: dict[str, Any]) -> dict[Value, Any]:
    """Puts labels in the place of the choices that JSON cannot carry, and returns those."""
    values = table.get("values")
    if not isinstance(values, list) or all(map(is_plain, values)):
        return {}
    pairs = list(zip(labels(values), values, strict=True))
    objects: dict[Value, Any] = {label: value for label, value in pairs if not is_plain(value)}
    table["values"] = [value if is_plain(value) else label for label, value in pairs]
    if "default" in table:
        table["default"] = _as_listed(table["default"], objects)
    return objects


def _as_listed(value: Any, objects: Mapping[Value, Any]) -> Value:
    """What is not among them goes as text, for the daemon to refuse."""
    if is_plain(value):
        return value
    same = (label for label, each in objects.items() if each is value or each == value)
    return next(same, repr(value))
