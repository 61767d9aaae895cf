"""`solver = NAME` in [target], which supplies whatever the scenario leaves out."""

import re

from paretune.daemon.inputs import located, quoted
from paretune.daemon.scenario.solvers import SolverDescription, Solvers
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.scenario.toml.instances import listed_files
from paretune.daemon.scenario.toml.keys import InstanceKeys, ScenarioKeys
from paretune.daemon.space.values import suggestion

CUTOFF = 60.0  # seconds, where none is given
RUNTIME = {"runtime": {"statistic": "par10"}}
_NOT_OPTIONS = ("threads", "cutoff")  # parameters that plug-ins translate
_BUNDLED_RUN = re.compile(r"paretune\.scenarios\.solvers\.([a-z]+)\w*:run")


def solver_name(document: Document, top: ScenarioKeys) -> str | None:
    """To name a bundled solver's function is to name the solver."""
    bundled = _BUNDLED_RUN.fullmatch(str(top.target.get("function")))
    name = top.target.get("solver", bundled and bundled[1])
    if name is None:
        return None
    if not isinstance(name, str) or not name:
        raise document.error(f"solver = {quoted(name)}: expected a name", "target", "solver")
    if "command" in top.target:
        raise document.error("a solver runs as a function, with no command", "target", "command")
    return name.lower()


def objectives_for(solver: SolverDescription) -> dict[str, dict[str, str]]:
    """Time alone. Where the solver says how far it got, unfinished runs are ranked by that."""
    return {"time_then_gap": {"statistic": "mean"}} if solver.anytime else RUNTIME


def complete(
    document: Document, top: ScenarioKeys, keys: InstanceKeys, name: str, solvers: Solvers
) -> SolverDescription | None:
    """Fills in `top`. A scenario with its own function and space needs nothing of the solver."""
    function = top.target.get("function")
    runs_on_files = function is None or _BUNDLED_RUN.fullmatch(str(function))
    if "solver" not in top.target and top.parameters and top.space is None:
        top.space = ()  # only `solver` brings its own space in beside these
    if not runs_on_files and top.space is not None:
        return None
    folder = document.existing(str(top.target.get("folder", ".")), "target", "folder")
    files = listed_files(document, keys, folder)
    with located(document.place("target", "solver" if "solver" in top.target else "function")):
        solver = solvers.describe(name, files)
    if "cutoff" not in top.target:
        document.notes.append(f"No cutoff is given, so a run may take {CUTOFF:g} s.")
    if function is None:
        _check_names(document, top, solver)
    supplied = {"function": solver.function, "deterministic": not solver.randomised}
    if function in (None, solver.function):
        supplied["tell_cutoff"] = False  # so that one run answers every shorter cutoff
    if function is None:
        supplied["progress"] = solver.anytime
        if solver.anytime:
            top.objectives = top.objectives or objectives_for(solver)
    top.target = {**supplied, "cutoff": CUTOFF, **top.target}
    if runs_on_files and solver.features and not (keys.features or "feature_command" in top.learn):
        top.learn = {"feature_function": solver.features, **top.learn}
    return solver


def _check_names(document: Document, top: ScenarioKeys, solver: SolverDescription) -> None:
    known = [*(option.name for option in solver.options), *_NOT_OPTIONS]
    for name, entry in (top.parameters or {}).items():
        is_dotted = isinstance(entry, dict) and any(isinstance(x, dict) for x in entry.values())
        if name not in known and not is_dotted:  # the table's reader tells how to quote that
            cause = f"{solver.name} has no option {quoted(name)}{suggestion(name, known)}"
            raise document.error(cause, "parameters", name)
