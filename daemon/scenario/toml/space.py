"""A scenario's space, and the [search] table with its initial configurations."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from paretune.daemon.inputs import Location, located, quoted
from paretune.daemon.scenario.solvers import SolverDescription
from paretune.daemon.scenario.spec import STRATEGY_NAMES, SearchOptions
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import SearchKeys, SpaceKeys
from paretune.daemon.space import (
    Space,
    SpaceSpec,
    read_configurations,
    read_space,
    space_from_table,
)
from paretune.daemon.space.readers.builder import SpaceBuilder


def build_space(
    document: Document, keys: SpaceKeys, solver: SolverDescription | None = None
) -> SpaceSpec:
    if solver and not keys.space and keys.parameters is None:
        clauses = [keys.forbidden] if isinstance(keys.forbidden, str) else keys.forbidden
        return _forbidding(solver.space(), clauses, document.place("forbidden"))
    if bool(keys.space) == (keys.parameters is not None):
        cause = 'give either space = "FILE", above the first table, or [parameters.NAME] tables'
        raise document.error(cause, "space")
    if keys.parameters is not None:
        for key in ("defaults", "digits"):
            if getattr(keys, key) is not None:
                raise document.error(f"{key} goes with a space file only", key)
        lines = {".".join(path): line for path, line in document.lines.items()}
        clauses = [keys.forbidden] if isinstance(keys.forbidden, str) else keys.forbidden
        return space_from_table(keys.parameters, clauses, document.file("parameters"), lines.get)
    names = [keys.space] if isinstance(keys.space, str) else keys.space or ()
    files = [document.existing(name, "space") for name in names]
    forbidden = keys.forbidden
    spec = read_space(
        files,
        configurations=document.existing(keys.defaults, "defaults") if keys.defaults else None,
        forbidden=document.existing(forbidden, "forbidden") if isinstance(forbidden, str) else None,
        digits=keys.digits,
    )
    if solver:
        spec = solver.fit(spec, files)
    if isinstance(forbidden, list) and forbidden:
        return _forbidding(spec, forbidden, document.place("forbidden"))
    return spec


def _forbidding(spec: SpaceSpec, clauses: list[str], place: Location) -> SpaceSpec:
    builder = SpaceBuilder()
    for parameter in spec.parameters:
        builder.add(parameter, place)
    for clause in clauses:
        builder.forbid(clause, place)
    added = builder.finish("", place.file)
    return replace(spec, parameters=added.parameters, forbidden=spec.forbidden + added.forbidden)


def build_search(document: Document, table: Mapping[str, Any], spec: SpaceSpec) -> SearchOptions:
    keys = document.section(SearchKeys, table, "search")
    values = {key: value for key, value in asdict(keys).items() if value is not None}
    if keys.strategy:
        values["strategy"] = keys.strategy.lower()
        if values["strategy"] not in STRATEGY_NAMES:
            hint = suggestion(keys.strategy, STRATEGY_NAMES)
            cause = f"unknown strategy {quoted(keys.strategy)}; {hint}"
            raise document.error(cause, "search", "strategy")
    if isinstance(keys.initial, str):
        path = document.existing(keys.initial, "search", "initial")
        values["initial"] = tuple(read_configurations(path, Space(spec)))
    elif keys.initial is not None:
        space = Space(spec)
        with located(document.place("search", "initial")):
            values["initial"] = tuple(space.values(space.config(each)) for each in keys.initial)
    return SearchOptions(**values)
