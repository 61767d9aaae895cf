"""A space's rules as linear constraints on one-hot variables."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo

from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.space.evaluate import COMPARISONS, compile_expression
from paretune.daemon.space.spec import Expression

Linear = Any  # a Pyomo expression
States = dict[int, Codes]
Sum = dict[int | None, Floats]  # a number by parameter and state; under None, a constant

_SMALL_TABLE, _LARGEST_TABLE = 200, 200_000
_STRICT_MARGIN = 1e-5  # of a sum's range: by this much it must differ from zero to count as unequal


class Logic:
    """`model.x[parameter, state]` has a state for each code, and a last one if it can be inactive.

    A truth is a linear expression that is 0 or 1 wherever x is whole.
    """

    def __init__(self, model: Any, grid: Grid) -> None:
        self._grid = grid
        self.counts = [int(n) + (at in grid.rules.dependents) for at, n in enumerate(grid.sizes)]
        states = [(at, state) for at, count in enumerate(self.counts) for state in range(count)]
        self._x = model.x = pyo.Var(states, domain=pyo.Binary)
        self._truths = model.truths = pyo.VarList(domain=pyo.Binary)
        self._rules = model.rules = pyo.ConstraintList()

    def impose(self) -> None:
        grid, x, add = self._grid, self._x, self._rules.add
        for at, parameter in enumerate(grid.spec.parameters):
            add(sum(x[at, state] for state in range(self.counts[at])) == 1)
            if at in grid.pins:
                add(x[at, grid.pins[at]] == 1)
            needs = [self._truth(parameter.condition)] if parameter.condition else []
            if parameter.has_dependent_bounds:
                needs.append(self._keep_bounds(at))
            if needs:
                add(1 - x[at, self.counts[at] - 1] == self._all(needs))
        for clause in grid.spec.forbidden:
            self._forbid(clause.expression)
        for row in grid.excluded:
            add(sum(self.has_code(at, code) for at, code in enumerate(row)) <= len(row) - 1)

    def has_code(self, at: int, code: int) -> Linear:
        also_inactive = self.counts[at] > self._grid.sizes[at] and code == self._grid.unset[at]
        return self._x[at, code] + (self._x[at, self.counts[at] - 1] if also_inactive else 0)

    def _keep_bounds(self, at: int) -> Linear:
        """Returns whether the bounds are defined."""
        grid, parameter = self._grid, self._grid.spec.parameters[at]
        sides = tuple(filter(None, (parameter.dependent_low, parameter.dependent_high)))
        reads = [*self._reads(Expression("and", sides)), at]
        outside = self._table(
            reads, lambda s: ~grid.within_bounds(at, s)[1] & (s[at] < grid.sizes[at])
        )
        self._at_most([outside], 0)
        return self._table(reads, lambda states: grid.within_bounds(at, states)[0])

    def _forbid(self, node: Expression) -> None:
        parts = node.args if node.op == "and" else (node,)
        self._at_most([self._truth(part) for part in parts], len(parts) - 1)

    def _at_most(self, truths: Sequence[Linear], count: int) -> None:
        total = sum(truths)
        self._rules.add((self._constant(total) if pyo.is_constant(total) else total) <= count)

    def _constant(self, value: float) -> Linear:
        """As an expression, since Pyomo takes no constraint without a variable."""
        return value * sum(self._x[0, state] for state in range(self.counts[0])) + 0 * self._new()

    def _new(self) -> Linear:
        return self._truths.add()

    def _reads(self, node: Expression) -> list[int]:
        return [self._grid.space.index[name] for name in node.names()]

    def _truth(self, node: Expression) -> Linear:
        reads = self._reads(node)
        if len(reads) > 1 and node.op in ("and", "or", "not"):
            parts = [self._truth(arg) for arg in node.args]
            if node.op == "and":
                return self._all(parts)
            return 1 - (parts[0] if node.op == "not" else self._all([1 - part for part in parts]))
        large = math.prod(self.counts[at] for at in reads) > _SMALL_TABLE
        if large and node.op in COMPARISONS and (gap := self._sum(Expression("-", node.args))):
            return self._compared(node.op, gap)
        return self._table(reads or [0], compile_expression(node, self._grid))

    def _all(self, truths: Sequence[Linear]) -> Linear:
        if len(truths) == 1:
            return truths[0]
        every = self._new()
        for truth in truths:
            self._rules.add(every <= truth)
        self._rules.add(every >= sum(truths) - (len(truths) - 1))
        return every

    def _weighted(self, at: int, numbers: Floats) -> Linear:
        return sum(float(n) * self._x[at, state] for state, n in enumerate(numbers) if n)

    def _table(self, reads: list[int], holds: Callable[[States], Any]) -> Linear:
        """Any truth, from its value on every combination of the states that it reads."""
        shape = [self.counts[at] for at in reads]
        if math.prod(shape) > _LARGEST_TABLE:
            names = ", ".join(self._grid.spec.parameters[at].name for at in reads)
            raise InputError(f"a nonlinear rule on {names} has too many cases for the MINLP")
        states = dict(zip(reads, np.indices(shape).reshape(len(reads), -1), strict=True))
        table = np.broadcast_to(holds(states), math.prod(shape)).reshape(shape).astype(float)
        if len(reads) == 1:
            return self._weighted(reads[0], table)
        truth = self._new()
        for others in np.ndindex(*shape[:-1]):
            misses = sum(1 - self._x[at, s] for at, s in zip(reads, others, strict=False))
            given = self._weighted(reads[-1], table[others])
            self._rules.add(truth >= given - misses)
            self._rules.add(truth <= given + misses)
        return truth

    def _sum(self, node: Expression) -> Sum | None:
        """The number as a sum of functions of one parameter each, if it is one."""
        if len(reads := self._reads(node)) < 2:
            states = {at: np.arange(self.counts[at]) for at in reads}
            return {
                reads[0] if reads else None: 1.0
                * np.asarray(compile_expression(node, self._grid)(states))
            }
        parts = [part for arg in node.args if (part := self._sum(arg))]
        varying = [part for part in parts if set(part) != {None}]
        constants = [part[None] for part in parts if set(part) == {None}]
        if len(parts) < len(node.args):
            return None
        if node.op in ("+", "-", "negative"):
            first = -1.0 if node.op == "negative" else 1.0
            factors = [first] + [-1.0 if node.op == "-" else 1.0] * (len(parts) - 1)
        elif len(varying) == 1 and (node.op == "*" or (node.op == "/" and parts[0] is varying[0])):
            product = float(np.prod(constants))
            parts, factors = varying, [product if node.op == "*" else 1 / (product or np.nan)]
        else:
            return None
        total: Sum = {}
        for factor, part in zip(factors, parts, strict=True):
            for at, numbers in part.items():
                total[at] = total.get(at, 0.0) + factor * numbers
        return total

    def _compared(self, op: str, gap: Sum) -> Linear:
        """Whether a sum compares with zero. It does not if a parameter in it is inactive."""
        finite = {at: np.where(np.isfinite(numbers), numbers, 0) for at, numbers in gap.items()}
        terms = [self._weighted(at, numbers) for at, numbers in finite.items() if at is not None]
        total = sum(terms) + float(finite.get(None, 0.0))
        large = 1 + sum(float(np.abs(numbers).max()) for numbers in finite.values())
        whole = all((numbers % 1 == 0).all() for numbers in finite.values())
        margin = 1.0 if whole else _STRICT_MARGIN * large

        def positive(number: Linear) -> Linear:
            truth = self._new()
            self._rules.add(number <= large * truth)
            self._rules.add(number >= margin - 2 * large * (1 - truth))
            return truth

        above = positive(total) if op not in ("<", ">=") else 0
        below = positive(-total) if op not in (">", "<=") else 0
        holds = above + below if op in ("<", ">", "!=") else 1 - above - below
        defined = [
            self._weighted(at, 1.0 * np.isfinite(numbers))
            for at, numbers in gap.items()
            if at is not None and not np.isfinite(numbers).all()
        ]
        return self._all([holds, *defined])
