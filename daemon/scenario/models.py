"""The scenario that model files imply, for a known solver."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.instances.lists import absolute, read_folder, some
from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.scenario.spec import Scenario, Timing
from paretune.daemon.scenario.toml.build import build_scenario
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.scenario.toml.objectives import add_objectives
from paretune.daemon.scenario.toml.solver import CUTOFF, objectives_for
from paretune.protocol.methods import CreateSession
from paretune.protocol.runs import value_text

_ENOUGH_TO_SPARE, _TEST_SHARE = 8, 0.3  # models, and the share of them that is held out


def scenario_of_models(request: CreateSession, cwd: Path, solvers: Solvers) -> Scenario:
    """Its cutoff stands in until the default is timed."""
    assert request.models
    paths, notes = [absolute(cwd, name) for name in request.models.files], list[str]()
    solver, files = recognised(paths, request.models.solver, solvers, notes)
    home = os.path.commonpath([os.path.dirname(file) for file in files])
    instances: dict[str, object] = {"train": [{"name": os.path.relpath(f, home)} for f in files]}
    if request.test and len(files) >= _ENOUGH_TO_SPARE:
        instances["test"] = _TEST_SHARE
    target = {"solver": solver, "cutoff": request.models.cutoff or CUTOFF}
    root = {"target": target, "instances": instances}
    if request.objectives and (described := solvers.describe(solver)).anytime:
        root["objectives"] = dict(objectives_for(described))
    document = Document(Path(home, "models"), root, notes=notes, fixed=request.fixed)
    with document.unwritten():
        add_objectives(document, request.objectives, request.threads)
        scenario = build_scenario(document, solvers.env, solvers.python, request.threads)
    options = {"solver": solver, "cutoff": request.models.cutoff, "threads": request.threads}
    words = [f"--{name}={value}" for name, value in options.items() if value]
    words += [f"--fix={name}={value_text(value)}" for name, value in request.fixed.items()]
    more = f" and {len(paths) - 1} more" * (len(paths) > 1)
    return replace(
        scenario,
        name=(os.path.basename(paths[0]) or "models") + more,
        source=paths[0] if len(paths) == 1 else home,
        invocation=("tune", *paths, *words),
        timing=Timing(cutoff=request.models.cutoff is None, budget=request.budget is None),
    )


def recognised(
    paths: Sequence[str], solver: str | None, solvers: Solvers, notes: list[str]
) -> tuple[str, list[str]]:
    """The solver and its files. It must read each one that is named, but not all in a folder."""
    files = list(dict.fromkeys(file for path in paths for file in _files(path, notes)))
    solver, read = solvers.recognise(files, solver)
    others = sorted(set(files) - set(read))
    if named := [os.path.basename(file) for file in others if file in paths]:
        cause = f"{solver} reads {some(map(os.path.basename, read))}, but not {some(named)}"
        raise InputError(f"{cause}; give models for one solver")
    if others:
        notes.append(
            f"Left out, as {solver} does not read them: {some(map(os.path.basename, others))}."
        )
    return solver, read


def _files(path: str, notes: list[str]) -> list[str]:
    if os.path.isdir(path):
        return [entry.instance.name for entry in read_folder(Path(path), notes)]
    if not os.path.isfile(path):
        raise InputError("not a regular file" if os.path.exists(path) else "no such file", path)
    if not os.access(path, os.R_OK):
        raise InputError("no permission to read it", path)
    return [path]
