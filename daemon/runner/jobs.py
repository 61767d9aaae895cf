"""What the runner is asked to do, and what it reports."""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import Any

import msgspec

from paretune.protocol.runs import ScratchFile


class RunContext(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """What all runs of a session share. `env` may hold secrets: never log or send it."""

    python: str
    env: dict[str, str]
    folder: str
    function: str | None = None  # "/absolute/target.py:run" or "package.module:run"

    def __repr__(self) -> str:
        return f"RunContext(folder={self.folder!r})"


class Job(msgspec.Struct, frozen=True, kw_only=True):
    argv: tuple[str, ...] = ()
    call: tuple[Any, ...] | None = None  # in place of argv: arguments for the context's function
    stdin: str | None = None
    cpu_limit: float
    wall_limit: float
    memory_limit: float | None = None  # MB
    keep_stdout: int = 0  # bytes of its end to keep, if that is more than usual
    patterns: tuple[str, ...] = ()  # their last matches are kept too, however long the output


class Termination(StrEnum):
    EXITED = "exited"
    SIGNALLED = "signalled"
    CPU_LIMIT = "cpu_limit"
    WALL_LIMIT = "wall_limit"
    MEMORY_LIMIT = "memory_limit"
    NOT_STARTED = "not_started"  # no such program, or the function cannot be imported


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
    loaded: tuple[str, ...] = ()  # programs, libraries and modules not reported before


Execute = Callable[[Job], Awaitable[Measurement]]
