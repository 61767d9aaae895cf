"""What passes between the daemon and the compute worker, which fits the surrogate and proposes."""

from typing import NamedTuple

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.scenario.priors import Effects
from paretune.daemon.search.guided.surrogate.hyperparameters import Hyperparameters
from paretune.daemon.search.guided.surrogate.training_data import FitRequest
from paretune.daemon.space import Config


class AcquisitionSettings(NamedTuple):
    """As in `GuidedSettings`, but for one point of the schedule."""

    max_changes: float
    candidates_per_challenger: float
    thompson_scale: float
    exploit_share: float
    fast_config_bias: float
    cap_slack: float  # scales the room that caps leave to trade time for something else
    prunes: bool


class ProposalRequest(NamedTuple):
    fit: FitRequest
    seed: tuple[int, ...]
    challengers: int
    settings: AcquisitionSettings
    is_final: bool


class ProposalBatch(NamedTuple):
    challengers: list[Config]
    cap_seconds: Floats  # by challenger and instance, before the schedule's cap factor
    sampled_seconds: Floats  # likewise: its incumbent's time, drawn from the posterior
    ranking: Indices  # the predicted incumbents, as observed configurations, the most useful first
    simpler: list[Config]  # the first of them with fewer changes, and with fewer still
    seconds: Floats  # the mean time of a run, for the default, the ranking and `simpler`
    loss_noise: float  # of a run in the noisiest objective, roughly as a logarithm
    effect: float  # as in `Shortlist`
    front_ends: int  # how many ends the front has
    hyperparameters: dict[int, Hyperparameters]
    effects: Effects  # as in `Shortlist`
