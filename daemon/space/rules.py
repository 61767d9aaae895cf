"""A space's conditions, dependent bounds and forbidden clauses, ready to be evaluated."""

from collections.abc import Sequence
from functools import lru_cache
from graphlib import TopologicalSorter

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.space.evaluate import CompiledExpression, Leaves, compile_expression
from paretune.daemon.space.scale import Scale
from paretune.daemon.space.spec import ConfigValue, Expression, Parameter, SpaceSpec


def parents_first(parameters: Sequence[Parameter]) -> list[str]:
    """The names in an order in which they can be decided. Raises graphlib.CycleError."""
    return list(
        TopologicalSorter({each.name: each.parents() for each in parameters}).static_order()
    )


class DependentBounds:
    """The range that other parameters leave to this one; NaN when one of them is inactive."""

    def __init__(self, parameter: Parameter, leaves: Leaves) -> None:
        def side(dependent: Expression | None, fixed: float) -> CompiledExpression:
            return compile_expression(
                dependent or Expression("number", numbers=(float(fixed),)), leaves
            )

        self.scale = Scale([parameter])
        self._low = side(parameter.dependent_low, parameter.low)
        self._high = side(parameter.dependent_high, parameter.high)

        self._inward = lru_cache(maxsize=1024)(self._inward_of_one)

    def of_batch(self, columns: Floats) -> tuple[Floats, Floats]:
        low, high = self._low(columns), self._high(columns)
        return self.scale.inward(np.atleast_1d(low), np.atleast_1d(high))

    def of_one(self, row: Sequence[ConfigValue | None]) -> tuple[float, float]:
        return self._inward(self._low(row), self._high(row))

    def _inward_of_one(self, low: float, high: float) -> tuple[float, float]:
        above, below = self.scale.inward(np.array([low], float), np.array([high], float))
        return above.item(), below.item()


class Rules:
    """Everything is indexed by the position of a parameter or clause in the specification."""

    def __init__(self, spec: SpaceSpec, leaves: Leaves) -> None:
        parameters = spec.parameters
        index = {each.name: at for at, each in enumerate(parameters)}
        self.conditions = {
            at: compile_expression(each.condition, leaves)
            for at, each in enumerate(parameters)
            if each.condition is not None
        }
        self.bounds = {
            at: DependentBounds(each, leaves)
            for at, each in enumerate(parameters)
            if each.has_dependent_bounds
        }
        self.clauses = [compile_expression(clause.expression, leaves) for clause in spec.forbidden]
        self.order = [index[name] for name in parents_first(parameters)]
        self.rank = {at: rank for rank, at in enumerate(self.order)}
        self.dependents = [at for at in self.order if at in self.conditions or at in self.bounds]
        self.child_ranks: list[list[int]] = [[] for _ in parameters]
        for at in self.dependents:
            for name in parameters[at].parents():
                self.child_ranks[index[name]].append(self.rank[at])
        self.clause_reads = [
            [index[name] for name in clause.expression.names()] for clause in spec.forbidden
        ]
        self.clauses_of: list[list[int]] = [[] for _ in parameters]
        for clause, reads in enumerate(self.clause_reads):
            for at in reads:
                self.clauses_of[at].append(clause)
        # No rule needs to be looked at when such a parameter changes.
        self.is_free = [
            not (self.child_ranks[at] or self.clauses_of[at] or at in self.bounds)
            for at in range(len(parameters))
        ]
