"""Users' constraints, which say what must hold where forbidden clauses say what must not."""

from collections.abc import Sequence

from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.space.binding import Binder
from paretune.daemon.space.spec import Clause, SpaceSpec
from paretune.daemon.space.syntax import parse
from paretune.daemon.space.values import shown


def constrained(spec: SpaceSpec, constraints: Sequence[str]) -> SpaceSpec:
    """A comparison that reads an inactive parameter is never broken."""
    parameters = {each.name: each for each in spec.parameters}
    binder, clauses = Binder(parameters), list(spec.forbidden)
    for text in constraints:
        expression = binder.truth(parse(text, parameters), negated=True)
        if binder.unknown_values:
            raise InputError(binder.unknown_values[0])
        if not expression.names():
            raise InputError(f"the constraint {shown(text)} names no parameter")
        clauses.append(Clause(f"not ({text})", expression))
    return replace(spec, forbidden=tuple(clauses))
