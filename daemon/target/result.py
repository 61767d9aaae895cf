"""What a target says of a run, and what Paretune makes of it."""

from typing import Literal

import msgspec

from paretune.daemon.inputs import finite, printable
from paretune.daemon.stats.curves import Curve
from paretune.daemon.target.spec import Answer
from paretune.protocol.runs import RunStatus, ScratchFile

ReportedStatus = Literal["success", "timeout", "memout", "crashed", "wrong", "retry", "abort"]

_ANSWERS = {"SATISFIABLE": "SAT", "UNSATISFIABLE": "UNSAT", "SAT": "SAT", "UNSAT": "UNSAT"}
_NO_ANSWERS = {"", "UNKNOWN", "INDETERMINATE", "INDET"}
_LONGEST_ANSWER = 200


class Report(msgspec.Struct, kw_only=True):
    """A target's own account of a run. Its values are not checked yet."""

    status: ReportedStatus | None = None
    values: dict[str, object] = {}
    answer: Answer | None = None
    rejected: bool = False  # a failure that it reports on purpose, so a retry is in vain
    remark: str = ""  # why it failed, or why values are missing
    is_garbled: bool = False  # so that what it reported earlier must not stand in


class RunResult(msgspec.Struct, frozen=True, kw_only=True):
    status: RunStatus
    runtime: float  # CPU seconds: what the budget pays
    metrics: dict[str, float] = {}  # all finite; on success they include every objective
    answer: Answer | None = None
    cause: str = ""
    stdout: str = ""  # short tails
    stderr: str = ""
    files: tuple[ScratchFile, ...] = ()
    curve: Curve | None = None
    stopped: bool = False  # it ran until its limit, and what it reported by then is sound
    limit: float | None = None  # that it had: a stop rule or a cutoff parameter may lower it
    anytime: bool = False  # what it had reported at any moment would have been its result
    loaded: tuple[str, ...] = ()
    hit_wall_limit: bool = False  # with CPU time to spare, so the machine may be to blame
    abort: bool = False  # the session must fail; the result says nothing of the configuration


def as_answer(value: object) -> Answer | None:
    """An answer in the one spelling in which answers are compared."""
    if value is None:
        return None
    if not isinstance(value, bool) and (number := finite(value)) is not None:
        return number
    text = printable(str(value).strip()[:_LONGEST_ANSWER])
    return None if text.upper() in _NO_ANSWERS else _ANSWERS.get(text.upper(), text)
