"""From what is known beforehand to the surrogate's prior, given how the default does here."""

from collections.abc import Sequence
from math import log
from statistics import fmean

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.scenario.priors import Experience
from paretune.daemon.search.guided.settings import (
    EFFECT_DEVIATION_VARIANCE,
    EVEN_RELEVANCE_SHARE,
    OTHER_ENDING_WEIGHT,
    PRIOR_TRUST_VARIANCE,
    SECONDS_LOG_WIDTH,
)
from paretune.daemon.search.guided.surrogate.effects import EffectTable
from paretune.daemon.search.guided.surrogate.training_data import EffectPrior, timed_objective
from paretune.daemon.search.problem import Outcome, Problem

_TICK = 1e-3  # seconds, which keeps a time of zero off the logarithm


def similarities(experiences: Sequence[Experience], default_runs: Sequence[Outcome]) -> Floats:
    """Weights that add up to 1, by how alike the default does there and here."""
    seconds = log(fmean(run.runtime for run in default_runs) + _TICK)
    finishes = fmean(run.is_solved for run in default_runs) >= 0.5
    logs = np.array(
        [
            log(OTHER_ENDING_WEIGHT) * (each.finishes != finishes)
            - abs(log(each.seconds + _TICK) - seconds) / SECONDS_LOG_WIDTH
            for each in experiences
        ]
    )
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def effect_priors(problem: Problem, default_runs: Sequence[Outcome]) -> dict[int, EffectPrior]:
    """By objective. Each source has one trend for what its experiences agree on, and one for how
    each differs from that. The runs at hand decide how much of each holds here, if any.
    """
    priors, found = problem.options.priors, {}
    if not (priors.solver or priors.sessions or priors.beliefs):
        return {}
    table = EffectTable(problem.space)
    for at, goal in enumerate(problem.objectives):
        name = "" if at == timed_objective(problem) else goal.name
        beliefs = Experience(objective=name, seconds=0, effects=priors.beliefs)
        sources = [
            kept
            for source in (priors.solver, priors.sessions, [beliefs])
            if (kept := [each for each in source if each.objective == name and each.effects])
        ]
        trends, means, variances, squares = [], list[float](), list[float](), []
        for source in sources:
            weights = similarities(source, default_runs)
            slopes, own_squares = table.slopes([each.effects for each in source])
            usual = (slopes @ weights)[:, None]
            # What the experiences do not agree on would only add changes that gain nothing.
            error = ((slopes - usual) ** 2 @ weights**2)[:, None]
            usual *= np.maximum(1 - error / np.maximum(usual**2, 1e-12), 0)
            trends += [usual, (slopes - usual) * np.sqrt(weights)]
            means += [1 / len(sources), *[0.0] * len(source)]
            variances += [PRIOR_TRUST_VARIANCE, *[EFFECT_DEVIATION_VARIANCE] * len(source)]
            squares.append(own_squares @ weights)
            if source[0] in priors.solver:  # a parameter that the user has added is there to matter
                squares[-1][squares[-1] == 0] = squares[-1].max()
        if sources and (relevance := np.sqrt(sum(squares))).any():
            even = EVEN_RELEVANCE_SHARE
            relevance = even + (1 - even) * relevance / relevance.mean()
            found[at] = EffectPrior(
                np.hstack(trends), np.array(means), np.array(variances), relevance
            )
    return found
