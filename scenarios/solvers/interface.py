"""What Paretune knows of a solver.

A plug-in is a `Solver`, named by an entry point of the group `paretune.solvers`. Where the solver
is missing, its module raises an ImportError that says in one line how to install it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Value = str | int | float  # or bool, which is an int
Config = Mapping[str, Value]
Result = dict[str, Any]


@dataclass(frozen=True)
class Option:
    """An option as the installed version has it. What is None or empty is left to the space."""

    name: str
    default: Value | None = None
    low: float | None = None
    high: float | None = None
    choices: Sequence[Value] = ()
    when: str = ""  # the condition under which it acts, where no space file says so
    idle: bool = False  # it has no effect on the instances that were asked about


def long_options(settings: Config) -> list[str]:
    return [f"--{name}={as_text(value)}" for name, value in settings.items()]


@dataclass(frozen=True, kw_only=True)
class Solver:
    """A configuration has the space's names. Settings are what it comes to in the solver's own."""

    description: str
    version: str
    reads: Callable[[str], bool]  # whether this file is an instance for it
    options: Callable[[Sequence[str]], Iterable[Option]]  # those that these instances allow
    run: Callable[[Config, str, int, float], Result]  # a function target; it checks its solution
    settings: Callable[[Config], Config]  # only those that differ from the solver's defaults
    write: Callable[[Config], str]  # from settings to the text of a parameter file
    read: Callable[[str], Config]  # from a parameter file's path to a configuration
    arguments: Callable[[Config], list[str]] = long_options  # from settings to a command line
    suffix: str = ".txt"  # of a parameter file
    space: Sequence[Path] = ()  # the options and values worth trying; else all options are tuned
    starts: Sequence[Config] = ()  # sets of changes that often pay, which a search tries first
    prior: Path | None = None  # a JSON file of `starts`, and `experiences` on other instances
    stopping: Path | None = None  # a further space file, of options that end a solve early
    features: str | None = None  # a feature function, as "module:function"
    randomised: bool = True  # its work varies with the seed
    threaded: bool = False  # a configuration may set `threads`, which is otherwise 1
    anytime: bool = False  # it reports `objective`, `bound` and `gap` as it goes
    preference: int = 0  # of the solvers that read a file, the highest is chosen

    def option_file(self, config: Config) -> str:
        return self.write(self.settings(config))


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def typed(value: Value, default: Value) -> Value:
    """The value in the type of the option's default. Spaces and files give most values as text."""
    if isinstance(default, bool):
        text = str(value).lower()
        if text not in ("true", "on", "1", "false", "off", "0"):
            raise ValueError(f"{value!r} is neither true nor false")
        return text in ("true", "on", "1")
    if isinstance(default, int) and not str(value).lstrip("-").isdigit():
        if not float(value).is_integer():
            raise ValueError(f"{value!r} is no whole number")
        return int(float(value))
    return type(default)(value)


def changed(config: Config, default_of: Callable[[str], Value | None]) -> dict[str, Value]:
    """The values that differ from their defaults, typed. An unknown option has the default None."""
    settings = {}
    for name, given in config.items():
        if (default := default_of(name)) is None:
            raise ValueError(f"the solver has no option {name!r}")
        try:
            value = typed(given, default)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        if value != default:
            settings[name] = value
    return settings
