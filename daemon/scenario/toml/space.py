"""A scenario's space, and the [search] table with its initial configurations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from paretune.daemon.inputs import InputError, Location, located, quoted
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.priors import Priors, believing
from paretune.daemon.scenario.solvers import SolverDescription
from paretune.daemon.scenario.spec import STRATEGY_NAMES, SearchOptions
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import SearchKeys, SpaceKeys
from paretune.daemon.space import Space, SpaceSpec, read_configurations
from paretune.daemon.space.beliefs import stated
from paretune.daemon.space.fixed import fixed_parameter, narrowed_to_fixed
from paretune.daemon.space.options import Option
from paretune.daemon.space.readers import declare_files
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.readers.table import declare_table


def build_space(
    document: Document,
    keys: SpaceKeys,
    solver: SolverDescription | None = None,
    options: Sequence[Option] = (),
    threads: tuple[str, int] | None = None,
) -> SpaceSpec:
    """The files' or else the solver's, as [parameters] and [fixed] amend it.

    `threads` is a parameter to fix and its value, if there is such a parameter.
    """
    builder, by_name = SpaceBuilder(), {option.name: option for option in options}
    files: list[Path] | None = None
    if solver and keys.space is None:
        dialect = solver.declare(builder)
    else:
        names = [keys.space] if isinstance(keys.space, str) else keys.space or ()
        files = [document.existing(name, "space") for name in names]
        dialect = _declare_files(document, keys, builder, files)
    builder.known_defaults = {o.name: o.default for o in options if o.default is not None}
    lines = {".".join(path): line for path, line in document.lines.items()}
    declare_table(builder, keys.parameters or {}, document.file("parameters"), lines.get)
    if not (files and isinstance(keys.forbidden, str)):
        for clause in [keys.forbidden] if isinstance(keys.forbidden, str) else keys.forbidden:
            builder.forbid(clause, document.place("forbidden"))
    fixed = keys.fixed | document.fixed
    places = {
        n: Location("--fix") if n in document.fixed else document.place("fixed", n) for n in fixed
    }
    if threads and (threads[0] in builder.parameters or threads[0] in by_name):
        fixed[threads[0]], places[threads[0]] = threads[1], document.place("target", "threads")
    for name, value in fixed.items():
        place = places[name]
        with located(place):
            builder.fix(fixed_parameter(name, value, builder.parameters, by_name), place)
    spec = builder.finish(dialect, files[0] if files else document.file("parameters"))
    if solver:
        spec = solver.fit(spec, files, kept=builder.binder.replaced)
    if not (solver or fixed):
        return spec
    space = Space(narrowed_to_fixed(spec))
    with located(document.place("forbidden")):  # fitting may have changed the default
        active = space.values(space.default)
    if inactive := [name for name in fixed if name not in active]:
        document.notes.append(
            f"Fixed, but inactive in the default, and passed only where active: {some(inactive)}."
        )
    return space.spec


def _declare_files(
    document: Document, keys: SpaceKeys, builder: SpaceBuilder, files: list[Path]
) -> str:
    if not files:
        if keys.parameters is None:
            cause = 'give either space = "FILE", above the first table, or [parameters.NAME] tables'
            raise document.error(cause, "space")
        for key in ("defaults", "digits"):
            if getattr(keys, key) is not None:
                raise document.error(f"{key} goes with a space file only", key)
        return "toml"
    forbidden = keys.forbidden
    return declare_files(
        builder,
        files,
        configurations=document.existing(keys.defaults, "defaults") if keys.defaults else None,
        forbidden=document.existing(forbidden, "forbidden") if isinstance(forbidden, str) else None,
        digits=keys.digits,
    )


def build_search(
    document: Document, table: Mapping[str, Any], spec: SpaceSpec, solver: SolverDescription | None
) -> SearchOptions:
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
            values["initial"] = tuple(
                map(space.values, map(space.config_within_fixed, keys.initial))
            )
    values.pop("beliefs", None)
    values["uses_priors"] = values.pop("priors", True)
    values["priors"] = priors = _believed(document, keys.beliefs or {}, Space(spec))
    if solver and values["uses_priors"]:
        values["starts"], experiences = solver.prior_in(space := Space(spec))
        starts = (*priors.starts, *solver.early_ends(space))
        values["priors"] = replace(priors, solver=experiences, starts=starts)
    return SearchOptions(**values)


def _believed(document: Document, table: Mapping[str, Any], space: Space) -> Priors:
    beliefs = {each.name: each.belief for each in space.parameters}
    for name, written in table.items():
        with located(document.place("search", "beliefs", name)):
            if name not in space.index:
                raise InputError(f"unknown parameter {quoted(name)}; {suggestion(name, beliefs)}")
            beliefs[name] = stated(space.parameters[space.index[name]], written)
    return believing(space, beliefs)
