"""The ingredients of the guided search, which its benchmark takes away one at a time."""

from typing import NamedTuple


class Settings(NamedTuple):
    optimism: float = 0.45  # scales how far a sampled model strays from the posterior mean
    exchanges: int = 1000  # the most that one move makes
    harm: float = 0.45  # the loss expected of leaving a default, in its effect's deviations
    cap: float = 1.2  # times what the archive member is expected to take
    thrift: float = 4.0  # how strongly the early search prefers cheap instances
    haste: float = 2.5  # how strongly it prefers fast configurations
    niches: float = 0.5  # the share of challengers that search other basins, in a long search
    window: int = 550  # configurations in the model
    polish: bool = True  # whether the finalists include the model's own optima
