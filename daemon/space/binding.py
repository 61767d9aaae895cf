"""From a syntax tree to an expression that is checked against the parameters.

Negations are pushed down to the comparisons, so that a comparison with an inactive parameter
fails whether it is negated or not. Only R's `%in%` and `is.na` can hold for an inactive one.
"""

import re
from collections.abc import Mapping

from paretune.daemon.inputs import InputError
from paretune.daemon.space.evaluate import COMPARISONS, FUNCTIONS
from paretune.daemon.space.spec import Expression, Parameter
from paretune.daemon.space.syntax import QUOTED, unquoted
from paretune.daemon.space.values import as_number, matching, not_a_value, shown, suggestion

MAX_SPAN = 1000
# For all of a space's rules together: a term costs 10, a test 1 for each pair of values compared.
MAX_WORK = 2_000_000
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_TESTS = {"and", "or", "not", "in", "%in%", "is.na", *COMPARISONS}
_ARITHMETIC = {"+", "-", "*", "/", "^", "%", "%%", "%/%", "min", "max"}


def constant(value: float) -> Expression:
    return Expression("number", numbers=(value,))


def _quantity(text: str) -> float | None:
    return {"true": 1.0, "false": 0.0}.get(text.lower(), as_number(text))


class Binder:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self._parameters = parameters
        self._work = 0
        self.unknown_values: list[str] = []  # for the caller to refuse or to mention
        self.replaced: dict[str, Parameter] = {}  # rules may still name the values of these

    def truth(self, node: Expression, negated: bool = False) -> Expression:
        self._spend(10)
        match node.op:
            case "not":
                return self.truth(node.args[0], not negated)
            case "and" | "or":
                op = "and" if (node.op == "and") != negated else "or"
                return Expression(op, tuple([self.truth(arg, negated) for arg in node.args]))
            case "in" | "%in%":
                return self._membership(node, negated)
            case "is.na" if len(node.args) == 1:
                active = self._active(node.args[0])
                return active if negated else Expression("not", (active,))
            case op if op in COMPARISONS:
                return self._comparison(_OPPOSITE[op] if negated else op, *node.args)
        return Expression("==" if negated else "!=", (self.number(node), constant(0.0)))

    def number(self, node: Expression) -> Expression:
        self._spend(10)
        if node.op == "name":
            parameter = self._parameter(node.name)
            if parameter.is_numeric:
                return Expression("value", name=node.name)
            return Expression("lookup", name=node.name, numbers=self._quantities(parameter))
        if node.op in ("word", "text"):
            if (value := _quantity(node.labels[0])) is None:
                if node.op == "word":
                    self._parameter(node.labels[0])
                raise InputError(f"{shown(node.labels[0])} is not a number")
            return constant(value)
        if node.op in _TESTS and (node.op != "is.na" or len(node.args) == 1):
            return self.truth(node)
        if node.op in ("c", ":"):
            raise InputError("a list of values can only follow 'in'")
        if node.op not in (*_ARITHMETIC, *FUNCTIONS, "is.na"):
            raise InputError(f"unknown function {shown(node.op)}{suggestion(node.op, FUNCTIONS)}")
        if node.op not in _ARITHMETIC and len(node.args) != 1:
            raise InputError(f"{node.op}() takes one argument")
        return Expression(node.op, tuple([self.number(arg) for arg in node.args]))

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise InputError(f"the rules hold more than the limit of {MAX_WORK // 10} terms")

    def _parameter(self, name: str) -> Parameter:
        if name not in self._parameters:
            raise InputError(f"unknown parameter {shown(name)}{suggestion(name, self._parameters)}")
        return self._parameters[name]

    def _listed(self, node: Expression) -> Parameter | None:
        """The categorical or ordinal parameter that the node names, if it does."""
        parameter = self._parameter(node.name) if node.op == "name" else None
        if parameter is None or parameter.is_numeric:
            return None
        self._spend(len(parameter.values))
        return parameter

    def _quantities(self, parameter: Parameter) -> tuple[float, ...]:
        self._spend(len(parameter.values))
        numbers = [number for each in parameter.values if (number := _quantity(each)) is not None]
        if len(numbers) < len(parameter.values):
            raise InputError(
                f"the values of {shown(parameter.name)} are not numbers; "
                "test it with ==, != or 'in', or make it ordinal to use < and >"
            )
        return tuple(numbers)

    def _active(self, node: Expression) -> Expression:
        if listed := self._listed(node):
            return Expression("is", name=listed.name, labels=listed.values)
        return Expression("<=", (self.number(node), constant(1.7e308)))

    def _among(self, parameter: Parameter, written: list[str], negated: bool) -> Expression:
        self._spend(len(parameter.values) * len(written))
        chosen = set()
        for text in written:
            found = matching(parameter.values, text)
            if found is None and re.fullmatch(QUOTED, text):
                found = matching(parameter.values, unquoted(text))
            if found is None and not self._was_a_value(parameter.name, text):
                self.unknown_values.append(not_a_value(parameter, text))
            chosen.add(found)
        labels = tuple(each for each in parameter.values if (each in chosen) != negated)
        return Expression("is", name=parameter.name, labels=labels)

    def _was_a_value(self, name: str, text: str) -> bool:
        old = self.replaced.get(name)
        return old is not None and (old.is_numeric or matching(old.values, text) is not None)

    def _membership(self, node: Expression, negated: bool) -> Expression:
        subject, members = node.args[0], _members(node.args[1])
        if listed := self._listed(subject):
            if any(member.args for member in members):
                raise InputError(f"put the values listed for {shown(listed.name)} in quotes")
            test = self._among(listed, [each.name or each.labels[0] for each in members], negated)
        else:
            op, join = ("!=", "and") if negated else ("==", "or")
            tests = [Expression(op, (self.number(subject), self.number(each))) for each in members]
            test = Expression(join, tuple(tests))
        if negated and node.op == "%in%":
            return Expression("or", (test, Expression("not", (self._active(subject),))))
        return test

    def _comparison(self, op: str, left: Expression, right: Expression) -> Expression:
        if self._listed(right) and not self._listed(left):
            op, left, right = _MIRRORED[op], right, left
        listed, other = self._listed(left), self._listed(right)
        if listed and right.op in ("word", "text"):
            if op in ("==", "!="):
                return self._among(listed, [right.labels[0]], op == "!=")
            pivot = matching(listed.values, right.labels[0])
            if listed.kind == "ordinal" and pivot is not None:
                holds, rank = COMPARISONS[op], listed.values.index(pivot)
                labels = [each for at, each in enumerate(listed.values) if holds(at, rank)]
                return Expression("is", name=listed.name, labels=tuple(labels))
            if listed.kind == "ordinal" and _quantity(right.labels[0]) is None:
                raise InputError(not_a_value(listed, right.labels[0]))
        if listed and other and None in map(_quantity, listed.values + other.values):
            same_order = listed.kind == other.kind == "ordinal" and listed.values == other.values
            if op in ("==", "!=") or same_order:
                return Expression(op, _shared_codes(listed, other))
        return Expression(op, (self.number(left), self.number(right)))


def _shared_codes(*parameters: Parameter) -> tuple[Expression, ...]:
    """Numbers for the values of two parameters, equal where the texts are."""
    labels = dict.fromkeys(value for each in parameters for value in each.values)
    codes = {value: float(code) for code, value in enumerate(labels)}
    return tuple(
        Expression("lookup", name=each.name, numbers=tuple(codes[value] for value in each.values))
        for each in parameters
    )


def _members(node: Expression) -> list[Expression]:
    if node.op == "c":
        members: list[Expression] = []
        for arg in node.args:
            members += _members(arg)
            if len(members) > 10 * MAX_SPAN:
                raise InputError(f"a list is longer than the limit of {10 * MAX_SPAN} values")
        return members
    if node.op != ":":
        return [node]
    first, last = (as_number(arg.labels[0]) if arg.op == "word" else None for arg in node.args)
    if first is None or last is None or first % 1 or last % 1 or abs(last - first) >= MAX_SPAN:
        raise InputError(f"FROM:TO needs two whole numbers less than {MAX_SPAN} apart")
    low, high = sorted((int(first), int(last)))
    return [Expression("word", labels=(str(each),)) for each in range(low, high + 1)]
