"""A first scenario, drafted from a solver's command or the name of a known solver."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from paretune.daemon.inputs import InputError, Location, finite, located
from paretune.daemon.scenario.drafting.command import CommandDraft, examine
from paretune.daemon.scenario.drafting.program import TrialRunner
from paretune.daemon.scenario.instances.lists import absolute, read_source, some
from paretune.daemon.scenario.instances.sets import require_files
from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.scenario.toml.document import BUNDLED, BUNDLED_PREFIX
from paretune.daemon.scenario.toml.solver import CUTOFF, RUNTIME, objectives_for
from paretune.daemon.scenario.toml.text import seen_from, toml_lines, toml_value
from paretune.daemon.space import read_space, space_from_table
from paretune.daemon.target.template import RUN_PLACEHOLDERS, number_text

_OPTION = re.compile(r"(--?)([A-Za-z][\w.-]*)=(true|false|-?\d{1,9}(?:\.\d{1,9})?)")
_SEED_OPTION = re.compile(r"(--?[\w-]*seed=)\d+", re.IGNORECASE)
_FORMULA = re.compile(r"\.(cnf|dimacs)(\.\w+)?$", re.IGNORECASE)
_FEW_INSTANCES = 10
_PRUNING = (
    "# Drafted from the program's help. To leave an option alone, delete its line.",
    "# If others name it in `when`, hold it under [fixed] instead.",
    "",
)
_EXAMPLES = (
    '# mode = { values = ["fast", "safe"], default = "safe" }',
    "# limit = { range = [1, 1000], log = true, default = 50, when = \"mode == 'fast'\" }",
)
_NOTHING_READ = "no option with values to try could be read from the program's --help"


def starter(
    *,
    command: Sequence[str],
    solver: str | None,
    instances: str,
    space: str | None,
    cwd: Path,
    destination: Path,
    solvers: Solvers,
    program: TrialRunner | None = None,
    cutoff: float | None = None,
    to_run: bool = False,
) -> tuple[str, list[str]]:
    """A scenario that works when saved as `destination`, and what its user should still do.

    Without a space, `program` runs the command to draft one.
    """
    if bool(command) == bool(solver):
        raise InputError("give either a command or a solver")
    if any(not word.isprintable() and "\n" not in word for word in (instances, *command)):
        raise InputError("the command and the instances must be printable text")
    draft = _Starter(cwd, Path(absolute(cwd, str(destination))).parent, instances)
    if space:
        read_space(Path(absolute(cwd, space)))
        draft.top.append(f"space = {toml_value(draft.path(space))}")
    if solver:
        draft.use_solver(solver, solvers)
    else:
        draft.use_command(command, program)
    if to_run and draft.is_example:
        raise InputError(f"{_NOTHING_READ}, so there is nothing to tune: give --space")
    return draft.text(cutoff), draft.todo


def _noted(line: str, comment: str) -> str:
    return f"{line:<30}  # {comment}"


def _bundled(file: str) -> str:
    path = Path(file)
    return f"{BUNDLED_PREFIX}{path.relative_to(BUNDLED)}" if BUNDLED in path.parents else file


def _guessed(value: str) -> dict[str, object]:
    """A domain around the value that an option was given."""
    number = finite(value)
    if number is None:
        return {"values": ["true", "false"], "default": value}
    if "." in value:
        high = 1.0 if 0 <= number <= 1 else 4 * abs(number)
        return {"range": [min(number / 4, 4 * number), high], "default": number}
    whole = int(value)
    if whole <= 1:
        return {"type": "integer", "range": [min(whole, 0), 1], "default": whole}
    return {"range": [max(whole // 10, 1), whole * 10], "default": whole, "log": True}


class _Starter:
    def __init__(self, cwd: Path, folder: Path, instances: str) -> None:
        self._cwd, self._folder = cwd, folder
        self.todo: list[str] = []
        self.top: list[str] = []
        self._target: list[str] = []
        self._parameters: dict[str, object] = {}
        self._drafted: list[str] = []
        self.is_example = False
        self._objectives = RUNTIME
        self._source = absolute(cwd, instances)
        self._train: str | list[str] = self.path(instances)
        bases = [Path(self._source).parent, folder, *([cwd] if cwd != folder else [])]
        entries = read_source(instances, cwd, bases, "name", [])
        if entries is None:
            raise InputError("there is no such folder or list of instances", self._source)
        require_files(entries, None)
        self._names = [entry.instance.name for entry in entries]

    def path(self, name: str) -> str:
        return seen_from(self._folder, absolute(self._cwd, name))

    def use_solver(self, name: str, solvers: Solvers) -> None:
        solver = solvers.describe(name)
        with located(Location(self._source)):
            self._keep_instances(name, solvers.recognise(self._names, name).files)
        if solver.stopping_file and not self.top:
            files = [_bundled(file) for file in (*solver.space_files, solver.stopping_file)]
            self.top += [
                '# To trade solution quality for time, add the objective gap = "mean" and',
                f"# space = {toml_value(files)}",
            ]
        self._target.append(f"solver = {toml_value(solver.name)}")
        self._objectives = objectives_for(solver)
        self._run_from_cwd()

    def _keep_instances(self, solver: str, readable: list[str]) -> None:
        """By their endings, where those tell them from the other files in the folder."""
        if not (others := sorted(set(self._names) - set(readable))):
            return
        if not os.path.isdir(self._source):
            raise InputError(f"{solver} does not read {some(map(os.path.basename, others))}")
        endings = tuple(sorted({Path(name).suffix for name in readable}))
        folder = glob.escape(seen_from(self._folder, self._source))
        self._names, self._train = readable, [f"{folder}/**/*{ending}" for ending in endings]
        if any(name.endswith(endings) for name in others):
            self._train = [self.path(name) for name in readable]

    def _run_from_cwd(self) -> None:
        if self._cwd != self._folder:
            self._target.append(_noted(f"folder = {toml_value(self.path('.'))}", "where it runs"))

    def use_command(self, command: Sequence[str], program: TrialRunner | None) -> None:
        words = [
            "{instance}" if at and absolute(self._cwd, word) in self._names else word
            for at, word in enumerate(command)
        ]
        words = [f"{m[1]}{{seed}}" if (m := _SEED_OPTION.fullmatch(w)) else w for w in words]
        if not self.top:
            words = self._find_parameters(words)
        if not any("{instance}" in word for word in words):
            words.append("{instance}")
        if not any("{params}" in word for word in words):
            words.insert(
                words.index("{instance}") if "{instance}" in words else len(words), "{params}"
            )
        dashes = next((m[1] for word in command if (m := _OPTION.fullmatch(word))), "--")
        found = self._examine(words, program) if program and not self.top else CommandDraft(words)
        words, form = found.command, found.param_format or f"{dashes}{{name}}={{value}}"
        self._target += [
            f"command = {toml_value(words)}",
            _noted(f"param_format = {toml_value(form)}", "a blank in it separates words"),
        ]
        self._run_from_cwd()
        if not found.parameters:
            self.todo.append("Check that param_format is how the solver takes an option.")
        if found.answers_sat or any(map(_FORMULA.search, self._names)):
            self._target += [
                "success_codes = [0, 10, 20]",
                _noted('answer_codes = { 10 = "SAT", 20 = "UNSAT" }', "contradictions are caught"),
            ]
        if not any("{seed}" in word for word in words):
            self._target.append(_noted("deterministic = true", "false if you pass {seed}"))
            self.todo.append(
                "If the solver takes a seed, pass {seed} and set deterministic = false."
            )
        if not (self.top or self._parameters or found.parameters):
            self.is_example = True
            self._parameters["example"] = {"values": ["a", "b"], "default": "a"}
            self._target.append(
                _noted('param_formats = { example = "" }', "delete with the example")
            )
            self.todo.insert(0, f"Replace the example in [parameters]: {_NOTHING_READ}.")

    def _examine(self, words: list[str], program: TrialRunner) -> CommandDraft:
        tables = self._parameters
        placed = space_from_table(tables, [], None, lambda _: None).parameters if tables else ()
        found = examine(program, words, placed, self._names)
        self._drafted = found.lines
        if found.parameters:
            self.todo.append(
                f"Prune the {found.parameters} parameters drafted from the program's help: "
                "delete any that change what it computes, and correct the guessed ranges."
            )
        self.todo += found.todo
        return found

    def _find_parameters(self, words: list[str]) -> list[str]:
        """Options that were given a number, and placeholders, become parameters."""
        placed = re.findall(r"(?<![${])\{([A-Za-z][\w-]*)\}", " ".join(words))
        for name in dict.fromkeys(name for name in placed if name not in RUN_PLACEHOLDERS):
            self._parameters[name] = {"values": [0, 1], "default": 0}
            self.todo.append(f"Give the values and the default of {name} in [parameters].")
        options = {at: m for at, word in enumerate(words) if (m := _OPTION.fullmatch(word))}
        options = {at: m for at, m in options.items() if m[2] not in RUN_PLACEHOLDERS}
        for at, option in options.items():
            self._parameters[option[2]] = _guessed(option[3])
            words[at] = f"{option[1]}{option[2]}={{{option[2]}}}"
        if options:
            names = some(option[2] for option in options.values())
            self.todo.append(f"The ranges of {names} in [parameters] are guesses: correct them.")
        return words

    def text(self, cutoff: float | None) -> str:
        count = len(set(self._names))
        if count < _FEW_INSTANCES:
            self.todo.append(f"Add instances: what is best on {count} may not be best on others.")
        if cutoff is None:
            cutoff = CUTOFF
            self.todo.append(
                f"Set cutoff, now {cutoff:g} s, to a few times what the default needs."
            )
        self._target.append(_noted(f"cutoff = {number_text(cutoff)}", "CPU seconds for one run"))
        parameters = [
            "[parameters]",
            *(_PRUNING if self._drafted and not self.is_example else _EXAMPLES),
            *toml_lines(self._parameters),
            *self._drafted,
        ]
        split = [_noted("test = 0.3", "this share is set aside for the final test")]
        sections = [
            ["# Try it with `paretune check`, then tune with `paretune run`.", *self.top],
            ["[target]", *self._target],
            ["[instances]", f"train = {toml_value(self._train)}", *(split if count > 1 else [])],
            ["[objectives]", *toml_lines(self._objectives)],
            [
                "[budget]",
                _noted('target_time = "1h"', "CPU time for all training runs"),
            ],
            parameters if self._parameters or self._drafted else [],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
