"""The ingredients of the guided search, which its benchmark takes away one at a time."""

from typing import NamedTuple


class Settings(NamedTuple):
    optimism: float = 0.35  # scales how far a sampled model strays from the posterior mean
    resolve: float = 0.45  # scales the share of late challengers that are the model's own optima
    exchanges: int = 18  # the most that one move makes
    drafts: float = 3.0  # how many moves are drafted for each that is run
    harm: float = 0.35  # the loss expected of leaving a default, in its effect's deviations
    kinship: float = 0.55  # how alike the objectives are expected to be in what matters to them
    cap: float = 1.45  # times what the archive member is expected to take
    thrift: float = 3.5  # how strongly the early search prefers cheap instances
    haste: float = 2.5  # how strongly it prefers fast configurations
    window: int = 700  # configurations in the model
