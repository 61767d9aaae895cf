"""From observations to fitted channels: one for each objective, and one for each hazard."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.messages import Briefing
from paretune.daemon.search.guided.surrogate.design import Layout
from paretune.daemon.search.guided.surrogate.encoding import Embedding
from paretune.daemon.search.guided.surrogate.fit_hyperparameters import improved
from paretune.daemon.search.guided.surrogate.gp import Process
from paretune.daemon.search.guided.surrogate.hyperparameters import Beliefs
from paretune.daemon.search.guided.surrogate.response import Cost, Hazard
from paretune.daemon.search.guided.training_window import timed_objective

_RELEVANCE = 1.7  # expected of all parameters together


class Model(NamedTuple):
    costs: list[Cost]
    hazards: list[Hazard]
    beliefs: dict[int, Beliefs]


def fit(briefing: Briefing, embedding: Embedding, features: Floats) -> Model:
    problem, seen, timed = (
        briefing.problem,
        briefing.observations,
        timed_objective(briefing.problem),
    )
    prior = Beliefs(np.full(len(embedding.defaults), _RELEVANCE / len(embedding.defaults)))
    model, count = Model([], [], {}), len(problem.objectives)
    exact, succeeded = np.zeros(len(seen.config), dtype=bool), ~np.isnan(seen.costs[:, 0])
    stopped = seen.capped if timed is None else seen.capped | seen.timed_out

    def learn(key: int, costs: Floats, censored: Flags = exact) -> Process:
        """`costs` is NaN where a run tells nothing."""
        known, beliefs = ~np.isnan(costs), briefing.beliefs.get(key, prior)
        configs, instances = seen.config[known], seen.instance[known]
        known_beliefs = (briefing.beliefs | model.beliefs).items()
        others = [each for at, each in known_beliefs if at != key and at < count]
        usual = _akin(prior, others, briefing.kinship)
        for _ in range(1 if key in briefing.beliefs else 2 + min(len(set(configs)) // 20, 6)):
            layout = Layout(configs, instances, beliefs.hardness_of(seen.instance_count))
            data = embedding, features[layout.configs], layout, costs[known], censored[known]
            process = Process(*data, beliefs, briefing.harm, is_time=key == timed)
            model.beliefs[key] = beliefs = improved(process, usual)
        return process

    for at, (objective, costs) in enumerate(zip(problem.objectives, seen.costs.T, strict=True)):
        if at == timed:
            bounds = seen.runtime * cost_per_second(briefing, at)
            process = learn(at, np.where(stopped, bounds, costs), stopped)
        else:
            process = learn(at, costs)
        model.costs.append(Cost(process, features, objective, problem))
    if (~succeeded & ~stopped).any():
        process = learn(count, np.where(stopped, np.nan, ~succeeded))
        model.hazards.append(Hazard(process, features, None, problem))
    for at in range(count if count > 1 else 0):
        if at != timed and (misses := _misses(seen.costs[:, at], seen.config == 0)) is not None:
            model.hazards.append(Hazard(learn(count + 1, misses), features, at, problem))
            break
    return model


def _akin(prior: Beliefs, others: list[Beliefs], kinship: float) -> Beliefs:
    """A parameter that moves one objective tends to move the rest, so a clear one guides them."""
    if not others:
        return prior
    logs = np.log([each.relevance for each in others])
    logs = np.clip(logs - np.median(logs, axis=1, keepdims=True), -3, 3)
    share = kinship / (1 + kinship * (len(others) - 1))
    return prior._replace(relevance=prior.relevance * np.exp(share * logs.sum(axis=0)))


def _misses(costs: Floats, by_default: Flags) -> Floats | None:
    """Which runs miss a best value that the default reaches all over, such as a gap of zero.

    Many users will not give that up, and a model of the cost cannot tell it from nearly that.
    """
    known = ~np.isnan(costs)
    missed = costs > costs[known].min() + 1e-6 * np.ptp(costs[known])
    witnesses = missed[known & by_default]
    if not missed.any() or len(witnesses) < 2 or witnesses.mean() > 0.2:
        return None
    return np.where(known, missed, np.nan)


def cost_per_second(briefing: Briefing, timed: int) -> float:
    """Caps are on CPU time, while the objective may be wall time."""
    seen = briefing.observations
    costs = seen.costs[:, timed]
    usable = (seen.runtime > 0) & (costs > 0)
    return float(np.median(costs[usable] / seen.runtime[usable])) if usable.any() else 1.0
