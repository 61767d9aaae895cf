"""What passes between the daemon and the worker process that holds the model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.model.beliefs import Beliefs
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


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


class Briefing(NamedTuple):
    problem: Problem
    settings: Settings
    observations: Observations
    beliefs: dict[int, Beliefs]  # from the last plan, by channel
    seed: tuple[int, ...]
    count: int  # of challengers wanted
    optimism: float  # at 0, the challengers are the model's own optima
    earliness: float
    exchanges: float  # about the most that a move should make
    niches: float  # the share of challengers that are to search away from the archive


class Plan(NamedTuple):
    challengers: list[Config]
    allowances: Floats  # by challenger and instance: what its archive member is expected to take
    prices: Floats  # the same, but drawn at random where an instance is not yet known well
    ranking: Indices  # the archive, as observed configurations, the most useful first
    seconds: Floats  # the mean time of a run, for the default and then the archive
    worth: Floats  # by observed configuration: what the model would lose without it
    beliefs: dict[int, Beliefs]


def make_plan(briefing: Briefing) -> Plan:
    from paretune.daemon.search.guided.model.planner import plan

    return plan(briefing)
