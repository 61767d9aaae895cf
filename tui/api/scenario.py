"""Objectives, instances and limits as Python gives them, turned into a scenario's tables."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeAlias

from paretune.protocol import Budget
from paretune.protocol.durations import parse_duration
from paretune.tui.api.labels import labels, unwrapped

Duration: TypeAlias = float | str | timedelta
Objectives: TypeAlias = str | Iterable[str] | Mapping[str, str | Mapping[str, Any]]
Instances: TypeAlias = str | os.PathLike[str] | Iterable[Any]

_DIRECTIONS = {"min": False, "minimize": False, "max": True, "maximize": True}


def seconds(duration: Duration | None) -> float | None:
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    return None if duration is None else parse_duration(str(duration))


def budget_of(
    runs: int | None, target_time: Duration | None, wall_time: Duration | None
) -> Budget | None:
    budget = Budget(seconds(target_time), seconds(wall_time), unwrapped(runs))
    return None if budget == Budget() else budget


def objective_tables(objectives: Objectives) -> dict[str, dict[str, Any]]:
    """From names as `NAME[:STATISTIC]`, or a dict of "min", "max", a statistic or a table."""
    if not isinstance(objectives, Mapping):
        names = [objectives] if isinstance(objectives, str) else objectives
        objectives = {name: how or "min" for name, _, how in (n.partition(":") for n in names)}
    if not objectives:
        raise ValueError("there must be at least one objective")
    return {name: _objective(how) for name, how in objectives.items()}


def _objective(how: str | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(how, str):
        return {key: unwrapped(value) for key, value in how.items()}
    return {"maximize": _DIRECTIONS[how]} if how in _DIRECTIONS else {"statistic": how}


@dataclass
class DeclaredInstances:
    """`objects` has what the caller gave, by each name that the daemon may use for it."""

    table: dict[str, Any] = field(default_factory=dict)
    objects: dict[str, Any] = field(default_factory=dict)


def declare_instances(train: Instances | None, test: Instances | float | None) -> DeclaredInstances:
    """Each set is a folder, glob or list file, a dict by name, or a list of any objects."""
    declared = DeclaredInstances()
    named: dict[str, list[tuple[str | None, Any]]] = {}
    for key, given in (("train", train), ("test", test)):
        if isinstance(given, str | os.PathLike):
            declared.table[key] = os.fspath(given)
        elif isinstance(given, Mapping):
            named[key] = [(str(name), each) for name, each in given.items()]
        elif isinstance(given, Iterable):
            named[key] = [(_own_name(each), each) for each in given]
        elif given is not None:
            declared.table[key] = given
    nameless = [each for pairs in named.values() for name, each in pairs if name is None]
    made_up = iter(labels([unwrapped(each) for each in nameless]))
    for key, pairs in named.items():
        declared.table |= {key: [], "must_exist": False}
        for own_name, each in pairs:
            name = next(made_up) if own_name is None else own_name
            known = declared.objects.setdefault(name, each)
            if known is not each and not (_own_name(known) == _own_name(each) == name):
                raise ValueError(f"two different instances are called {name!r}")
            declared.table[key].append({"name": name})
            if os.path.exists(name):  # the daemon then knows it by its whole path
                declared.objects[os.path.abspath(name)] = each
    return declared


def _own_name(instance: object) -> str | None:
    return os.fspath(instance) if isinstance(instance, str | os.PathLike) else None
