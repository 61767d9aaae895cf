"""Names for Python objects that the daemon only has to tell apart."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeGuard

from paretune.protocol.runs import Value

_LONGEST = 60


def unwrapped(value: Any) -> Any:
    """numpy's scalars as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value


def is_plain(value: object) -> TypeGuard[Value]:
    """Whether it comes back from JSON as it was."""
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, int, bool)


def labels(values: Sequence[object]) -> list[str]:
    """Distinct, and the same in each run of a script."""
    names = [_label(value) for value in values]
    counts = Counter(name for name, _ in names)
    return [
        name if is_telling and counts[name] == 1 else f"{name} {place}"
        for place, (name, is_telling) in enumerate(names)
    ]


def _label(value: object) -> tuple[str, bool]:
    """Also whether it says more than the value's type."""
    name = value if isinstance(value, str) else getattr(value, "__name__", None)
    if not isinstance(name, str):
        name = repr(value)
    if name and len(name) <= _LONGEST and name.isprintable() and " at 0x" not in name:
        return name, True
    return type(value).__name__, False
