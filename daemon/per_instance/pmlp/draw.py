"""One draw of the surrogate's unknowns. It is a latent factor model:

    label = level[instance] + main effects + effects of some pairs of parameters
            + loadings[values] . factors[instance] + noise
    factors[instance] = inputs[instance] @ mapping + a part of the instance's own

The surrogate steers the training runs and fills the gaps in the table of costs.
"""

from dataclasses import dataclass

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid

Pair = tuple[int, int]


@dataclass
class Draw:
    main: Floats  # by one-hot column
    loadings: Floats  # by one-hot column and factor
    pairs: dict[Pair, Floats]  # by the two parameters' codes
    mapping: Floats  # by input and factor
    factors: Floats  # by instance and factor
    # Variances, which are learnt too. Those of effects and noise are in units of the labels' own.
    main_variances: Floats  # by parameter
    loading_variances: Floats
    pair_variances: dict[Pair, float]
    input_variances: Floats
    own_variance: float
    noise_variance: float

    def pair_effects(self, codes: Codes) -> Floats:
        total = np.zeros(len(codes))
        for (first, second), table in self.pairs.items():
            total += table[codes[:, first], codes[:, second]]
        return total

    def shared_effects(self, grid: Grid, codes: Codes) -> Floats:
        """What configurations do on every instance."""
        effects: Floats = self.main[codes + grid.starts].sum(axis=1) + self.pair_effects(codes)
        return effects


def minimise(grid: Grid, effects: Floats, pairs: dict[Pair, Floats]) -> Codes:
    """Coordinate descent from the default, on a model of its own for each row."""
    rows = np.arange(len(effects))
    codes = np.tile(grid.codes(grid.space.default), (len(rows), 1))
    for with_pairs in (False, True, True) if pairs or grid.ruled else (False,):
        for at in grid.rules.order:
            by_value = effects[:, grid.columns(at)].copy()
            for (first, second), table in pairs.items() if with_pairs else ():
                if at == first:
                    by_value += table[rows, :, codes[:, second]]
                elif at == second:
                    by_value += table[rows, codes[:, first]]
            moved = codes.copy()
            moved[:, at] = by_value.argmin(axis=1)
            codes = grid.if_legal(moved, codes) if at in grid.ruled else moved
    return codes
