"""What a caller tells of a trial, checked and put as a target would have reported it."""

from collections.abc import Sequence

import msgspec

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.runner.jobs import Measurement, Termination
from paretune.daemon.stats.objectives import LARGEST_VALUE, MEASURED, Objective
from paretune.protocol.methods import Tell
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import ObjectiveInfo

_OWN_FIELDS = ("status", "answer", "cause")


def measurement_of(tell: Tell, objectives: Sequence[ObjectiveInfo], seconds: float) -> Measurement:
    """`seconds` stand in for a time that is neither told nor an objective."""
    _check(tell, objectives)
    metrics = {
        name: value
        for name, value in tell.metrics.items()
        if value is not None and abs(value) <= LARGEST_VALUE
    }
    runtime = metrics.setdefault("runtime", metrics.get("wall_time", seconds))
    status = RunStatus.TIMEOUT if tell.status is RunStatus.CAPPED else tell.status
    report = {**metrics, "status": status, "answer": tell.answer, "cause": tell.cause or None}
    value = msgspec.json.encode(report).decode()
    return Measurement(ending=Termination.EXITED, cpu=runtime, wall=runtime, value=value)


def _check(tell: Tell, objectives: Sequence[ObjectiveInfo]) -> None:
    for name, value in tell.metrics.items():
        if name in _OWN_FIELDS:
            raise InputError(f"{name} is no metric; tell it beside them")
        if name in MEASURED and value is not None and value < 0:
            raise InputError(f"the {name} of trial {tell.trial} is negative")
    for goal in objectives if tell.status is RunStatus.SUCCESS else ():
        if goal.name not in tell.metrics:
            told = ", ".join(map(quoted, list(tell.metrics)[:9])) or "nothing"
            cause = f"trial {tell.trial} needs a value for {quoted(goal.name)}, but is told {told}"
            raise InputError(cause)
        value, subject = tell.metrics[goal.name], f"the {goal.name} of trial {tell.trial}"
        if value is None or abs(value) > LARGEST_VALUE:
            raise InputError(f"{subject} is no finite number; tell a failure as status 'crashed'")
        if not Objective(goal.name, goal.statistic).admits(value):
            raise InputError(f"{subject} is negative, and negative values have no geomean")
