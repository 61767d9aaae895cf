"""The ingredients of the guided search, which its benchmark takes away one at a time."""

from typing import NamedTuple


class Settings(NamedTuple):
    optimism: float = 0.42  # scales how far a sampled model strays from the posterior mean
    exchanges: int = 1000  # the most that one move makes
    harm: float = 0.35  # the loss expected of leaving a default, in its effect's deviations
    cap: float = 1.45  # times what the archive member is expected to take
    thrift: float = 4.5  # how strongly the early search prefers cheap instances
    haste: float = 2.5  # how strongly it prefers fast configurations
    window: int = 550  # configurations in the model
    polish: bool = True  # whether the finalists include the model's own optima
