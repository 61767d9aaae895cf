"""A run that the caller makes, and its result as the daemon takes it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypeAlias

from paretune.protocol import Session
from paretune.protocol.methods import Tell
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import TIMES
from paretune.tui.api.labels import unwrapped
from paretune.tui.api.space import Config

Told: TypeAlias = float | Sequence[float] | Mapping[str, Any] | None


@dataclass(eq=False)
class Trial:
    """A run to make: `config` on `instance` with `seed`. Tell its result once."""

    number: int
    config: Config
    instance: Any
    seed: int
    cutoff: float | None
    """Seconds after which the run may be stopped and told as a timeout."""
    again: bool
    """It was offered before, and not told."""
    _tell: Callable[..., None] = field(repr=False)

    def tell(self, result: Told = None, /, **metrics: Any) -> None:
        """Give each objective by name, in a dict, or as numbers in their order.

        Tell a failure as `status="crashed"`, "timeout", "memout" or "wrong", with a `cause` if you
        like. While trials are made one at a time, a time that is not told is that since the ask.

        Raises:
            ValueError: If the result is malformed, comes twice, or comes after the study's end.
        """
        self._tell(self.number, result, **metrics)


def tell_request(
    session: Session, trial: int, result: Told, named: Mapping[str, Any], seconds: float | None
) -> Tell:
    """`seconds` stand in for a time that is not told."""
    goals = [goal.name for goal in session.objectives]
    told = {**_by_name(result, goals, named), **named}
    status, cause = told.pop("status", "success"), told.pop("cause", "")
    if status not in tuple(RunStatus):
        raise ValueError(f"the status {status!r} is none of {', '.join(RunStatus)}")
    answer = unwrapped(told.pop("answer", None))
    metrics = {name: _number(name, value) for name, value in told.items()}
    if seconds is not None:
        metrics = {name: seconds for name in TIMES if name in goals} | metrics
    return Tell(
        session=session.session,
        trial=trial,
        metrics=metrics,
        status=RunStatus(status),
        answer=answer,
        cause=str(cause),
    )


def _by_name(result: Told, goals: list[str], named: Mapping[str, Any]) -> Mapping[str, Any]:
    if result is None or isinstance(result, Mapping):
        return result or {}
    given = unwrapped(result)
    values = [given] if isinstance(given, Real | str) else list(given)
    lacking = [name for name in goals if name not in named]
    for names in (lacking, [name for name in lacking if name not in TIMES]):
        if len(names) == len(values):
            return dict(zip(names, values, strict=True))
    raise ValueError(f"{len(values)} values are told for {', '.join(lacking) or 'no objective'}")


def _number(name: str, value: object) -> float | None:
    """None is JSON's word for what is not finite."""
    if not isinstance(value := unwrapped(value), Real | None):
        raise ValueError(f"{name} must be a number, not {value!r}")
    return float(value) if value is not None and math.isfinite(value) else None
