"""Checked parameters, whatever file they were written in."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import isfinite

import numpy as np
from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.space.scale import Scale, typed
from paretune.daemon.space.spec import Parameter, ParameterKind, Value
from paretune.daemon.space.values import (
    checked,
    decimal_places,
    label,
    number,
    shown,
    steps_between,
)

MAX_VALUES = 10_000
MAX_STEP_DIGITS = 13  # of a value on steps, so that floats hold each one exactly
KINDS: dict[str, ParameterKind] = {  # by the words that files use for them
    "categorical": "categorical",
    "ordinal": "ordinal",
    "integer": "integer",
    "int": "integer",
    "real": "real",
}


def listed(
    name: str,
    kind: ParameterKind,
    values: Sequence[Value],
    default: object | None,
    spell: Callable[[Value], str] = label,
) -> Parameter:
    """Without a default, a categorical parameter takes its first value, an ordinal its middle."""
    if not 0 < len(values) <= MAX_VALUES:
        raise InputError(f"{shown(name)} needs between 1 and {MAX_VALUES} values")
    labels = tuple(spell(value) for value in values)
    commonest, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise InputError(f"{shown(name)} lists the value {shown(commonest)} twice")
    if any("\0" in each for each in labels):
        raise InputError(f"a value of {shown(name)} holds a NUL character")
    fallback = labels[(len(labels) - 1) // 2 if kind == "ordinal" else 0]
    # JSON has no infinity, so that stays text.
    kept = tuple(str(v) if isinstance(v, float) and not isfinite(v) else v for v in values)
    parameter = Parameter(name, kind, fallback, labels, typed_values=() if kept == labels else kept)
    return with_default(parameter, default)


def ranged(
    name: str,
    kind: ParameterKind,
    bounds: Sequence[object],
    default: object | None,
    *,
    log: bool = False,
    digits: int | None = None,
    step: object = None,
) -> Parameter:
    """Without a default, a number takes the middle of its scale."""
    if len(bounds) != 2:
        raise InputError(f"the range of {shown(name)} needs two bounds, not {len(bounds)}")
    low, high = (number(b, f"a bound of {shown(name)}", whole=kind == "integer") for b in bounds)
    if low > high:
        raise InputError(f"the range of {shown(name)} runs backwards, from {low} to {high}")
    if log and low <= 0:
        raise InputError(f"{shown(name)} is on a log scale, so its range must lie above 0")
    parameter = Parameter(name, kind, low, low=low, high=high, log=log, digits=digits)
    if step is not None:
        parameter = _in_steps(parameter, step)
    if default is None:
        default = typed(parameter, Scale([parameter]).values(np.array([0.5])).item())
    return with_default(parameter, default)


def _in_steps(parameter: Parameter, written: object) -> Parameter:
    """The range ends at its last whole step."""
    what, low = f"the step of {shown(parameter.name)}", parameter.low
    step = number(written, what, whole=parameter.kind == "integer")
    if step <= 0 or (steps := int(steps_between(low, parameter.high, step))) < 1:
        raise InputError(f"{what} must lie above 0 and fit into its range, which {step} does not")
    places = decimal_places(low, step)
    if max(abs(low), abs(parameter.high)) >= 10 ** (MAX_STEP_DIGITS - places):
        raise InputError(f"{what} gives values of more than {MAX_STEP_DIGITS} digits")
    return replace(parameter, high=round(low + steps * step, places), step=step)


def with_default(parameter: Parameter, default: object | None) -> Parameter:
    if default is None:
        return parameter
    try:
        return replace(parameter, default=checked(parameter, default))
    except InputError as error:
        raise InputError(f"bad default: {error.cause}") from None
