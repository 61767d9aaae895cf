"""What the runner is asked to do, and what it reports."""

import signal
from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec

from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.protocol.runs import CurvePoint, ScratchFile


class RunContext(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """What all runs of a session share. `env` may hold secrets: never log or send it."""

    python: str
    env: dict[str, str]
    folder: str
    function: str | None = None  # "/absolute/target.py:run" or "package.module:run"

    def __repr__(self) -> str:
        return f"RunContext(folder={self.folder!r})"


class ProgressSource(NamedTuple):
    """Where a run's curve comes from, beside JSON lines on stdout and what a function yields."""

    pattern: str | None = None  # its named groups, in a line of stdout or stderr
    declared: bool = False  # so a single JSON line is a curve too


class Job(msgspec.Struct, frozen=True, kw_only=True):
    argv: tuple[str, ...] = ()
    call: tuple[Any, ...] | None = None  # in place of argv: arguments for the context's function
    stdin: str | None = None
    cpu_limit: float
    wall_limit: float
    memory_limit: float | None = None  # MB
    keep_stdout: int = 0  # bytes of its end to keep, if that is more than usual
    patterns: tuple[str, ...] = ()  # their last matches are kept too, however long the output
    progress: ProgressSource | None = None  # without it, no curve is recorded
    stop_rule: StopRule | None = None  # it needs `progress`
    stop_signal: int = signal.SIGKILL  # at a time limit; SIGKILL follows after a grace


class Termination(StrEnum):
    EXITED = "exited"
    SIGNALLED = "signalled"
    CPU_LIMIT = "cpu_limit"
    WALL_LIMIT = "wall_limit"
    MEMORY_LIMIT = "memory_limit"
    NOT_STARTED = "not_started"  # no such program, or the function cannot be imported


class StampedValues(NamedTuple):
    """The latest value of each metric that a run had reported by then."""

    cpu: float
    wall: float
    values: dict[str, float]

    def point(self) -> CurvePoint:
        times = {"runtime": round(self.cpu, 4), "wall_time": round(self.wall, 4)}
        return times | self.values | times  # they come first, and are our own


class Measurement(msgspec.Struct, frozen=True, kw_only=True):
    ending: Termination
    code: int = 0  # exit code or signal; 1 if the function raised
    cpu: float = 0.0
    wall: float = 0.0
    memory: float = 0.0  # peak MB
    stdout: str = ""  # if long, its start, its end and what the job's patterns match
    stderr: str = ""  # likewise, without its start
    files: tuple[ScratchFile, ...] = ()  # the newest that it left in its TMPDIR
    value: str | None = None  # what the function returned, as JSON that may hold NaN or Infinity
    curve: tuple[StampedValues, ...] = ()  # thinned
    fell_behind_at: float | None = None  # the stop rule made it its CPU limit, or else wall limit
    yielded: bool = False  # the function is a generator
    loaded: tuple[str, ...] = ()  # programs, libraries and modules not reported before


Execute = Callable[[Job], Awaitable[Measurement]]
