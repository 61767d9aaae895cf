"""One draw of the surrogate's unknowns. It is a latent factor model:

    label = level[instance] + main effects + effects of some pairs of parameters
            + loadings[values] . factors[instance] + noise
    factors[instance] = inputs[instance] @ mapping + a part of the instance's own

The surrogate steers the training runs and shapes the kernel. It recommends nothing itself.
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
