"""What an expression means, written once for one configuration and for a batch of them.

An expression becomes a tree of closures over a row. Only the leaves know what a row is; above
them, Python's operators and numpy's functions serve numbers and arrays alike. An inactive
parameter reads as NaN, with which every comparison fails.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from math import nan
from typing import Any, Protocol

import numpy as np

from paretune.daemon.space.spec import Expression, Parameter

CompiledExpression = Callable[[Any], Any]

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": lambda left, right: (left < right) | (left > right),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%": np.fmod,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "min": np.minimum,
    "max": np.maximum,
}
_NUMPY_FUNCTIONS = (
    "abs sqrt cbrt exp log log2 log10 floor ceil trunc sign negative "
    "sin cos tan asin acos atan sinh cosh tanh"
)
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(np, name) for name in _NUMPY_FUNCTIONS.split()},
    "round": np.rint,
    "ceiling": np.ceil,
    "as.integer": np.trunc,
    "as.numeric": np.positive,
}


class Leaves(Protocol):
    """How parameters are read from a row."""

    def value(self, name: str) -> CompiledExpression: ...

    def member(self, name: str, labels: Sequence[str]) -> CompiledExpression: ...

    def lookup(self, name: str, numbers: Sequence[float]) -> CompiledExpression: ...


class ConfigLeaves:
    """Reads from one configuration."""

    def __init__(self, parameters: Sequence[Parameter], index: Mapping[str, int]) -> None:
        self._parameters, self._index = parameters, index

    def value(self, name: str) -> CompiledExpression:
        at = self._index[name]
        return lambda row: nan if row[at] is None else float(row[at])

    def member(self, name: str, labels: Sequence[str]) -> CompiledExpression:
        at, members = self._index[name], frozenset(labels)
        return lambda row: row[at] in members

    def lookup(self, name: str, numbers: Sequence[float]) -> CompiledExpression:
        at = self._index[name]
        table = dict(zip(self._parameters[at].values, numbers, strict=True))
        return lambda row: table.get(row[at], nan)


def compile_expression(node: Expression, leaves: Leaves) -> CompiledExpression:
    match node.op:
        case "number":
            constant = node.numbers[0]
            return lambda row: constant
        case "value":
            return leaves.value(node.name)
        case "is":
            return leaves.member(node.name, node.labels)
        case "lookup":
            return leaves.lookup(node.name, node.numbers)
    args = [compile_expression(arg, leaves) for arg in node.args]
    if node.op in ("and", "or"):
        return _joined(operator.and_ if node.op == "and" else operator.or_, args)
    if node.op in COMPARISONS:
        return _joined(COMPARISONS[node.op], args)
    if node.op == "not":
        return lambda row: args[0](row) ^ True
    return _arithmetic(node.op, args)


def _joined(join: Callable[[Any, Any], Any], args: list[CompiledExpression]) -> CompiledExpression:
    if len(args) == 2:
        left, right = args
        return lambda row: join(left(row), right(row))
    return lambda row: reduce(join, [arg(row) for arg in args])


def _arithmetic(op: str, args: list[CompiledExpression]) -> CompiledExpression:
    def compute(row: Any) -> Any:
        operands = [arg(row) * 1.0 for arg in args]  # a truth counts as 0 or 1
        with np.errstate(all="ignore"):  # 1/0 is infinite and log(-1) compares with nothing
            if op in FUNCTIONS:
                return FUNCTIONS[op](operands[0])
            return reduce(_OPERATORS[op], operands)

    return compute
