"""ConfigSpace's JSON and YAML files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import log
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct
from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location, located
from paretune.daemon.space import beliefs
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.readers.declare import listed, ranged
from paretune.daemon.space.spec import Belief, Expression, Parameter, ParameterKind, Value
from paretune.daemon.space.values import shown, suggestion

_SECTIONS = ("hyperparameters", "conditions", "forbiddens")
_ABOUT = ("name", "meta", "python_module_version", "json_format_version", "format_version")
_CONSTANTS = ("constant", "unparametrized")
_OPERATORS = {
    **dict.fromkeys(("EQ", "EQUALS"), "=="),
    **dict.fromkeys(("LT", "LESS"), "<"),
    **dict.fromkeys(("GT", "GREATER"), ">"),
    **dict.fromkeys(("LE", "LESSEQUAL"), "<="),
    **dict.fromkeys(("GE", "GREATEREQUAL"), ">="),
    "NEQ": "!=",
    "IN": "in",
    "AND": "and",
    "OR": "or",
}


class _Hyperparameter(Struct, forbid_unknown_fields=True):
    name: str
    type: str
    default: Value | msgspec.UnsetType = UNSET
    default_value: Value | msgspec.UnsetType = UNSET
    value: Value = None
    choices: list[Value] = []
    sequence: list[Value] = []
    lower: Value = None
    upper: Value = None
    log: bool = False
    meta: Any = None
    weights: list[float] | None = None
    probabilities: list[float] | None = None
    mu: float | None = None
    sigma: Annotated[float, Meta(ge=0)] | None = None
    alpha: float | None = None
    beta: float | None = None
    q: Any = None


class _Rule(Struct, forbid_unknown_fields=True):
    """A condition or a forbidden clause."""

    type: str
    child: str | None = None
    parent: str | None = None
    name: str | None = None
    value: Value | msgspec.UnsetType = UNSET
    values: list[Value] = []
    conditions: list["_Rule"] = []
    clauses: list["_Rule"] = []
    left: str | None = None
    right: str | None = None
    relation: str = msgspec.field(default="", name="lambda")


def read_configspace(document: object, path: Path, builder: SpaceBuilder) -> None:
    with located(Location(path)):
        if not isinstance(document, dict) or "hyperparameters" not in document:
            raise InputError("a ConfigSpace file needs a list called 'hyperparameters'")
        for key, entries in document.items():
            if key not in _SECTIONS + _ABOUT:
                raise InputError(f"unknown key {shown(key)}{suggestion(str(key), _SECTIONS)}")
            if key in _SECTIONS and not isinstance(entries, list | None):
                raise InputError(f"{key} must be a list")
    for section in _SECTIONS:
        for number, entry in enumerate(document.get(section) or [], 1):
            place = Location(f"{path} ({section}, entry {number})")
            with _entry(place):
                if section == "hyperparameters":
                    _add(msgspec.convert(entry, _Hyperparameter), place, builder)
                    continue
                rule = msgspec.convert(entry, _Rule)
                if section == "conditions":
                    builder.condition(rule.child or "", _condition(_tree(rule)), place)
                else:
                    builder.forbid(_text(tree := _tree(rule)), place, tree)


@contextmanager
def _entry(place: Location) -> Iterator[None]:
    with located(place):
        try:
            yield
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None


def _written(value: Value) -> str:
    """As a Python target written for ConfigSpace would have printed it: True, None."""
    return str(value)


def _add(entry: _Hyperparameter, place: Location, builder: SpaceBuilder) -> None:
    given = entry.default_value if entry.default is UNSET else entry.default
    values = [entry.value] if entry.type in _CONSTANTS else entry.choices or entry.sequence
    default = None if given is UNSET or (given is None and None not in values) else _written(given)
    parameter: Parameter
    kind: ParameterKind
    if entry.type in ("categorical", "ordinal", *_CONSTANTS):
        kind = "ordinal" if entry.type == "ordinal" else "categorical"
        parameter = listed(entry.name, kind, values, default, _written)
    elif re.fullmatch("(uniform|normal|beta)_(float|int)", entry.type):
        kind = "integer" if entry.type.endswith("int") else "real"
        if entry.lower is None or entry.upper is None:  # ConfigSpace 1 refuses this too
            raise InputError(f"{shown(entry.name)} has no bounds; give it 'lower' and 'upper'")
        parameter = ranged(entry.name, kind, (entry.lower, entry.upper), default, log=entry.log)
    else:
        raise InputError(f"unknown type {shown(entry.type)} of {shown(entry.name)}")
    if entry.q is not None:
        builder.notes.append(f"{shown(entry.name)}: its step q is not used, as in ConfigSpace 1")
    parameter = replace(parameter, belief=_belief(entry, parameter))
    builder.add(parameter, place, has_default=default is not None or len(values) == 1)


def _belief(entry: _Hyperparameter, parameter: Parameter) -> Belief:
    low, high = parameter.low, parameter.high
    if weights := entry.weights or entry.probabilities:
        if len(weights) != len(parameter.values):
            raise InputError(f"{shown(entry.name)} needs one weight for each of its choices")
        return beliefs.weighted(parameter, zip(parameter.values, weights, strict=True))
    if low < high and entry.mu is not None and entry.sigma is not None:
        # On a log scale, this is how ConfigSpace 1 takes the deviation.
        size = abs(log(low + entry.sigma)) if entry.log else entry.sigma
        return beliefs.normal(
            parameter, entry.mu, size / (log(high / low) if entry.log else high - low)
        )
    if low < high and entry.alpha is not None and entry.beta is not None:
        return beliefs.beta(parameter, entry.alpha, entry.beta)
    return ()


def _tree(rule: _Rule) -> Expression:
    word = rule.relation or re.sub("^(RELATION|CLAUSE)_", "", rule.type)
    if (op := _OPERATORS.get(word.replace("_", ""))) is None:
        raise InputError(f"unknown type {shown(rule.type)}")
    if op in ("and", "or"):
        if not (parts := rule.conditions + rule.clauses):
            raise InputError(f"{word} joins nothing")
        return Expression(op, tuple(map(_tree, parts)))
    subject = rule.left or rule.parent or rule.name
    if not subject or not (rule.values if op == "in" else rule.right or rule.value is not UNSET):
        raise InputError(f"{rule.type} needs a parameter and something to compare it with")
    values = rule.values if rule.value is UNSET else [rule.value]
    texts = tuple(Expression("text", labels=(_written(value),)) for value in values)
    if op == "in":
        other = Expression("c", texts)
    else:
        other = Expression("name", name=rule.right) if rule.right else texts[0]
    return Expression(op, (Expression("name", name=subject), other))


def _condition(tree: Expression) -> Expression:
    """In ConfigSpace `parent != x` holds for an inactive parent, like R's `!(parent %in% x)`."""
    if tree.op in ("and", "or"):
        return Expression(tree.op, tuple(map(_condition, tree.args)))
    return Expression("not", (Expression("%in%", tree.args),)) if tree.op == "!=" else tree


def _text(tree: Expression) -> str:
    if tree.op == "c":
        return "{" + ", ".join(map(_text, tree.args)) + "}"
    parts = [f"({_text(arg)})" if arg.op in ("and", "or") else _text(arg) for arg in tree.args]
    return f" {tree.op} ".join(parts) or tree.name or tree.labels[0]
