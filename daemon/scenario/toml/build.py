"""From a document with the TOML scenario's keys to a scenario. Every format comes through here."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.instances.features import read_features
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.compare import build_compare
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.scenario.toml.instances import build_instances
from paretune.daemon.scenario.toml.keys import BudgetKeys, InstanceKeys, ObjectiveKeys, ScenarioKeys
from paretune.daemon.scenario.toml.learn import build_learn
from paretune.daemon.scenario.toml.space import build_search, build_space
from paretune.daemon.scenario.toml.target import build_target, check_pattern
from paretune.daemon.stats.objectives import MEASURED, TIMES, Objective, parse_statistic
from paretune.daemon.target.classify import cost_names
from paretune.daemon.target.spec import Target
from paretune.protocol.sessions import Budget

MAX_OBJECTIVES = 32
_OBJECTIVE_NAME = re.compile(r"\w[\w.+/%-]{0,62}( [\w.+/%()-]{1,20}){0,4}")
_RESERVED = ("status", "answer", "cause", "costs")


def build_scenario(document: Document, env: Mapping[str, str]) -> Scenario:
    top = document.section(ScenarioKeys, document.root)
    keys = document.section(InstanceKeys, top.instances, "instances")
    budget = _budget(document, top)
    space = build_space(document, top)
    document.notes += space.notes
    target = build_target(document, top.target, space, env)
    objectives = _objectives(document, top, target)
    train, test = build_instances(document, keys, target)
    features = document.existing(keys.features, "instances", "features") if keys.features else None
    if features:
        document.notes += read_features(features).notes((*train, *test))
    return Scenario(
        name=top.name or _name(document.path),
        source=str(document.path),
        description=top.description,
        space=space,
        target=target,
        train=train,
        test=test,
        features=str(features) if features else None,
        objectives=objectives,
        budget=budget,
        search=build_search(document, top.search, space),
        learn=build_learn(document, top.learn, space, target, objectives, env),
        compare=build_compare(document, top.compare, space, objectives),
        notes=tuple(dict.fromkeys(document.notes)),
        costs_uncounted=_costs_uncounted(target, top.objectives),
    )


def _name(path: Path) -> str:
    name = path.parent.name or path.stem if path.stem == "scenario" else path.stem
    return os.fsencode(name).decode(errors="replace")


def _budget(document: Document, top: ScenarioKeys) -> Budget:
    limits = asdict(document.section(BudgetKeys, top.budget, "budget"))
    for key in ("target_time", "wall_time"):
        if limits[key] is not None:
            limits[key] = document.seconds(limits[key], "budget", key)
    return Budget(**limits)


def add_objectives(document: Document, additions: Sequence[str]) -> None:
    """Take in objectives given as `NAME[:STATISTIC]`. One that is there changes its statistic."""
    table = document.root.setdefault("objectives", {}) if additions else None
    if not isinstance(table, dict):
        return
    target = document.root.get("target")
    if not table and not (isinstance(target, dict) and target.get("protocol") == "moparamils"):
        table["runtime"] = {}
    for addition in additions:
        name, _, statistic = addition.partition(":")
        keys = table.setdefault(name, {})
        keys = table[name] = dict(keys) if isinstance(keys, dict) else {"statistic": keys}
        if statistic:
            keys["statistic"] = statistic
        try:
            _objective(name, ObjectiveKeys(statistic=statistic or None))
        except ValueError as error:
            raise InputError(f"in the added objective {quoted(addition)}: {error}") from None


def _objective(name: str, keys: ObjectiveKeys) -> Objective:
    statistic = (keys.statistic or ("par10" if name == "runtime" else "mean")).lower()
    kind, _ = parse_statistic(statistic)
    if not _OBJECTIVE_NAME.fullmatch(name) or name in _RESERVED:
        raise ValueError(f"{quoted(name)} cannot be the name of an objective")
    if kind == "par" and name not in TIMES:
        raise ValueError(f"{statistic} counts cutoffs, so it is for runtime and wall_time only")
    if keys.maximize and name in TIMES:
        raise ValueError(f"{name} cannot be maximised, as a timeout would then be best")
    return Objective(name, statistic, keys.maximize, keys.pattern, keys.failure, keys.limit)


def _only_numbered(names: Iterable[str]) -> bool:
    return all(name in MEASURED or re.fullmatch(r"cost\d+", name) for name in names)


def _costs_uncounted(target: Target, table: Mapping[str, Any]) -> bool:
    return target.protocol == "moparamils" and not target.costs and _only_numbered(table)


def _objectives(document: Document, top: ScenarioKeys, target: Target) -> tuple[Objective, ...]:
    table: dict[str, Any] = top.objectives or {"runtime": {}}
    if _costs_uncounted(target, top.objectives):
        table = {"cost1": {}, "cost2": {}, **top.objectives}
    if len(table) > MAX_OBJECTIVES:
        raise document.error(f"more than the limit of {MAX_OBJECTIVES} objectives", "objectives")
    objectives = []
    for name, entry in table.items():
        place = "objectives", name
        written = {"statistic": entry} if isinstance(entry, str) else entry
        keys = document.section(ObjectiveKeys, written, *place)
        try:
            objectives.append(_objective(name, keys))
        except ValueError as error:
            raise document.error(str(error), *place, "statistic") from None
        if keys.pattern and name in MEASURED and not target.simulated:
            cause = f"Paretune measures {name} itself; give what the pattern reads another name"
            raise document.error(cause, *place, "pattern")
        if keys.pattern:
            check_pattern(document, keys.pattern, *place, "pattern")
    if target.protocol != "plain" and target.costs:
        given = {*cost_names(target, objectives), *MEASURED, "runlength"}
        if lacking := [o.name for o in objectives if o.name not in given and not o.pattern]:
            cause = f"the wrapper reports no {lacking[0]}, only {', '.join(target.costs)}"
            raise document.error(cause, "objectives", lacking[0])
    return tuple(objectives)
