"""What the surrogate is fitted to. The daemon builds it, so nothing here needs scipy."""

from typing import NamedTuple

from paretune.daemon.arrays import Flags, Floats, Indices
from paretune.daemon.search.guided.surrogate.hyperparameters import Hyperparameters
from paretune.daemon.search.problem import Problem
from paretune.daemon.stats.objectives import TIMES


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
    lower_bounds: Floats  # like `costs`, of runs that were stopped; NaN where there is none


class EffectPrior(NamedTuple):
    """Linear trends in the features, each with a normally distributed coefficient."""

    slopes: Floats  # by feature and trend
    means: Floats
    variances: Floats
    relevance: Floats  # by parameter, a factor whose mean is 1


class FitRequest(NamedTuple):
    problem: Problem
    observations: Observations
    hyperparameters: dict[int, Hyperparameters]  # from the last fit, by response
    default_prior_mean: float
    relevance_sharing: float
    priors: dict[int, EffectPrior]  # by objective


def timed_objective(problem: Problem) -> int | None:
    """The objective that a slow run is bound to lose in. Without one, no run is capped."""
    names = [None if each.maximize else each.clock for each in problem.objectives]
    return next((names.index(name) for name in (problem.clock, *TIMES) if name in names), None)
