"""Reading a model for CP-SAT, and its features."""

import math
from collections import Counter
from contextlib import suppress

from google.protobuf import text_format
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
    proto = text_format.Parse(str(loaded(instance).proto), cp_model_pb2.CpModelProto())
    widths = [variable.domain[-1] - variable.domain[0] for variable in proto.variables]
    kinds = Counter(constraint.WhichOneof("constraint") for constraint in proto.constraints)
    costs = proto.objective.coeffs or proto.floating_point_objective.coeffs
    return {
        "log_variables": math.log1p(len(widths)),
        "log_constraints": math.log1p(kinds.total()),
        "boolean_variables": share([width == 1 for width in widths]),
        "variables_with_cost": len(costs) / len(widths),
        "enforced_constraints": share([bool(c.enforcement_literal) for c in proto.constraints]),
        **{f"{kind.name}_constraints": kinds[kind.name] / (kinds.total() or 1) for kind in _KINDS},
        **spread_of("domain", widths),
        **spread_of("linear_length", [n for c in proto.constraints if (n := len(c.linear.vars))]),
        **spread_of("cost", list(costs)),
    }
