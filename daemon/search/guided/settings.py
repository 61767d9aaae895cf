"""The constants of the guided search that its benchmarks vary."""

from typing import NamedTuple


class Settings(NamedTuple):
    optimism: float = 0.45  # scales how far a sampled model strays from the posterior mean
    exchanges: int = 1000  # the most that one move makes
    capped: float = 0.45  # the share of capped runs that the length of moves is steered to
    opening: float = 0.025  # of the budget, for the runs of the default that the final needs
    harm: float = 0.45  # the loss expected of leaving a default, in its effect's deviations
    relevance: float = 2.0  # the parameters' usual relevance, times their number
    sparsity: float = 1.4  # the prior deviation of a relevance's logarithm
    kinship: float = 0.3  # how far a relevance for one objective carries over to the others
    cap: float = 1.2  # times what the archive member is expected to take
    thrift: float = 4.0  # how strongly the early search prefers cheap instances
    haste: float = 2.5  # how strongly it prefers fast configurations
    first_pool: int = 5
    reach: float = 0.45
    drift: float = 0.15
    steps: int = 1
    parsimony: float = 0.003  # what a departure from the default must gain to be kept
    niches: float = 0.5  # the share of challengers that search other basins, in a long search
    room: float = 2.0
    pool: float = 0.6  # instances in use, per square root of the runs so far
    window: int = 400  # configurations in the model
    growth: float = 0.08  # of the history, between plans
    polish: bool = True  # whether the finalists include the model's own optima
    finalists: float = 0.2  # per square root of the runs that their comparison can afford
