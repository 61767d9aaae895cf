"""The paper's training runs: uniform configurations on each instance in turn, with no caps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config

_DRAWS = 1000  # at once; if none of them is legal and new, nothing is left


def uniform_runs(
    grid: Grid, order: Sequence[int], deterministic: bool, seed: int
) -> Iterator[tuple[Config, Case]]:
    """The same for a seed, so a session that is resumed finds its runs again."""
    rng, instances, repeats = np.random.default_rng(seed), cycle(order), Counter[object]()
    before = -1
    while before < (before := repeats.total()):
        codes, _, legal = grid.apply_rules(grid.random(rng, _DRAWS))
        for run in zip(grid.configs(codes[legal]), instances, strict=False):
            if not (deterministic and repeats[run]):
                yield run[0], Case(run[1], repeats[run])
                repeats[run] += 1
