"""From observations to a fitted channel for each objective, and one for failures if any."""

import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.briefing import Briefing, Flags
from paretune.daemon.search.guided.history import timed_objective
from paretune.daemon.search.guided.model.beliefs import Beliefs
from paretune.daemon.search.guided.model.channel import Channel
from paretune.daemon.search.guided.model.embedding import Embedding
from paretune.daemon.search.guided.model.layout import Layout
from paretune.daemon.search.guided.model.learning import improved
from paretune.daemon.search.guided.model.process import Process


def fit(briefing: Briefing, embedding: Embedding) -> tuple[list[Channel], dict[int, Beliefs]]:
    problem, settings, seen = briefing.problem, briefing.settings, briefing.observations
    features, beliefs = embedding(seen.codes), dict(briefing.beliefs)
    usual = np.full(len(embedding.defaults), settings.relevance / len(embedding.defaults))
    channels = []
    for index, (costs, censored) in enumerate(_targets(briefing)):
        known = ~np.isnan(costs)
        layout = Layout(seen.config[known], seen.instance[known], seen.instance_count)
        prior = Beliefs(
            usual * _kin_relevance(beliefs, index) ** settings.kinship,
            reach=settings.reach,
            drift=settings.drift,
        )
        steps = settings.steps if index in beliefs else 2 + min(len(layout.configs) // 20, 6)
        for _ in range(steps):
            process = Process(
                embedding,
                features[layout.configs],
                layout,
                costs[known],
                censored[known],
                beliefs.get(index) or prior,
                settings.harm,
                is_time=index == timed_objective(problem),
            )
            beliefs[index] = improved(process, prior, settings.sparsity)
        objective = problem.objectives[index] if index < len(problem.objectives) else None
        channels.append(Channel(process, features, objective, problem))
    return channels, beliefs


def _kin_relevance(beliefs: dict[int, Beliefs], index: int) -> Floats:
    """What matters to one objective is likelier to matter to another. 1 is the usual."""
    others = [np.log(each.relevance) for at, each in beliefs.items() if at != index]
    logs = np.mean(others, axis=0) if others else np.zeros(1)
    return np.asarray(np.exp(logs - logs.mean()))


def _targets(briefing: Briefing) -> list[tuple[Floats, Flags]]:
    """Costs by run, NaN where it tells nothing, and which of them are only lower bounds."""
    seen, timed = briefing.observations, timed_objective(briefing.problem)
    exact, succeeded = np.zeros(len(seen.config), dtype=bool), ~np.isnan(seen.costs[:, 0])
    targets = [(costs, exact) for costs in seen.costs.T]
    stopped = seen.capped
    if timed is not None:
        stopped = seen.capped | seen.timed_out
        bounds = seen.runtime * cost_per_second(briefing, timed)
        targets[timed] = np.where(stopped, bounds, seen.costs[:, timed]), stopped
    if (~succeeded & ~stopped).any():
        targets.append((np.where(stopped, np.nan, ~succeeded), exact))
    return targets


def cost_per_second(briefing: Briefing, timed: int) -> float:
    """Caps are on CPU time, while the objective may be wall time."""
    seen = briefing.observations
    costs = seen.costs[:, timed]
    usable = (seen.runtime > 0) & (costs > 0)
    return float(np.median(costs[usable] / seen.runtime[usable])) if usable.any() else 1.0
