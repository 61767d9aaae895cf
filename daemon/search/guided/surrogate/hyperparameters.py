"""The hyperparameters of a process. They pass through the daemon from one plan to the next."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.transform import Warp


class Beliefs(NamedTuple):
    """Variances are in units of the spread among runs on one instance."""

    relevance: Floats  # by parameter: the variance of the effect of changing it
    noise: float = 0.6  # of a run
    residual: float = 0.03  # of a configuration, beyond what its parameters explain
    interaction: float = 0.35
    reach: float = 0.45  # the squared distance over which interactions stay alike
    drift: float = 0.45  # how effects change with the hardness of the instance
    taste: float = 0.05  # how they differ between instances otherwise
    gain: float = 0.0  # how the log of effects and noise grows with hardness
    scatter: float = 0.5  # among one configuration's runs, beyond the instances' effects
    instances: float = 1.0  # of the instances' effects
    hardness: tuple[float, ...] = ()  # by instance: its effect, standardised
    warp: Warp | None = None

    def hardness_of(self, instance_count: int) -> Floats:
        """Instances that have joined since count as average."""
        return np.append(self.hardness, np.zeros(instance_count - len(self.hardness)))

    def standardised(self, offsets: Floats) -> Floats:
        """The hardness of instances whose effects lie that far from the mean."""
        return np.clip(offsets / sqrt(self.instances + 0.5), -2.5, 2.5)
