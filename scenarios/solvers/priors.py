"""A solver's prior: starts, and what runs on other instances have shown of them and its options."""

import json
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np

from paretune.scenarios.solvers.interface import Solver

_FEATURE_FILES = 3
_FARTHEST = 3.0  # deviations, beyond which one feature tells no more


def prior_of(solver: Solver, files: Sequence[str]) -> dict[str, Any]:
    """Its `starts`, and `experiences` that each say how remote they are from these files."""
    prior = json.loads(solver.prior.read_bytes()) if solver.prior else {}
    experiences = prior.get("experiences", [])
    known = [each.pop("features", {}) for each in experiences]
    if files and known and all(known) and solver.features:
        features = resolve_name(solver.features)
        rows = [features(file) for file in files[:_FEATURE_FILES]]
        for each, distance in zip(experiences, remoteness(known, rows), strict=True):
            each["remoteness"] = distance
    starts = [*prior.get("starts", []), *map(dict, solver.starts)]
    return {"starts": starts, "experiences": experiences}


def remoteness(known: Sequence[dict[str, float]], rows: Sequence[dict[str, float]]) -> list[float]:
    """The mean distance of each known row from the mean of `rows`, in deviations of a feature."""
    table, own = (np.array([[row[n] for n in known[0]] for row in part]) for part in (known, rows))
    gaps = np.abs(table - own.mean(axis=0)) / (table.std(axis=0) + 1e-9)
    return list(np.minimum(gaps, _FARTHEST).mean(axis=1).round(3).tolist())
