"""Objectives, instances and limits as Python gives them, turned into a scenario's tables."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeAlias

from paretune.protocol import Budget
from paretune.protocol.durations import parse_duration
from paretune.protocol.sessions import MEASURED
from paretune.tui.api.labels import labels, unwrapped
from paretune.tui.api.space import DeclaredSpace

Duration: TypeAlias = float | str | timedelta
Objectives: TypeAlias = str | Iterable[str] | Mapping[str, str | Mapping[str, Any]]
Instances: TypeAlias = str | os.PathLike[str] | Iterable[Any]

LONGEST_CUTOFF = 86_400.0  # seconds, where one is needed and none is given
EXACT_FRONT_SIZE = 100  # where nothing is random, a member costs no runs to validate
_USUAL_RUNS = 100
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


def first_budget(
    runs: int | None, target_time: Duration | None, wall_time: Duration | None
) -> Budget:
    """Runs that mostly wait, or return at once, would take very long to use up CPU time."""
    given = budget_of(runs, target_time, target_time if wall_time is None else wall_time)
    return given or Budget(runs=_USUAL_RUNS)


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


def scenario_tables(
    name: str,
    space: DeclaredSpace,
    target: Mapping[str, Any],
    instances: DeclaredInstances,
    objectives: Mapping[str, Any],
    forbidden: str | Iterable[str],
    fixed: Mapping[str, Any] | None,
    initial: Iterable[Mapping[str, Any]],
) -> dict[str, Any]:
    search: dict[str, Any] = {"initial": list(map(space.with_labels, initial))}
    is_exact = target["deterministic"] and objectives.keys().isdisjoint(MEASURED)
    if is_exact and len(objectives) > 1 and not instances.table:
        search["front_size"] = EXACT_FRONT_SIZE
    return {
        "name": name,
        **space.keys,
        "forbidden": [forbidden] if isinstance(forbidden, str) else list(forbidden),
        "fixed": space.with_labels(fixed or {}),
        "target": target,
        "instances": instances.table,
        "objectives": objectives,
        "search": search,
    }


def _own_name(instance: object) -> str | None:
    return os.fspath(instance) if isinstance(instance, str | os.PathLike) else None
