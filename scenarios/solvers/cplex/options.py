"""CPLEX's parameters, named as in its Python API, and its parameter file."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

from cplex import Cplex
from cplex.exceptions import CplexError

from paretune.scenarios.solvers.cplex.model import load, silent
from paretune.scenarios.solvers.files import traits, unpacked, written
from paretune.scenarios.solvers.interface import Config, Option, Value, changed

_CPU_CLOCK = 1
# On a model with quadratic constraints, CPLEX refuses all but their defaults.
_NOT_FOR_QCP = ("mip.strategy.startalgorithm", "mip.strategy.subalgorithm", "barrier.crossover")


def options(instances: Sequence[str]) -> Iterator[Option]:
    barred = _NOT_FOR_QCP if True in traits(_has_quadratic_constraints, instances) else ()
    with silent() as cplex:
        for parameter, default in cplex.parameters.get_all():
            if not isinstance(default, str) and _name(parameter) not in barred:
                yield Option(_name(parameter), default, parameter.min(), parameter.max())


def settings(config: Config) -> Config:
    own = {"threads": 1, **config}
    if "cutoff" in own:
        own |= {"timelimit": own.pop("cutoff"), "clocktype": _CPU_CLOCK}
    with silent() as cplex:
        return changed(own, partial(_default, cplex))


def apply(cplex: Cplex, settings: Config) -> None:
    for name, value in settings.items():
        _parameter(cplex, name).set(value)


def write(settings: Config) -> str:
    """For `read FILE.prm` in the interactive optimizer, and `parameters.read_file`."""
    with silent() as cplex, written(".prm", []) as path:
        apply(cplex, settings)
        cplex.parameters.write_file(path)
        return Path(path).read_text("utf-8")


def read(path: str) -> Config:
    with silent() as cplex, unpacked(path, ".prm") as plain:
        try:
            cplex.parameters.read_file(plain)
        except CplexError as error:
            raise ValueError(str(error).replace(plain, path)) from None
        config = {_name(parameter): value for parameter, value in cplex.parameters.get_changed()}
    config.pop("read.datacheck", None)  # any file undoes the Python API's own default for it
    return config


def _has_quadratic_constraints(instance: str) -> bool:
    with silent() as cplex:
        load(cplex, instance)
        return bool(cplex.quadratic_constraints.get_num())


def _name(parameter: Any) -> str:
    return repr(parameter).removeprefix("parameters.")


def _parameter(cplex: Cplex, name: str) -> Any:
    return reduce(getattr, name.split("."), cplex.parameters)


def _default(cplex: Cplex, name: str) -> Value | None:
    try:
        default: Value = _parameter(cplex, name).default()
    except AttributeError:
        return None
    return default
