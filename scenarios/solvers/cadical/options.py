"""CaDiCaL's options, from its `--help`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from subprocess import check_output

from paretune.scenarios.solvers.files import read_assignments
from paretune.scenarios.solvers.interface import Config, Option, Value, changed, long_options

PROGRAM = "cadical"
_LISTED = re.compile(r"^ +--(\w+)=(?:bool|(\S+)\.\.(\S+)) .*\[(\S+)\]$", re.MULTILINE)
# These steer no search: they check, log, write proofs or serve incremental use.
_IDLE = re.compile(
    r"binary|check|frat|ilb|l?idrup|log|lrat|profile|quiet|realtime|report|restore|seed|stats"
    r"|terminate|verbose|veripb"
)


@cache
def _listed() -> dict[str, Option]:
    listed = {}
    for name, low, high, default in _LISTED.findall(check_output([PROGRAM, "--help"], text=True)):
        if low:
            listed[name] = Option(name, int(float(default)), float(low), float(high))
        else:
            listed[name] = Option(name, default == "true")
    return listed


def options(instances: Sequence[str]) -> Iterator[Option]:
    """An option whose name extends that of a switch acts only while the switch is on."""
    steering = [option for option in _listed().values() if not _IDLE.match(option.name)]
    switches = [option.name for option in steering if isinstance(option.default, bool)]
    for option in steering:
        parents = [name for name in switches if option.name[:-1].startswith(name)]
        yield replace(option, when=f"{max(parents, key=len)} == true") if parents else option


def settings(config: Config) -> Config:
    return changed(config, _default)


def write(settings: Config) -> str:
    """For `cadical $(cat FILE) formula.cnf`."""
    return "".join(f"{word}\n" for word in long_options(settings))


def read(path: str) -> Config:
    """Also the lines `c --name=value`, as CaDiCaL takes them at the top of a formula."""
    return read_assignments(path, _default)


def _default(name: str) -> Value | None:
    return option.default if (option := _listed().get(name)) else None
