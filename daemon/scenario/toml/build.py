"""From a document with the TOML scenario's keys to a scenario. Every format comes through here."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import asdict

from paretune.daemon.inputs import InputError, located
from paretune.daemon.scenario.instances.features import read_features
from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.compare import build_compare
from paretune.daemon.scenario.toml.cutoff_parameter import cutoff_parameter, stopped_by_runner
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.scenario.toml.instances import build_instances
from paretune.daemon.scenario.toml.keys import BudgetKeys, InstanceKeys, ScenarioKeys
from paretune.daemon.scenario.toml.learn import build_learn
from paretune.daemon.scenario.toml.objectives import (
    build_objectives,
    costs_uncounted,
    require_answers,
)
from paretune.daemon.scenario.toml.solver import complete, solver_name
from paretune.daemon.scenario.toml.space import build_search, build_space
from paretune.daemon.scenario.toml.target import build_target, named_python
from paretune.daemon.scenario.toml.threads import ThreadChoice, with_threads
from paretune.protocol.sessions import Budget


def build_scenario(
    document: Document,
    env: Mapping[str, str],
    python: str = sys.executable,
    threads: int | None = None,
) -> Scenario:
    top = document.section(ScenarioKeys, document.root)
    keys = document.section(InstanceKeys, top.instances, "instances")
    budget = _budget(document, top)
    solver = solver_name(document, top)
    solvers = Solvers(named_python(document, top.target, env) or python, env)
    described = complete(document, top, keys, solver, solvers) if solver else None
    choice, known = ThreadChoice(document, top, threads), described
    if solver and not described and (top.fixed or document.fixed or choice.number):
        with located(document.place("target", "solver")):
            known = solvers.describe(solver)
    elif solver and not described:
        with suppress(InputError):  # its own function needs no plug-in, and then has no prior
            known = solvers.describe(solver)
    options = choice.options_of(known) if known else ()
    space = build_space(document, top, described, options, choice.held)
    document.notes += space.notes
    target = build_target(document, top.target, space, env)
    target = with_threads(target, choice.threads_in(space, bool(solver)), top.objectives)
    if cutoff := cutoff_parameter(document, top, space):
        target = stopped_by_runner(document, target, space, cutoff)
    objectives = build_objectives(document, top, target)
    train, test = build_instances(document, keys, target)
    require_answers(document, objectives, (*train, *test))
    features = document.existing(keys.features, "instances", "features") if keys.features else None
    if features:
        document.notes += read_features(features).notes((*train, *test))
    return Scenario(
        name=top.name or _name(document.path),
        source=str(document.path),
        description=top.description,
        space=space,
        target=target,
        solver=solver,
        train=train,
        test=test,
        features=str(features) if features else None,
        objectives=objectives,
        budget=budget,
        search=build_search(document, top.search, space, known),
        learn=build_learn(document, top.learn, space, target, objectives, env),
        compare=build_compare(document, top.compare, cutoff, objectives),
        notes=tuple(dict.fromkeys(document.notes)),
        assumes_determinism=top.target.get("deterministic") == "auto",
        costs_uncounted=costs_uncounted(target, top.objectives),
    )


def _name(path: Path) -> str:
    name = path.parent.name or path.stem if path.stem == "scenario" else path.stem
    return os.fsencode(name).decode(errors="replace")


def _budget(document: Document, top: ScenarioKeys) -> Budget:
    limits = asdict(document.section(BudgetKeys, top.budget, "budget"))
    for key in ("target_time", "wall_time"):
        if limits[key] is not None:
            limits[key] = document.seconds(limits[key], "budget", key)
    return Budget(**limits)
