"""A legal default for files that give none."""

from random import Random

from msgspec.structs import replace

from paretune.daemon.space.space import Row, Space
from paretune.daemon.space.spec import SpaceSpec

_EFFORT = 50_000  # parameters drawn and clauses tested
_RESTART_AFTER = 100


def with_free_defaults_moved(spec: SpaceSpec, free: set[str]) -> SpaceSpec:
    """Redraws those `free` defaults that break a rule. Unchanged if that leads nowhere."""
    if not free:
        return spec
    space, rng = Space(spec), Random(0)
    drawn: Row = [each.default for each in spec.parameters]
    for attempt in range(1, max(20, _EFFORT // (len(drawn) + len(spec.forbidden) + 20))):
        row = list(drawn)
        if not (blamed := space.settle(row)):
            moved = {
                name: value for name, value in space.values(tuple(row)).items() if name in free
            }
            parameters = (replace(p, default=moved.get(p.name, p.default)) for p in spec.parameters)
            return replace(spec, parameters=tuple(parameters))
        fresh = space.sampler.draw(rng, on_grid=attempt % 2 == 1)
        for at in blamed if attempt % _RESTART_AFTER else range(len(drawn)):
            if spec.parameters[at].name in free:
                drawn[at] = fresh[at]
    return spec
