"""Messages about single runs of a target."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

Value = str | bool | int | float | None  # of a parameter, in the type that its file gave it


def value_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def same_config(first: Mapping[str, Value], second: Mapping[str, Value]) -> bool:
    """Unlike `==`, this tells the listed values 1, 1.0 and true apart."""
    return first == second and all(type(first[name]) is type(second[name]) for name in first)


CurvePoint = dict[str, float]
CurvePoints = Annotated[
    list[CurvePoint],
    Meta(
        description="Oldest first. Each has `runtime`, `wall_time` and each metric's latest value"
    ),
]


class RunStatus(StrEnum):
    SUCCESS = "success"
    CAPPED = "capped"
    TIMEOUT = "timeout"
    MEMOUT = "memout"
    CRASHED = "crashed"
    WRONG = "wrong"

    @property
    def is_failure(self) -> bool:
        return self not in (RunStatus.SUCCESS, RunStatus.CAPPED)


class ScratchFile(Struct, frozen=True):
    """A file that a run left in its TMPDIR."""

    name: str
    size: Annotated[int, Meta(description="In bytes")]
    end: Annotated[str, Meta(description="Its last 2,000 bytes, if it is text")] = ""


class Run(Struct, kw_only=True):
    """One run of the target. Output is kept of failed runs only."""

    run: int
    status: RunStatus
    config: dict[str, Value]
    changes: Annotated[dict[str, Value], Meta(description="From the default configuration")] = {}
    instance: str
    seed: int
    test: bool = False
    control: Annotated[bool, Meta(description="It repeated a run, to check the machine")] = False
    runtime: float
    metrics: dict[str, float] = {}
    answer: str | float | None = None
    stopped: Annotated[bool, Meta(description="It ran until its cutoff or cap")] = False
    curve: CurvePoints = []
    cause: str = ""
    command: Annotated[str, Meta(description="A shell line that repeats the run")] = ""
    folder: str = ""
    stdout: str = ""
    stderr: str = ""
    files: Annotated[tuple[ScratchFile, ...], Meta(description="The newest eight")] = ()


class RunList(Struct):
    """Newest first. `total` counts all that match the filter."""

    runs: list[Run]
    total: int
