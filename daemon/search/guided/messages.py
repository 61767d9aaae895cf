"""What passes between the daemon and the worker process that holds the model."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats, Indices
from paretune.daemon.search.guided.surrogate.hyperparameters import Beliefs
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config


class Observations(NamedTuple):
    """Runs in columns. Configurations and instances are numbered from 0; the default is first."""

    codes: Floats  # by configuration, as in `space.vectors`
    instance_count: int
    config: Indices
    instance: Indices
    runtime: Floats
    costs: Floats  # by run and objective; NaN unless it succeeded
    capped: Flags
    timed_out: Flags

    def pitfall(self) -> int | None:
        """The instance, if any, that stands out for crashing some configurations and not others."""
        ended = ~self.capped & ~self.timed_out
        crashed = np.isnan(self.costs[ended, 0])
        runs = np.bincount(self.instance[ended], minlength=self.instance_count)
        crashes = np.bincount(self.instance[ended], crashed, self.instance_count)
        usual = crashed.sum() / max(len(crashed), 1)
        excess = np.where(crashes < runs, (crashes - 2 * usual * runs) / (runs + 2), 0)
        return int(excess.argmax()) if excess.max() > 0 else None


class Mood(NamedTuple):
    """How challengers are to be bred."""

    exchanges: float  # about the most that a move should make
    drafts: float  # how many moves are drafted for each that is run
    optimism: float
    resolve: float  # the share of the challengers that follow the mean all the same
    haste: float  # the extra weight of time
    patience: float  # scales the room that caps leave to trade time for something else


class Briefing(NamedTuple):
    problem: Problem
    observations: Observations
    beliefs: dict[int, Beliefs]  # from the last plan, by channel
    harm: float
    kinship: float
    seed: tuple[int, ...]
    challengers: int
    mood: Mood


class Plan(NamedTuple):
    challengers: list[Config]
    allowances: Floats  # by challenger and instance: what its archive member is expected to take
    prices: Floats  # the same, but drawn at random where an instance is not yet known well
    ranking: Indices  # the archive, as observed configurations, the most useful first
    seconds: Floats  # the mean time of a run, for the default and then the archive
    blur: float  # the noise of a run in the noisiest objective, roughly as a logarithm
    ends: int  # how many ends the front has
    beliefs: dict[int, Beliefs]


def make_plan(briefing: Briefing) -> Plan:
    """Imports the model when it is called, which is in the worker process."""
    from paretune.daemon.search.guided.acquisition.propose import plan

    return plan(briefing)
