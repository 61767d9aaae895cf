"""All configurations of a small grid."""

from collections.abc import Iterator
from itertools import chain
from math import prod
from random import Random

from paretune.daemon.space.config_rules import ConfigRules
from paretune.daemon.space.sampling import Sampler
from paretune.daemon.space.spec import Config, ConfigValue

# Forbidden clauses can encode any satisfiability problem; past this, the space counts as large.
MAX_DEAD_ENDS = 200_000
PROBES = 8


def grid_configurations(
    rules: ConfigRules, sampler: Sampler, default: Config, limit: int
) -> list[Config] | None:
    """Depth first, parents before children, each clause tested as soon as it can be."""
    rng = Random(0)
    probes = chain([default], (sampler.sample(rng, default, on_grid=True) for _ in range(PROBES)))
    if any(_at_least(rules, config) > limit for config in probes):
        return None
    order = rules.order
    due: list[list[int]] = [[] for _ in order]
    for clause, reads in enumerate(rules.clause_reads):
        due[max(rules.rank[at] for at in reads)].append(clause)
    row: list[ConfigValue | None] = [None] * len(order)

    def choices(at: int) -> Iterator[ConfigValue | None]:
        if at not in rules.bounds:
            return iter((None,) if rules.decide(row, at, None)[0] is None else rules.grids[at])
        decided = [rules.decide(row, at, value) for value in rules.grids[at]]
        return iter(dict.fromkeys(value for value, possible in decided if possible))

    found: list[Config] = []
    stack, dead_ends = [choices(order[0])], 0
    while stack and len(found) <= limit and dead_ends <= MAX_DEAD_ENDS + 10 * limit:
        depth = len(stack) - 1
        for row[order[depth]] in stack[-1]:
            if due[depth] and any(rules.clauses[clause](row) for clause in due[depth]):
                dead_ends += 1
            elif depth == len(order) - 1:
                found.append(tuple(row))
            else:
                stack.append(choices(order[depth + 1]))
                break
        else:
            stack.pop()
    return None if stack or len(found) > limit else found


def _at_least(rules: ConfigRules, config: Config) -> int:
    """Counts the variations of one configuration in the parameters that no rule reads."""
    return prod(
        len(rules.grids[at])
        for at, value in enumerate(config)
        if value is not None and rules.is_free[at]
    )
