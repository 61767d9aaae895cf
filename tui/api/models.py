"""Tuning a known solver on models in memory or in files."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from paretune.protocol import current_caller
from paretune.protocol.methods import CreateSession, Models
from paretune.protocol.runs import Value
from paretune.tui.api.labels import unwrapped
from paretune.tui.api.result import Result
from paretune.tui.api.scenario import Duration, budget_of, seconds
from paretune.tui.api.sent_files import store
from paretune.tui.api.sessions import run_to_end


def tune_models(
    models: Any,
    solver: str | None = None,
    *,
    budget: Duration | None = None,
    wall_time: Duration | None = None,
    runs: int | None = None,
    cutoff: Duration | None = None,
    objectives: str | Iterable[str] = (),
    fixed: Mapping[str, Value] | None = None,
    test: bool = True,
    strategy: str | None = None,
    cores: int | None = None,
    threads: int | None = None,
    seed: int = 1,
    progress: bool = True,
) -> Result:
    """Make a solver faster on `models`, as `paretune tune` does. `best` holds its own options.

    Args:
        models: One or a list of files, folders, and Pyomo, highspy, gurobipy or CP-SAT models.
        solver: One of `paretune solvers`. Else the models' library, or their files, tell.
        budget: The most CPU time of all runs, as in "10m". Without any limit, about 50 solves.
        cutoff: The most time of one run. Else it follows from timing the default.
        objectives: Further ones, as `NAME[:STATISTIC]`.
        fixed: Options to hold at these values. Those that are set on a model do not count.
        test: Whether to hold out some of eight or more models, to judge the result.
        threads: Of one run.
    """
    is_one = _is_path(models) or _library_of(models) or not isinstance(models, Iterable)
    listed = [models] if is_one else list(models)
    if not listed:
        raise ValueError("there are no models")
    files = [_file_of(model, number) for number, model in enumerate(listed, 1)]
    solvers = {library.solver for library in map(_library_of, listed) if library} - {None}
    if not solver and len(solvers) > 1:
        raise ValueError("the models are of several solvers' libraries, so name the solver")
    request = CreateSession(
        models=Models(files, solver or next(iter(solvers), None), seconds(cutoff)),
        budget=budget_of(runs, budget, wall_time),
        objectives=[objectives] if isinstance(objectives, str) else list(objectives),
        fixed=dict(fixed or {}),
        test=test,
        strategy=strategy,
        cores=cores,
        threads=threads,
        seed=unwrapped(seed),
        attached=True,
        caller=current_caller(),
    )
    return run_to_end(request, progress)


def _write_pyomo(model: Any, path: Path) -> None:
    """Unlike `model.write`, this leaves nothing on the model."""
    from pyomo.repn.plugins.lp_writer import LPWriter

    if not model.is_constructed():
        raise ValueError("the Pyomo model is abstract; give what its create_instance returns")
    with path.open("w", encoding="utf-8") as file:
        LPWriter().write(model, file)


def _write_highs(model: Any, path: Path) -> None:
    """Through a copy, since writing logs, and names the model's rows and columns."""
    from highspy import Highs, HighsStatus

    copy = Highs()
    copy.silent()
    passed = copy.passModel(model.getModel() if isinstance(model, Highs) else model)
    if HighsStatus.kError in (passed, copy.writeModel(str(path))):
        raise ValueError("HiGHS cannot write the model")


def _write_cpsat(model: Any, path: Path) -> None:
    if not model.export_to_file(str(path)):
        raise ValueError("CP-SAT cannot write the model")


class _Library(NamedTuple):
    solver: str | None
    suffix: str
    write: Callable[[Any, Path], None]


# By package and class, so that none is imported: some cannot share a process.
_LIBRARIES = {
    ("pyomo", "BlockData"): _Library(None, ".lp", _write_pyomo),
    ("highspy", "Highs"): _Library("highs", ".mps", _write_highs),
    ("highspy", "HighsLp"): _Library("highs", ".mps", _write_highs),
    ("highspy", "HighsModel"): _Library("highs", ".mps", _write_highs),
    ("gurobipy", "Model"): _Library("gurobi", ".mps", lambda model, path: model.write(str(path))),
    ("ortools", "CpModel"): _Library("cpsat", ".pb", _write_cpsat),
}


def _library_of(model: object) -> _Library | None:
    classes = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(model).__mro__)
    return next(filter(None, map(_LIBRARIES.get, classes)), None)


def _is_path(model: object) -> bool:
    return isinstance(model, str | os.PathLike)


def _file_of(model: Any, number: int) -> str:
    if _is_path(model):
        return str(os.path.abspath(model))
    if not (library := _library_of(model)):
        raise TypeError(
            f"model {number} is a {type(model).__name__}, not a path or a Pyomo, highspy, gurobipy "
            "or CP-SAT model; write it to a file, and give that"
        )
    return str(store(f"model-{number}{library.suffix}", partial(library.write, model)))
