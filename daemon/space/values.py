"""From what users write to a parameter's value."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction

from paretune.daemon.inputs import InputError
from paretune.daemon.space.spec import ConfigValue, Parameter
from paretune.protocol.runs import value_text

UNSIGNED_NUMBER = r"(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][+-]?[0-9]{1,3})?"
_NUMBER = re.compile(rf"[+-]?{UNSIGNED_NUMBER}")
MAX_MAGNITUDE = 1e300


def shown(written: object) -> str:
    """Users' text as messages quote it: short, and without control characters."""
    text = str(written)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def suggestion(written: str, known: Iterable[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(written[:100].lower(), by_lower_case, n=1)
    return f"; did you mean {shown(by_lower_case[nearest[0]])}?" if nearest else ""


def label(written: object) -> str:
    """A categorical value as text."""
    if not isinstance(written, str | int | float | None):
        raise InputError(f"a value must be text, a number or true/false, not {shown(written)}")
    return value_text(written)


def as_number(written: object) -> float | None:
    """The finite number that is written, if it is one."""
    text = str(written).strip()
    if not _NUMBER.fullmatch(text):
        return None
    return float(text) if math.isfinite(float(text)) else None


def number(written: object, what: str, *, whole: bool = False) -> int | float:
    found = as_number(written)
    if found is None or abs(found) > MAX_MAGNITUDE:
        raise InputError(f"{what} must be a number within ±{MAX_MAGNITUDE}, not {shown(written)}")
    if not whole:
        return found
    exact = Decimal(str(written).strip())  # a float would lose the last digits of 2**63 - 1
    if exact != int(exact):
        raise InputError(f"{what} must be a whole number, not {shown(written)}")
    return int(exact)


def matching(labels: Sequence[str], written: object) -> str | None:
    """The label that is meant: the same text, or else the same number or truth value."""
    text = label(written)
    if text in labels:
        return text
    if text.lower() in ("true", "false"):
        return next((each for each in labels if each.lower() == text.lower()), None)
    if (wanted := as_number(text)) is None:
        return None
    return next((each for each in labels if as_number(each) == wanted), None)


def steps_between(low: float, value: float, step: float) -> Fraction:
    """Exact for the decimals as they are written."""
    return (Fraction(str(value)) - Fraction(str(low))) / Fraction(str(step))


def decimal_places(*numbers: float) -> int:
    return max(0, *(-int(Decimal(str(each)).normalize().as_tuple().exponent) for each in numbers))


def not_a_value(parameter: Parameter, written: object) -> str:
    listed = ", ".join(map(shown, parameter.values[:12])) + ", ..." * (len(parameter.values) > 12)
    return f"{shown(written)} is not a value of {shown(parameter.name)} ({listed})"


def checked(parameter: Parameter, written: object) -> ConfigValue:
    """The value as a configuration holds it, or an error that says what is allowed."""
    if not parameter.is_numeric:
        for text, typed in zip(parameter.values, parameter.typed_values, strict=False):
            if type(typed) is type(written) and typed == written:
                return text
        if (found := matching(parameter.values, written)) is None:
            raise InputError(not_a_value(parameter, written))
        return found
    is_plain_real = parameter.kind == "real" and not parameter.step
    if is_plain_real and type(written) is float and parameter.low <= written <= parameter.high:
        return written  # a table of runs holds millions
    name = shown(parameter.name)
    value = number(written, f"the value of {name}", whole=parameter.kind == "integer")
    if not parameter.low <= value <= parameter.high:
        raise InputError(
            f"{value} is outside the range of {name}, {parameter.low} to {parameter.high}"
        )
    if parameter.step and steps_between(parameter.low, value, parameter.step).denominator != 1:
        raise InputError(
            f"{value} is not a value of {name}, which goes from {parameter.low} in steps of "
            f"{parameter.step}"
        )
    return value
