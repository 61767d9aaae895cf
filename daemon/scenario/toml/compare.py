"""The [compare] table."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from paretune.daemon.inputs import InputError, located, quoted
from paretune.daemon.scenario.spec import CompareOptions
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import CompareKeys
from paretune.daemon.stats.objectives import TIMES, Objective
from paretune.protocol.comparison import APPROACHES


def build_compare(
    document: Document,
    table: Mapping[str, Any],
    cutoff: str | None,
    objectives: Sequence[Objective],
) -> CompareOptions:
    keys = document.section(CompareKeys, table, "compare")
    values = {key: value for key, value in asdict(keys).items() if value is not None}
    if keys.strategies is not None:
        with located(document.place("compare", "strategies")):
            values["strategies"] = checked_strategies(keys.strategies)
    if cutoff:
        values["cutoff_parameter"] = cutoff
        with located(document.place("compare", "quality")):
            values["quality"] = _quality(keys.quality, cutoff, objectives)
    elif keys.quality:
        raise document.error("quality goes with cutoff_parameter only", "compare", "quality")
    return CompareOptions(**values)


def checked_strategies(written: Sequence[str]) -> tuple[str, ...]:
    """Without the default configuration, which is always compared."""
    names = dict.fromkeys(name.strip().lower() for name in written)
    names.pop("default", None)
    for name in names:
        if name not in APPROACHES:
            raise InputError(f"unknown strategy {quoted(name)}; {suggestion(name, APPROACHES)}")
    if not names:
        raise InputError(f"name a strategy to compare; known are {', '.join(APPROACHES)}")
    return tuple(names)


def _quality(given: str | None, cutoff: str, objectives: Sequence[Objective]) -> str:
    names = [objective.name for objective in objectives]
    if given and given not in names:
        raise InputError(f"no objective {quoted(given)}; {suggestion(given, names)}")
    others = (name for name in names if name not in (*TIMES, "cutoff", cutoff))
    if not (quality := given or next(others, None)):
        raise InputError("cutoff_parameter needs an objective of quality, beside times")
    return quality
