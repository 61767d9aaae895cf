"""What each column of a table of runs holds, going by its heading."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space.values import suggestion
from paretune.daemon.stats.objectives import MEASURED

# Prefixes of our own export and of Optuna's `trials_dataframe`.
_PARAMETER = re.compile(r"(?:config\.|params_)(.+)", re.IGNORECASE | re.DOTALL)
_METRIC_PREFIXES = ("metrics.", "values_", "value_", "", "user_attrs_")
_INSTANCE = ("instance", "instance_id", "instance_name", "user_attrs_instance")
_STATUS = ("status", "state", "runstatus")
_SEED = ("seed", "user_attrs_seed")
_RESULTS = (*_INSTANCE, *_STATUS, *_SEED, "value", "duration", "time_limit", "control")
# Their columns that say nothing of a run's result.
_BOOKKEEPING = re.compile(
    r"|run|cached|test|answer|cause|number|datetime_\w+|system_attrs_.*|metrics\..*"
    r"|runtime|unnamed:_0"
)
_SLIP_SIMILARITY = 0.8


class Columns(NamedTuple):
    """Positions in a row."""

    parameters: dict[str, int]
    metrics: dict[str, int]
    instance: int | None
    status: int | None
    seed: int | None
    time_limit: int | None
    control: int | None
    ignored: list[str]  # headings


def plain(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def known_headings(scenario: Scenario, headings: Iterable[str]) -> int:
    """How many of them mean something, which tells a header from a title."""
    names = [p.name for p in scenario.space.parameters] + [o.name for o in scenario.objectives]
    known = {*map(plain, names), *_INSTANCE, *_STATUS, "value"}
    return sum(plain(each) in known or bool(_PARAMETER.match(each)) for each in set(headings))


class _Header:
    """A column is taken once."""

    def __init__(self, headings: Sequence[str]) -> None:
        self.free = dict(enumerate(headings))

    def take(self, *names: str) -> int | None:
        """The column with the first of these headings that there is, in any letter case."""
        for name in names:
            found = [at for at, heading in self.free.items() if heading == name] or [
                at for at, heading in self.free.items() if plain(heading) == plain(name)
            ]
            if found[1:]:
                raise InputError(f"two columns are named {quoted(name)}")
            if found:
                del self.free[found[0]]
                return found[0]
        return None


def find_columns(headings: Sequence[str], scenario: Scenario) -> Columns:
    header = _Header(headings)
    parameters = _parameters(header, [each.name for each in scenario.space.parameters])
    metrics = _metrics(header, scenario)
    instance = header.take(*_INSTANCE)
    if instance is None and len(scenario.instances) > 1:
        raise InputError("no column is named 'instance', and the scenario has several")
    others = header.take(*_STATUS), header.take(*_SEED), header.take("time_limit")
    control = header.take("control") if "run" in map(plain, headings) else None  # our own tables
    ignored = [each for each in header.free.values() if not _BOOKKEEPING.fullmatch(plain(each))]
    lacking = {plain(p.name): p.name for p in scenario.space.parameters if p.name not in parameters}
    for heading in ignored:  # a slip would silently give every run the default
        if near := get_close_matches(plain(heading)[:100], lacking, 1, _SLIP_SIMILARITY):
            hint = f"rename it to {quoted(lacking[near[0]])} if that is meant, or else delete it"
            raise InputError(f"the column {quoted(heading)} is no parameter; {hint}")
    return Columns(parameters, metrics, instance, *others, control, ignored)


def _parameters(header: _Header, names: list[str]) -> dict[str, int]:
    """Once some have a prefix, a bare `seed` or `runtime` is the run's own."""

    def prefixed() -> list[str]:
        matches = (_PARAMETER.fullmatch(h) for h in header.free.values() if h not in names)
        return [match[1] for match in matches if match]

    def spellings(name: str) -> list[str]:
        is_taken = has_prefixes and (_BOOKKEEPING.fullmatch(name) or name in _RESULTS)
        return [f"config.{name}", f"params_{name}", *[name] * (not is_taken)]

    has_prefixes, exact = bool(prefixed()), set(header.free.values())
    # Exact headings go first, as two names may differ only in case.
    ordered = sorted(names, key=lambda name: exact.isdisjoint(spellings(name)))
    taken = {name: header.take(*spellings(name)) for name in ordered}
    if unknown := prefixed():
        raise InputError(f"unknown parameter {quoted(unknown[0])}{suggestion(unknown[0], names)}")
    if not (found := {name: at for name, at in sorted(taken.items()) if at is not None}):
        raise InputError(f"no column is named after a parameter ({some(names)})")
    return found


def _metrics(header: _Header, scenario: Scenario) -> dict[str, int]:
    goals = [goal.name for goal in scenario.objectives]
    found = {
        name: header.take(*(prefix + name for prefix in _METRIC_PREFIXES))
        for name in dict.fromkeys([*goals, *MEASURED])
    }
    # Optuna's own are `value`, or `values_0` and so on.
    unnamed = [at] if (at := header.take("value")) is not None else []
    while (at := header.take(f"values_{len(unnamed)}")) is not None:
        unnamed.append(at)
    lacking = [name for name in goals if found[name] is None]
    for names in (goals, lacking, [name for name in lacking if name not in MEASURED]):
        if len(names) == len(unnamed):
            found |= {n: at for n, at in zip(names, unnamed, strict=True) if found[n] is None}
            break
    duration = header.take("duration")
    found |= {name: duration for name in ("runtime", "wall_time") if found[name] is None}
    for name in goals:
        if found[name] is None:
            hint = suggestion(name, filter(None, header.free.values()))
            raise InputError(f"no column is named after the objective {quoted(name)}{hint}")
    return {name: at for name, at in sorted(found.items()) if at is not None}
