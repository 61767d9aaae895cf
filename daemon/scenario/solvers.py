"""The daemon's calls to solver plug-ins. It imports none: each call asks the submitter's Python.

A call blocks for a few tenths of a second, so make it in a thread. All raise InputError.

    solvers = Solvers(python, env)
    solvers.known()                  # every plug-in, with its version or how to install it
    solvers.recognise(files)         # the solver that suits, and the files that it reads
    solvers.recognise(files, name)   # those that this one reads
    solvers.describe(name, files)    # its function, features and facts; .space() for these files
    solvers.export(name, configs)    # for each: its own options, as arguments, and as a file
    solvers.read(name, path)         # a parameter file, as a configuration that its function takes

`export` gives only the changes from the solver's defaults, and the one thread of the tuning. What
`read` gives may lie outside the space. A scenario gets all this from `solver = NAME` in [target].
"""

import json
import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location, located, quoted
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.priors import Experience, start_in
from paretune.daemon.space import Space, SpaceSpec, Value, read_space
from paretune.daemon.space.options import Option, declare_options, fitted
from paretune.daemon.space.readers import declare_files
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.values import suggestion
from paretune.daemon.target.classify import last_line
from paretune.protocol.solvers import SolverInfo

Answer = TypeVar("Answer")

_QUERY = "paretune.scenarios.solvers.query"
_PATIENCE = 300.0  # seconds for an answer, which may take reading a large model


class SolverDescription(SolverInfo, kw_only=True):
    function: str
    features: str | None
    space_files: tuple[str, ...]
    stopping_file: str | None  # of the options that end a solve early
    options: tuple[Option, ...]
    starts: tuple[dict[str, Value], ...] = ()
    experiences: tuple[Experience, ...] = ()

    def space(self) -> SpaceSpec:
        """What is worth tuning, as the installed version has it."""
        builder = SpaceBuilder()
        return self.fit(builder.finish(self.declare(builder), self.name), None)

    def prior_in(self, space: Space) -> tuple[tuple[dict[str, Value], ...], tuple[Experience, ...]]:
        """The starts that change something in this space, and the experiences with them."""
        starts = {at: fit for at, each in enumerate(self.starts) if (fit := start_in(space, each))}

        def with_those(each: Experience) -> Experience:
            losses = dict(enumerate(each.start_losses))
            return replace(each, start_losses=tuple(map(losses.get, starts)))

        return tuple(starts.values()), tuple(map(with_those, self.experiences))

    def early_ends(self, space: Space) -> tuple[dict[str, Value], ...]:
        """Starts that stop a solve much and somewhat sooner, if the space has options for that."""
        own = read_space([Path(self.stopping_file)]).parameters if self.stopping_file else ()
        starts = []
        for at in (space.index[each.name] for each in own if each.name in space.index):
            parameter, grid = space.parameters[at], space.grid(at)
            farthest = grid[0] if parameter.default == grid[-1] else grid[-1]
            values = farthest, grid[len(grid) // 2]
            starts += [start_in(space, {parameter.name: value}) for value in values]
        return tuple(filter(None, starts))

    def declare(self, builder: SpaceBuilder) -> str:
        """Its own space, yet to be fitted. Returns the dialect."""
        if not self.space_files:
            declare_options(builder, [each for each in self.options if not each.idle], self.name)
        return declare_files(builder, list(map(Path, self.space_files)))

    def fit(
        self, spec: SpaceSpec, files: Sequence[Path] | None, kept: Collection[str] = ()
    ) -> SpaceSpec:
        """Brings in line what came from the solver's own files. None stands for its own space."""
        own = [
            path
            for path in (map(Path, self.space_files) if files is None else files)
            if str(path.resolve()) in (*self.space_files, self.stopping_file)
        ]
        names = [p.name for p in read_space(own).parameters if p.name not in kept] if own else []
        options = {each.name: each for each in self.options if files or not each.idle}
        return fitted(spec, options, names)


class Exported(msgspec.Struct, frozen=True):
    options: dict[str, Value]
    arguments: list[str]
    file: str


class Recognised(NamedTuple):
    solver: str
    files: list[str]


class _Surveyed(SolverInfo, kw_only=True):
    reads: tuple[str, ...] = ()
    preference: int = 0


@dataclass(frozen=True, repr=False)  # `env` may hold secrets
class Solvers:
    python: str
    env: Mapping[str, str]

    def known(self) -> list[SolverInfo]:
        return self._ask(list[SolverInfo], "survey", files=[])

    def recognise(self, files: Sequence[str], name: str | None = None) -> Recognised:
        """Without a name, the one that reads most of them."""
        shown = some(Path(file).name for file in files)
        if name:
            if not (read := self._ask(list[str], "readable", name=name.lower(), files=files)):
                raise InputError(f"{name} does not read {shown}; see `paretune solvers`")
            return Recognised(name.lower(), read)
        found = self._ask(list[_Surveyed], "survey", files=files)
        if able := [each for each in found if each.reads]:
            best = max(able, key=lambda each: (len(each.reads), each.preference))
            return Recognised(best.name, list(best.reads))
        missing = "".join(f". {each.install}" for each in found if each.install)
        raise InputError(f"no installed solver reads {shown}{missing}")

    def describe(self, name: str, files: Sequence[str] = ()) -> SolverDescription:
        return self._ask(SolverDescription, "describe", name=name.lower(), files=files)

    def export(self, name: str, configs: Sequence[Mapping[str, Value]]) -> list[Exported]:
        return self._ask(list[Exported], "export", name=name, configs=configs)

    def needed(self, name: str, config: Mapping[str, Value]) -> str:
        """Its parameter file. That of the solver's defaults does not even set the one thread."""
        return self._ask(str, "needed", name=name, config=config)

    def read(self, name: str, path: Path) -> dict[str, Value]:
        with located(Location(path)):
            return self._ask(dict[str, Value], "read", name=name, path=str(path))

    def reread(self, name: str, options: Mapping[str, Value]) -> dict[str, Value]:
        """The configuration that `export` gave these options for."""
        return self._ask(dict[str, Value], "reread", name=name, settings=options)

    def _ask(self, kind: type[Answer], question: str, **arguments: Any) -> Answer:
        try:
            process = subprocess.run(
                [self.python, "-P", "-m", _QUERY],
                input=json.dumps({"question": question, **arguments}),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=self.env,
                timeout=_PATIENCE,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"the solver plug-ins cannot be asked: {error}") from None
        if process.returncode and "No module named 'paretune" in process.stderr:
            raise InputError(f"a known solver needs Paretune installed in {self.python}")
        if process.returncode:
            raise InputError(f"a solver plug-in failed: {last_line(process.stderr)}")
        reply = json.loads(process.stdout)  # with infinite bounds, which msgspec does not read
        if "known" in reply:
            name, known = arguments["name"], reply["known"]
            others = f"known are {', '.join(known)}" if known else "pip install Paretune again"
            hint = suggestion(name, known) or f"; {others}"
            raise InputError(f"no solver is called {quoted(name)}{hint}")
        if "error" in reply:
            raise InputError(reply["error"])
        try:
            return msgspec.convert(reply["answer"], kind)
        except msgspec.ValidationError as error:
            raise InputError(f"a solver plug-in gave a wrong type: {error}") from None
