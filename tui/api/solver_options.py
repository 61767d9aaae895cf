"""A known solver's options, as its Python library takes them."""

from collections.abc import Mapping
from typing import Any

from paretune.protocol.runs import Value


def for_library(solver: str, options: Mapping[str, Value]) -> dict[str, Any]:
    if solver == "highs":
        # It fails if this differs from an earlier solve in the process, and one thread is no gain.
        return {name: value for name, value in options.items() if (name, value) != ("threads", 1)}
    if solver == "cpsat":
        return {name: _cpsat_value(name, value) for name, value in options.items()}
    return dict(options)


def _cpsat_value(name: str, value: Value) -> Any:
    """It takes the member of an enumeration, and not its name."""
    if not isinstance(value, str):
        return value
    from ortools.sat.python.cp_model import CpSolver

    return getattr(type(getattr(CpSolver().parameters, name)), "__members__", {}).get(value, value)
