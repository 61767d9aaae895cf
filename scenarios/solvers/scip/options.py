"""SCIP's parameters, and its settings file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pyscipopt import SCIP_PARAMSETTING, Model

from paretune.scenarios.solvers.files import read_assignments, written
from paretune.scenarios.solvers.interface import Config, Option, Value, changed, typed
from paretune.scenarios.solvers.scip.model import silent

# These parameters are SCIP's emphasis settings, each of which sets a whole group of its options.
_GROUPS = {
    "presolving": Model.setPresolve,
    "heuristics": Model.setHeuristics,
    "separating": Model.setSeparating,
}
_RANGED = re.compile(r"range: (?:\[([^,]+),([^]]+)\]|\{(\w+)\}).*\n(\S+) = ")


def options(instances: Sequence[str]) -> Iterator[Option]:
    scip = silent()
    with written(".set", []) as path:
        scip.writeParams(path, comments=True, onlychanged=False, verbose=False)
        ranges = {found[3]: found[:3] for found in _RANGED.findall(Path(path).read_text("utf-8"))}
    for name, default in scip.getParams().items():
        low, high, letters = ranges.get(name, ("", "", ""))
        if low:
            yield Option(name, default, float(low), float(high))
        else:  # the spaces give switches as 0 or 1
            plain = int(default) if isinstance(default, bool) else default
            yield Option(name, plain, choices=list(letters))
    yield from (Option(group, "default") for group in _GROUPS)


def apply(scip: Model, config: Config) -> None:
    for group, emphasise in _GROUPS.items():
        emphasise(scip, getattr(SCIP_PARAMSETTING, str(config.get(group, "default")).upper()))
    for name, value in config.items():
        if name not in _GROUPS:
            scip.setParam(name, typed(value, scip.getParam(name)))


def settings(config: Config) -> Config:
    """With the emphasis settings spelled out."""
    scip = silent()
    defaults = scip.getParams()
    apply(scip, config)
    return changed(scip.getParams(), defaults.get)


def write(settings: Config) -> str:
    """For `scip -s FILE` and `Model.readParams`."""
    return "".join(f"{name} = {_text(value)}\n" for name, value in settings.items())


def read(path: str) -> Config:
    return read_assignments(path, silent().getParams().get)


def _text(value: Value) -> str:
    if isinstance(value, str):
        return value if len(value) == 1 else f'"{value}"'
    return str(value).upper() if isinstance(value, bool) else str(value)
