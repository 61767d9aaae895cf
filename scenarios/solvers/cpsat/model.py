"""Reading a model for CP-SAT, and its features."""

import math
from collections import Counter
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError
from ortools.sat import cp_model_pb2
from ortools.sat.python.cp_model import CpModel

from paretune.scenarios.solvers.files import format_of, opened, opener
from paretune.scenarios.solvers.summaries import Features, share, spread_of

_KINDS = cp_model_pb2.ConstraintProto.DESCRIPTOR.oneofs_by_name["constraint"].fields
_LARGEST_UNNAMED = 2**28  # bytes of a file that is parsed only to see whether it is a model


def is_model(instance: str) -> bool:
    """`export_to_file` writes the binary form under any name that does not end in txt."""
    if (kind := format_of(instance)) is not None:
        return kind in (".pb", ".pbtxt")
    with suppress(Exception), opener(instance)(instance, "rb") as file:
        variables = cp_model_pb2.CpModelProto.FromString(file.read(_LARGEST_UNNAMED)).variables
        return bool(variables) and all(variable.domain for variable in variables)
    return False


def loaded(instance: str) -> CpModel:
    model = CpModel()
    if not model.proto.parse_text_format(_text(instance)) or not model.proto.variables:
        raise ValueError(f"CP-SAT finds no model in {instance}")
    return model


def _text(instance: str) -> str:
    """The solver's own classes parse only this form."""
    if format_of(instance) == ".pbtxt":
        with opened(instance) as text:
            return text.read()
    with opener(instance)(instance, "rb") as file, suppress(DecodeError):
        return str(cp_model_pb2.CpModelProto.FromString(file.read()))
    return ""


def features(instance: str) -> Features:
    return features_of(loaded(instance))


def features_of(model: CpModel) -> Features:
    proto = model.proto
    domains = [list(variable.domain) for variable in proto.variables]
    widths = [domain[-1] - domain[0] for domain in domains]
    constraints = list(proto.constraints)
    kinds = Counter(map(_kind_of, constraints))
    lengths = [len(each.linear.vars) for each in constraints if each.has_linear()]
    objective = proto.objective if proto.has_objective() else proto.floating_point_objective
    costs = objective.coeffs
    return {
        "log_variables": math.log1p(len(widths)),
        "log_constraints": math.log1p(kinds.total()),
        "boolean_variables": share([width == 1 for width in widths]),
        "variables_with_cost": len(costs) / len(widths),
        "enforced_constraints": share([len(c.enforcement_literal) > 0 for c in constraints]),
        **{f"{kind.name}_constraints": kinds[kind.name] / (kinds.total() or 1) for kind in _KINDS},
        **spread_of("domain", widths),
        **spread_of("linear_length", list(filter(None, lengths))),
        **spread_of("cost", list(costs)),
    }


def _kind_of(constraint: Any) -> str | None:
    return next((kind.name for kind in _KINDS if getattr(constraint, f"has_{kind.name}")()), None)
