"""What a target says of a run, and what Paretune makes of it."""

import math
from typing import Literal

import msgspec

from paretune.daemon.scenario.spec import Answer
from paretune.protocol.runs import RunStatus

Claim = Literal["success", "timeout", "memout", "crashed", "wrong", "retry", "abort"]

_ANSWERS = {"SATISFIABLE": "SAT", "UNSATISFIABLE": "UNSAT", "SAT": "SAT", "UNSAT": "UNSAT"}
_NO_ANSWERS = {"", "UNKNOWN", "INDETERMINATE", "INDET"}
_LONGEST_ANSWER = 200


class Report(msgspec.Struct, kw_only=True):
    """A target's own account of a run. Its values are not checked yet."""

    claim: Claim | None = None
    values: dict[str, object] = {}
    answer: Answer | None = None
    remark: str = ""  # why it failed, or why values are missing


class RunResult(msgspec.Struct, frozen=True, kw_only=True):
    status: RunStatus
    runtime: float  # what the budget pays
    metrics: dict[str, float] = {}  # all finite; on success they include every objective
    answer: Answer | None = None
    cause: str = ""
    stdout: str = ""  # short tails
    stderr: str = ""
    loaded: tuple[str, ...] = ()
    abort: bool = False  # the session must fail; the result says nothing of the configuration


def finite(value: object) -> float | None:
    """The value as a number, if it is a finite one or spells one."""
    if not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_answer(value: object) -> Answer | None:
    """An answer in the one spelling in which answers are compared."""
    if value is None:
        return None
    if not isinstance(value, bool) and (number := finite(value)) is not None:
        return number
    text = printable(str(value).strip()[:_LONGEST_ANSWER])
    return None if text.upper() in _NO_ANSWERS else _ANSWERS.get(text.upper(), text)


def printable(text: str) -> str:
    """Without the lone surrogates that JSON escapes can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def quoted(value: object) -> str:
    """A short form of something that a target or user wrote, for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
