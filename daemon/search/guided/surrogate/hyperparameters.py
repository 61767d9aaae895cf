"""The hyperparameters of a GP. They pass through the daemon from one fit to the next."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.transform import Warp

_ADDED_INSTANCE_VARIANCE = 0.5  # so that instances which are alike all count as average
_MAX_HARDNESS = 2.5


class Hyperparameters(NamedTuple):
    """Variances are in units of the spread among runs on one instance."""

    relevance: Floats  # by parameter: the variance of the effect of changing it
    noise: float = 0.6  # of a run
    residual: float = 0.03  # of a configuration, beyond what its parameters explain
    interaction: float = 0.35
    length_scale: float = 0.45  # squared: the distance over which interactions stay alike
    hardness_slope: float = 0.45  # of how effects change with the hardness of the instance
    instance_interaction: float = 0.05  # of how they differ between instances otherwise
    gain: float = 0.0  # how the log of effects and noise grows with hardness
    within_variance: float = 0.5  # of one configuration's runs, beyond the instances' effects
    instance_variance: float = 1.0  # of the instances' effects
    hardness: tuple[float, ...] = ()  # by instance: its effect, standardised
    warp: Warp | None = None

    def hardness_of(self, instance_count: int) -> Floats:
        """Instances that have joined since count as average."""
        return np.append(self.hardness, np.zeros(instance_count - len(self.hardness)))


def standardised_hardness(offsets: Floats, instance_variance: float) -> Floats:
    """The hardness of instances whose effects lie that far from the mean."""
    hardness = offsets / sqrt(instance_variance + _ADDED_INSTANCE_VARIANCE)
    return np.clip(hardness, -_MAX_HARDNESS, _MAX_HARDNESS)
