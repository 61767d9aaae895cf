"""`threads` in [target] and `--threads`: how many a run has, and which clock then limits it."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.solvers import SolverDescription
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import ScenarioKeys, ThreadsKey
from paretune.daemon.space import SpaceSpec
from paretune.daemon.space.options import Option
from paretune.daemon.target.spec import Target, Threads

_PARAMETER = "threads"  # as solver plug-ins name it


class ThreadChoice:
    """A number, given or written, fixes the parameter, so that every export has it too."""

    def __init__(self, document: Document, top: ScenarioKeys, given: int | None) -> None:
        only = {key: value for key, value in top.target.items() if key == "threads"}
        written = document.section(ThreadsKey, only, "target").threads
        self._document, self._is_named = document, isinstance(written, str)
        self._name, self.number = (
            (written, given) if isinstance(written, str) else (_PARAMETER, given or written)
        )
        self.held = (self._name, self.number) if self.number else None

    def options_of(self, solver: SolverDescription) -> tuple[Option, ...]:
        if solver.threaded:
            return *solver.options, Option(_PARAMETER, 1, low=1)
        if self.number and self.number > 1 and not self._is_named:
            raise self._error(f"{solver.name} runs on one thread only, not on {self.number}")
        return solver.options

    def threads_in(self, space: SpaceSpec, has_solver: bool) -> Threads | None:
        name, parameters = self._name, {each.name: each for each in space.parameters}
        if self._is_named and name not in parameters:
            hint = suggestion(name, parameters)
            raise self._error(f"threads needs a number or a parameter: {quoted(name)}; {hint}")
        if self.number:
            return Threads(self.number, self.number)
        if not (name in parameters and (self._is_named or has_solver)):
            return None
        parameter = parameters[name]
        numbers = parameter.values or (str(parameter.low), str(parameter.high))
        if parameter.kind == "real" or not all(each.isdecimal() and int(each) for each in numbers):
            raise self._error(f"{quoted(name)} counts threads, so it needs whole numbers from 1 up")
        least, most = min(map(int, numbers)), max(map(int, numbers))
        return Threads(least, most, name if least < most else None)

    def _error(self, cause: str) -> InputError:
        return self._document.error(cause, "target", "threads")


def with_threads(target: Target, threads: Threads | None, objectives: Mapping[str, Any]) -> Target:
    """Also sets its clock. Wrappers keep their own time where they can, and simulations always."""
    clocks = {*objectives, *(str(o.get("clock")) for o in objectives.values() if type(o) is dict)}
    on_wall = "wall_time" in clocks and target.protocol == "plain"
    if threads and threads.most > 1:
        on_wall |= threads.parameter is None or "runtime" not in clocks
    if target.simulated or not on_wall:
        return replace(target, threads=threads)
    cutoff = min(target.cutoff, target.wall_limit or target.cutoff)
    return replace(target, threads=threads, clock="wall_time", cutoff=cutoff, wall_limit=None)
