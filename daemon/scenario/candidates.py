"""The scenario of an evaluation: given configurations, on the instances that are asked for."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location, located, read_text
from paretune.daemon.scenario.instances.lists import absolute
from paretune.daemon.scenario.models import recognised
from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.scenario.spec import Candidate, Scenario
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.scenario.toml.instances import build_instances
from paretune.daemon.scenario.toml.keys import InstanceKeys, Sources
from paretune.daemon.scenario.toml.objectives import require_answers
from paretune.daemon.space import Space, SpaceSpec, Value
from paretune.daemon.space.readers.configurations import read_configurations
from paretune.daemon.space.widening import widened
from paretune.daemon.target.spec import Instance
from paretune.protocol.methods import Evaluation
from paretune.protocol.sessions import Budget, Session

MOST_CANDIDATES = 100
_OUR_SUFFIXES = (".json", ".csv", ".tsv")


def scenario_to_evaluate(
    scenario: Scenario, asked: Evaluation, origin: Session | None, cwd: Path, solvers: Solvers
) -> Scenario:
    """`origin` is the session that the scenario comes from, if any."""
    notes = list[str]()
    candidates = [
        each
        for given in dict.fromkeys(asked.configs)
        for each in _candidates(given, scenario, origin, cwd, solvers)
    ] or [_recommendation(origin)]
    if len(candidates) > MOST_CANDIDATES:
        raise InputError(f"more than the limit of {MOST_CANDIDATES} configurations are given")
    instances = scenario.test or scenario.train
    if asked.instances:
        instances = _instances(asked.instances, scenario, cwd, solvers, notes)
    elif scenario.test:
        notes.append("It runs on the test instances.")
    words = ["evaluate", str(origin.session) if origin else scenario.source]
    words += [f"--config={given}" for given in asked.configs]
    words += [f"--instances={asked.instances}"] * bool(asked.instances)
    words += [f"--seeds={asked.seeds}"] * bool(asked.seeds)
    return replace(
        scenario,
        space=_holding(candidates, scenario.space),
        train=instances,
        test=(),
        budget=Budget(),
        search=replace(scenario.search, initial=()),
        notes=tuple(notes),
        candidates=tuple(candidates),
        invocation=tuple(words),
    )


def _recommendation(origin: Session | None) -> Candidate:
    if origin is None:
        raise InputError("there is nothing to evaluate; give --config FILE")
    if not (found := origin.recommended) or not found.changes:
        what = "the default" if found else "nothing"
        raise InputError(f"session {origin.session} recommends {what}; give --config")
    return Candidate("recommended", found.config)


def _candidates(
    given: str, scenario: Scenario, origin: Session | None, cwd: Path, solvers: Solvers
) -> list[Candidate]:
    path = Path(absolute(cwd, given))
    if given.isdecimal() and origin:
        members = {str(at): point for at, point in enumerate(origin.front, 1)}
        if given not in members:
            raise InputError(f"there is no member {given}; the front has {len(members)}")
        return [Candidate(f"member {given}", members[given].config)]
    if given.isdecimal() and not path.exists():
        raise InputError(f"{given} is no file, and only a session has members")
    configs = _read(path, scenario, solvers)
    names = [f"{given}:{at}" for at in range(1, len(configs) + 1)] if configs[1:] else [given]
    return list(map(Candidate, names, configs))


def _read(path: Path, scenario: Scenario, solvers: Solvers) -> list[dict[str, Value]]:
    """In one of our formats if it can be, and else in the solver's."""
    text = read_text(path)
    try:
        if configs := read_configurations(path, Space(scenario.space)):
            return configs
        raise InputError("holds no configuration", path)
    except InputError:
        if not scenario.solver:
            raise
        with suppress(msgspec.DecodeError), located(Location(path)):
            options = msgspec.json.decode(text, type=dict[str, Value])  # as `pick` prints them
            return [solvers.reread(scenario.solver, options)]
        if path.suffix.lower() in _OUR_SUFFIXES:
            raise
    return [solvers.read(scenario.solver, path)]


def _holding(candidates: Sequence[Candidate], spec: SpaceSpec) -> SpaceSpec:
    space = Space(widened(spec, [each.config for each in candidates]))
    for each in candidates:
        with located(Location(each.name)):
            space.config(each.config)
    return space.spec


def _instances(
    given: str, scenario: Scenario, cwd: Path, solvers: Solvers, notes: list[str]
) -> tuple[Instance, ...]:
    """As `train` in a scenario, or models that the solver knows by their content."""
    path, document = absolute(cwd, given), Document(cwd / "--instances", {}, notes=notes)
    source: Sources = given
    if scenario.solver and os.path.exists(path):
        try:
            files = recognised([path], scenario.solver, solvers, notes)[1]
            source = [{"name": os.path.relpath(file, cwd)} for file in files]
        except InputError:  # it may be a list
            if os.path.isdir(path):
                raise
    with document.unwritten():
        instances, _ = build_instances(document, InstanceKeys(train=source), scenario.target)
        require_answers(document, scenario.objectives, instances)
    return instances
