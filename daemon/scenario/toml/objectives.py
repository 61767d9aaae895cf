"""The [objectives] table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import ObjectiveKeys, ScenarioKeys
from paretune.daemon.scenario.toml.target import check_pattern
from paretune.daemon.stats.objectives import (
    CORE_COUNTS,
    MEASURED,
    TIMES,
    CurveKind,
    CurveMeasure,
    Objective,
    parse_statistic,
)
from paretune.daemon.target.classify import cost_names
from paretune.daemon.target.spec import Instance, Target

MAX_OBJECTIVES = 32
_OBJECTIVE_NAME = re.compile(r"\w[\w.+/%-]{0,62}( [\w.+/%()-]{1,20}){0,4}")
_RESERVED = ("status", "answer", "cause", "costs")
_CURVE_KEYS: dict[CurveKind, tuple[str, ...]] = {  # beside `metric` and `clock`
    "time_then_gap": ("horizon", "solved_gap"),
    "value_at": ("at",),
    "time_to": ("horizon", "at_most", "at_least"),
    "primal_integral": ("horizon",),
    "primal_dual_integral": ("horizon", "solved_gap"),
}
_ALL_CURVE_KEYS = ("metric", "clock", "at", "horizon", "at_most", "at_least", "solved_gap")


def add_objectives(document: Document, additions: Sequence[str], threads: int | None) -> None:
    """Take in objectives given as `NAME[:STATISTIC]`. One that is there changes its statistic."""
    table = document.root.setdefault("objectives", {}) if additions else None
    if not isinstance(table, dict):
        return
    target = document.root.get("target")
    target = target if isinstance(target, dict) else {}
    if not table and target.get("protocol") != "moparamils":
        counts_cores = any(addition.partition(":")[0] in CORE_COUNTS for addition in additions)
        is_threaded = (threads or target.get("threads", 1)) != 1
        is_threaded |= counts_cores and "solver" in target
        table.update(_plain_time("wall_time" if is_threaded else "runtime"))
    for addition in additions:
        name, _, statistic = addition.partition(":")
        keys = table.setdefault(name, {})
        keys = table[name] = dict(keys) if isinstance(keys, dict) else {"statistic": keys}
        if statistic:
            keys["statistic"] = statistic
        try:
            if "curve" not in keys:  # or else it is checked with its other keys
                _objective(name, ObjectiveKeys(statistic=statistic or None), None)
        except ValueError as error:
            raise InputError(f"in the added objective {quoted(addition)}: {error}") from None


def _plain_time(clock: str) -> dict[str, Any]:
    """The objective where none is given."""
    return {clock: {} if clock == "runtime" else {"statistic": "par10"}}


def _objective(name: str, keys: ObjectiveKeys, curve: CurveMeasure | None) -> Objective:
    waits = curve is not None and curve.kind == "time_to"
    statistic = (keys.statistic or ("par10" if name == "runtime" or waits else "mean")).lower()
    kind, _ = parse_statistic(statistic)
    if not _OBJECTIVE_NAME.fullmatch(name) or name in _RESERVED:
        raise ValueError(f"{quoted(name)} cannot be the name of an objective")
    if kind == "par" and name not in TIMES and not waits:
        raise ValueError(f"{statistic} counts cutoffs, so it is for runtime, wall_time and time_to")
    if keys.maximize and (name in TIMES or (curve and curve.kind != "value_at")):
        raise ValueError(f"{name} cannot be maximised, as a timeout would then be best")
    return Objective(name, statistic, keys.maximize, keys.pattern, keys.failure, keys.limit, curve)


def _curve_measure(
    document: Document, name: str, keys: ObjectiveKeys, target: Target
) -> CurveMeasure | None:
    def error(cause: str, key: str) -> InputError:
        return document.error(cause, "objectives", name, key)

    given = {key: value for key in _ALL_CURVE_KEYS if (value := getattr(keys, key)) is not None}
    written = keys.curve or (name if name == "time_then_gap" else None)
    if written is None:
        if key := next(iter(given), None):
            raise error(f"{key} is for an objective with a curve key", key)
        return None
    if (kind := next((kind for kind in _CURVE_KEYS if kind == written), None)) is None:
        raise error(f"unknown curve {quoted(written)}; {suggestion(written, _CURVE_KEYS)}", "curve")
    if name in MEASURED:
        raise error(f"Paretune measures {name} itself; give this objective another name", "curve")
    if keys.pattern:
        raise error("a curve is read by [target] progress, not by this pattern", "pattern")
    if key := next((k for k in given if k not in ("metric", "clock", *_CURVE_KEYS[kind])), None):
        raise error(f"{key} does not go with {kind}", key)
    if "at_most" in given and "at_least" in given:
        raise error("give at_most or at_least, not both", "at_least")
    clock, key = given.setdefault("clock", target.clock), _CURVE_KEYS[kind][0]
    horizon = given.pop(key, None)
    if clock not in TIMES:
        if horizon is None or isinstance(horizon, str):
            raise error(
                f"the cutoff is not in units of {clock}, so give {key} as a number", "clock"
            )
    elif horizon is not None:
        horizon = document.seconds(horizon, "objectives", name, key)
        if clock == target.clock and horizon > target.cutoff:
            raise error(f"{key} lies beyond the cutoff of {target.cutoff:g} s", key)
    return CurveMeasure(kind=kind, horizon=horizon, **given)


def require_answers(
    document: Document, objectives: Sequence[Objective], instances: Sequence[Instance]
) -> None:
    for objective in objectives:
        curve = objective.curve
        if curve and curve.kind == "time_to" and curve.at_most is None and curve.at_least is None:
            for instance in instances:
                if instance.answer is None or isinstance(instance.answer, str):
                    lack = f"{quoted(instance.as_listed)} has no known optimum"
                    cause = f"time_to needs at_most, at_least or each instance's answer; {lack}"
                    raise document.error(cause, "objectives", objective.name)


def _only_numbered(names: Iterable[str]) -> bool:
    return all(name in MEASURED or re.fullmatch(r"cost\d+", name) for name in names)


def costs_uncounted(target: Target, table: Mapping[str, Any]) -> bool:
    return target.protocol == "moparamils" and not target.costs and _only_numbered(table)


def build_objectives(
    document: Document, top: ScenarioKeys, target: Target
) -> tuple[Objective, ...]:
    table: dict[str, Any] = top.objectives or _plain_time(target.clock)
    if costs_uncounted(target, top.objectives):
        table = {"cost1": {}, "cost2": {}, **top.objectives}
    if len(table) > MAX_OBJECTIVES:
        raise document.error(f"more than the limit of {MAX_OBJECTIVES} objectives", "objectives")
    objectives = []
    for name, entry in table.items():
        place = "objectives", name
        written = {"statistic": entry} if isinstance(entry, str) else entry
        keys = document.section(ObjectiveKeys, written, *place)
        curve = _curve_measure(document, name, keys, target)
        try:
            objective = _objective(name, keys, curve)
        except ValueError as error:
            raise document.error(str(error), *place, "statistic") from None
        is_count = bool(target.threads) and name in CORE_COUNTS and not (curve or keys.pattern)
        objectives.append(replace(objective, counts_cores=is_count))
        if keys.pattern and name in MEASURED and not target.simulated:
            cause = f"Paretune measures {name} itself; give what the pattern reads another name"
            raise document.error(cause, *place, "pattern")
        if keys.pattern:
            check_pattern(document, keys.pattern, *place, "pattern")
    if target.protocol != "plain" and target.costs:
        given = {*cost_names(target, objectives), "runlength"}
        if lacking := [
            o.name for o in objectives if o.is_reported and o.name not in given and not o.pattern
        ]:
            cause = f"the wrapper reports no {lacking[0]}, only {', '.join(target.costs)}"
            raise document.error(cause, "objectives", lacking[0])
    timed = (goal.name for goal in objectives if goal.worst(target.cutoff) is not None)
    if target.is_external and "cutoff" not in top.target and (name := next(timed, "")):
        cause = f"[target] needs 'cutoff', which sets the {name} of a run that fails"
        raise document.error(cause, "target")
    if target.clock == "wall_time" and "runtime" in table and "wall_time" not in table:
        document.notes.append("runtime adds up all threads' CPU time. For speed, tune wall_time.")
    return tuple(objectives)
