"""One round of thinking: fit the model, rank the archive, and breed challengers from it."""

import moocore
import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.briefing import Briefing, Indices, Plan
from paretune.daemon.search.guided.history import timed_objective
from paretune.daemon.search.guided.model.channel import Channel
from paretune.daemon.search.guided.model.clock import Clock
from paretune.daemon.search.guided.model.embedding import Embedding, embedding_of
from paretune.daemon.search.guided.model.fitting import fit
from paretune.daemon.search.guided.model.moves import Descent, perturbed
from paretune.daemon.search.guided.model.niches import enter_niches
from paretune.daemon.search.guided.model.preferences import Preferences
from paretune.daemon.search.guided.model.surfaces import Surfaces
from paretune.daemon.space.vectors import decode

_JUDGES = 48
_LEAST_ARCHIVE = 3
_PERTURBED = 0.1
_RESTARTED = 0.01


def plan(briefing: Briefing) -> Plan:
    problem, seen = briefing.problem, briefing.observations
    rng, embedding = np.random.default_rng(briefing.seed), embedding_of(problem.space)
    channels, beliefs = fit(briefing, embedding)
    eligible = np.zeros(len(seen.codes), dtype=bool)
    eligible[seen.config[~np.isnan(seen.costs[:, 0])]] = True
    judges = Preferences(channels, len(problem.objectives), _JUDGES, rng)
    # Of equals, the one nearest the default wins; one that never succeeded cannot.
    handicaps = briefing.settings.parsimony * embedding.changes(embedding(seen.codes))
    handicaps[~eligible] = np.inf
    ranking = _ranking(judges, handicaps, len(problem.objectives), 2 * problem.options.front_size)
    timed = timed_objective(problem)
    preferences = Preferences(channels, len(problem.objectives), briefing.count, rng)
    patience = np.ones(briefing.count)
    if timed is not None:
        patience = preferences.hasten(timed, briefing.settings.haste * briefing.earliness)
        patience *= 1 - 0.7 * briefing.earliness
    parents, held = enter_niches(
        embedding,
        embedding(seen.codes),
        preferences.of_observed() + handicaps[:, None],
        np.mean([each.relevance for each in beliefs.values()], axis=0),
        briefing.niches,
        rng,
    )
    codes = _breed(briefing, embedding, channels, preferences, seen.codes[parents], held, rng)

    clock = Clock(briefing, channels)
    inherited = embedding(seen.codes[parents])
    usual, room = clock.expected(inherited), briefing.settings.room ** patience[:, None]
    # A challenger that is meant to trade time for something else gets room for that.
    allowances = np.clip(clock.expected(embedding(codes)), usual, room * usual)
    worth = _worth(channels, len(seen.codes))
    worth[[0, *ranking]] = np.inf
    return Plan(
        [decode(problem.space, row) for row in codes],
        allowances,
        clock.expected(inherited, rng),
        ranking,
        clock.expected(embedding(seen.codes[[0, *ranking]])).mean(axis=1),
        worth,
        beliefs,
    )


def _ranking(judges: Preferences, handicaps: Floats, objectives: int, size: int) -> Indices:
    """Over and over, the configuration that lessens the judges' regret most; then the rest of
    the front, the most remote first; then, if these are few, the runners-up.
    """
    rows = np.flatnonzero(np.isfinite(handicaps))
    regrets = (judges.of_observed() + handicaps[:, None])[rows]
    losses = judges.losses[rows, :objectives]
    taken, best = [], np.full(regrets.shape[1], np.inf)
    while len(taken) < size and (regrets < best).any():
        taken.append(int(np.minimum(regrets, best).sum(axis=1).argmin()))
        best = np.minimum(best, regrets[taken[-1]])
    points = losses / np.maximum(np.ptp(losses, axis=0), 1e-12)
    rest = np.flatnonzero(moocore.is_nondominated(losses)) if objectives > 1 else rows[:0]
    while len(taken) < size and len(rest := np.setdiff1d(rest, taken)):
        gaps = np.linalg.norm(points[rest, None] - points[taken], axis=2).min(axis=1)
        taken.append(int(rest[gaps.argmax()]))
    runners_up = [at for at in np.argsort((regrets - best).min(axis=1)) if at not in taken]
    return rows[[*taken, *runners_up][: max(len(taken), _LEAST_ARCHIVE)]]


def _breed(
    briefing: Briefing,
    embedding: Embedding,
    channels: list[Channel],
    preferences: Preferences,
    starts: Floats,
    held: Indices,
    rng: np.random.Generator,
) -> Floats:
    """For each preference, a challenger that sets out from its favourite in the archive."""
    space, (count, width) = briefing.problem.space, starts.shape
    optimism = briefing.optimism * np.exp(0.3 * rng.standard_normal(count))
    surfaces = [Surfaces(channel, optimism, rng) for channel in channels]
    descent = Descent(space, embedding, surfaces, preferences, briefing.settings.parsimony, rng)
    if not briefing.optimism:
        return descent.run(starts, held, 16, np.full(count, briefing.settings.exchanges))
    codes = descent.run(starts, held, 5, np.ceil(briefing.exchanges * rng.uniform(0.3, 1, count)))
    # Blind moves, for what the model has wrongly written off.
    luck = rng.random((count, 1))
    odds = np.select([luck < _RESTARTED, luck < _PERTURBED], [1.0, min(2 / width, 0.5)])
    return perturbed(space, embedding, codes, odds, rng)


def _worth(channels: list[Channel], count: int) -> Floats:
    """How much of each row's fit is its own doing; newer rows count for more."""
    worth = np.zeros(count)
    for process in (channel.process for channel in channels):
        noise = process.run_noise + process.row_noise + process.vagueness
        worth[process.layout.configs] += 1 - process.precision.diagonal() * noise
    return worth * np.linspace(0.3, 1, count)
