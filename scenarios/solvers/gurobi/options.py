"""Gurobi's parameters, and its parameter file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from gurobipy import GRB, Model

from paretune.scenarios.solvers.files import read_assignments, traits
from paretune.scenarios.solvers.gurobi.model import loaded, silent
from paretune.scenarios.solvers.interface import Config, Option, changed

# Gurobi takes a name in any case.
_NAMES = {name.lower(): name for name in dir(GRB.Param) if not name.startswith("_")}
_ONLY_QUADRATIC = ("MIQCPMethod", "PreMIQCPForm", "PreQLinearize")


def options(instances: Sequence[str]) -> Iterator[Option]:
    idle = _ONLY_QUADRATIC if traits(_is_quadratic, instances) == {False} else ()
    with _empty() as problem:
        listed = _listed(problem)
    return (replace(option, idle=option.name in idle) for option in listed.values())


def apply(problem: Model, config: Config) -> None:
    for name, value in _settings(problem, config).items():
        problem.setParam(name, value)


def settings(config: Config) -> Config:
    with _empty() as problem:
        return _settings(problem, config)


def arguments(settings: Config) -> list[str]:
    """For `gurobi_cl`."""
    return [f"{name}={value}" for name, value in settings.items()]


def write(settings: Config) -> str:
    """For `gurobi_cl ReadParams=FILE.prm` and `Model.read`."""
    return "".join(f"{name} {value}\n" for name, value in settings.items())


def read(path: str) -> Config:
    with _empty() as problem:
        defaults = {name.lower(): option.default for name, option in _listed(problem).items()}
    found = read_assignments(path, lambda name: defaults.get(name.lower()))
    config = {_NAMES[name.lower()]: value for name, value in found.items()}
    return {"threads" if name == "Threads" else name: value for name, value in config.items()}


def _settings(problem: Model, config: Config) -> Config:
    defaults = {name: option.default for name, option in _listed(problem).items()}
    named = {_NAMES.get(name.lower(), name): value for name, value in config.items()}
    return changed({"Threads": 1, **named}, defaults.get)


def _listed(problem: Model) -> dict[str, Option]:
    listed = {}
    for name, kind, _, low, high, default in filter(
        None, map(problem.getParamInfo, _NAMES.values())
    ):
        listed[name] = Option(name, default) if kind is str else Option(name, default, low, high)
    return listed


@contextmanager
def _empty() -> Iterator[Model]:
    with silent() as env, Model(env=env) as problem:
        yield problem


def _is_quadratic(instance: str) -> bool:
    with loaded(instance) as problem:
        return bool(problem.IsQP or problem.IsQCP)
