"""Finds a forbidden clause that leaves a region too thin to search.

Every strategy moves by random draws and by changing one parameter at a time. Neither gets along
an equality such as `a + b + c == 1`, so its parameters would silently stay at their defaults.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from paretune.daemon.space.scale import Scale, typed
from paretune.daemon.space.space import Space
from paretune.daemon.space.spec import Config, ConfigValue, PartialConfig, SpaceSpec
from paretune.daemon.space.values import shown

SAMPLES = 8  # configurations from which moves are tried
MOVES = 300  # values tried for a number
LEAST_LEGAL_MOVES = 3  # so 1% of its range
MOST_ENUMERATED = 20_000  # a space this small is searched whole, however thin


class ThinRegion(NamedTuple):
    clause: int
    cause: str


def with_pins_narrowed(spec: SpaceSpec) -> SpaceSpec:
    """Forbidding `x != 5`, where 5 is the default, fixes x. A range of one value says the same."""
    tests = (clause.expression for clause in spec.forbidden if clause.expression.op == "!=")
    sides = (sorted(test.args, key=lambda side: side.op) for test in tests)
    pins = {(x.name, *n.numbers) for n, x in sides if (n.op, x.op) == ("number", "value")}
    parameters = (
        replace(each, low=each.default, high=each.default)
        if (each.name, each.default) in pins and not each.has_dependent_bounds
        else each
        for each in spec.parameters
    )
    return replace(spec, parameters=tuple(parameters))


def thin_region(space: Space) -> ThinRegion | None:
    if not space.spec.forbidden:
        return None
    rng = Random(0)
    samples = [space.default, *(space.sample(rng) for _ in range(SAMPLES))]
    found = _locked_number(space, samples, rng) or _locked_space(space, samples, rng)
    return None if found is None or space.all_configs(MOST_ENUMERATED) else found


def _locked_number(space: Space, samples: list[Config], rng: Random) -> ThinRegion | None:
    """A range in which a value can hardly change while the others keep theirs."""
    for at, parameter in enumerate(space.parameters):
        if not space.rules.clauses_of[at] or space.is_on_grid(at) or at in space.rules.bounds:
            continue
        positions = np.array([[rng.random()] for _ in range(MOVES)])
        values = [typed(parameter, v) for v in Scale([parameter]).values(positions)[:, 0].tolist()]
        starts = list(islice(_where_active(space, at, samples), SAMPLES + 1))
        if not starts or any(_can_move(space, start, at, values) for start in starts):
            continue
        moved = ([*starts[0][:at], value, *starts[0][at + 1 :]] for value in values)
        if (clause := _most_broken(space, moved)) is not None:
            return ThinRegion(
                clause,
                f"leaves {shown(parameter.name)} less than {LEAST_LEGAL_MOVES / MOVES:.0%} of its "
                "range, which is too thin to search; have the target compute it from the others, "
                "narrow its range or list its values",
            )
    return None


def _where_active(space: Space, at: int, samples: list[Config]) -> Iterator[Config]:
    yield from (config for config in samples if config[at] is not None)
    for parent in map(space.index.__getitem__, space.parameters[at].parents()):
        changed = (space.exchange(c, parent, v) for c in samples for v in space.grid(parent))
        yield from (config for config in changed if config and config[at] is not None)


def _can_move(space: Space, start: Config, at: int, values: Iterable[ConfigValue]) -> bool:
    legal = filter(None, (space.exchange(start, at, value) for value in values))
    return len(list(islice(legal, LEAST_LEGAL_MOVES))) == LEAST_LEGAL_MOVES


def _locked_space(space: Space, samples: list[Config], rng: Random) -> ThinRegion | None:
    """Draws fail, and steps from the default hardly change what the clauses read."""
    read = [at for at, clauses in enumerate(space.rules.clauses_of) if clauses]
    if len({tuple(config[at] for at in read) for config in samples}) > SAMPLES // 2:
        return None
    found = sum(space.sampler.search(rng, on_grid=False) is not None for _ in range(SAMPLES))
    draws = (list[ConfigValue | None](space.sampler.draw(rng, False)) for _ in range(MOVES))
    if found > SAMPLES // 4 or (clause := _most_broken(space, draws)) is None:
        return None
    return ThinRegion(
        clause,
        "leaves too few legal configurations to find by chance or by single changes; have the "
        "target compute a parameter from the others, or make each legal combination a value",
    )


def _most_broken(space: Space, rows: Iterable[PartialConfig]) -> int | None:
    broken: Counter[int] = Counter()
    for row in rows:
        space.rules.settle(row)
        broken.update(at for at, holds in enumerate(space.rules.clauses) if holds(row))
    return max(broken, key=broken.__getitem__, default=None)
