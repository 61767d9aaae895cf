"""One round of thinking: fit the model, rank the archive, and breed challengers from it."""

import moocore
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.acquisition.local_search import Descent, perturbed
from paretune.daemon.search.guided.acquisition.scalarisation import Preferences
from paretune.daemon.search.guided.acquisition.thompson import Surfaces
from paretune.daemon.search.guided.messages import Briefing, Plan
from paretune.daemon.search.guided.surrogate.encoding import embedding_of
from paretune.daemon.search.guided.surrogate.fit import fit
from paretune.daemon.search.guided.surrogate.runtime_model import Clock
from paretune.daemon.search.guided.training_window import timed_objective
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import decode

_JUDGES = 48
_LEAST_GAIN = 0.002  # in mean regret; below it, spread decides who joins the archive next
_LEAST_ARCHIVE = 3
_STEPS = 6
_PERTURBED = 0.1
_RESTARTED = 0.01


def plan(briefing: Briefing) -> Plan:
    problem, seen, mood = briefing.problem, briefing.observations, briefing.mood
    rng, embedding = np.random.default_rng(briefing.seed), embedding_of(problem.space)
    features, objectives = embedding(seen.codes), len(problem.objectives)
    model = fit(briefing, embedding, features)

    succeeded = np.unique(seen.config[~np.isnan(seen.costs[:, 0])])  # only these may lead
    judges, changes = Preferences(model, _JUDGES, rng), embedding.changes(features)
    regrets, losses = judges.of_observed(changes)[succeeded], judges.points[succeeded]
    ranking = succeeded[_ranking(regrets, losses, 2 * problem.options.front_size)]

    drafts = round(briefing.challengers * mood.drafts)
    preferences = Preferences(model, drafts, rng, timed_objective(problem), mood.haste)
    parents = succeeded[preferences.of_observed(changes)[succeeded].argmin(axis=0)]
    codes, promise = _draft(briefing, preferences, seen.codes[parents], rng)
    chosen = np.sort(np.argsort(-promise)[: briefing.challengers])
    codes, parents = _blindly_moved(problem.space, codes[chosen], rng), parents[chosen]

    clock = Clock(briefing, model.costs)
    usual = clock.expected(features[parents])
    # A challenger that is meant to trade time for something else gets room for that.
    room = 2 ** (mood.patience * preferences.trade[chosen, None])
    return Plan(
        challengers=[decode(problem.space, row) for row in codes],
        allowances=np.clip(clock.expected(embedding(codes)), usual, room * usual),
        prices=clock.expected(features[parents], rng),
        ranking=ranking,
        seconds=clock.expected(features[[0, *ranking]]).mean(axis=1),
        blur=max(cost.blur for cost in model.costs),
        ends=objectives + sum(hazard.guards is not None for hazard in model.hazards),
        beliefs=model.beliefs,
    )


def _ranking(regrets: Floats, losses: Floats, size: int) -> list[int]:
    """Over and over, the configuration that lessens the judges' regret most; then the rest of
    the front, the most remote first; then, if these are few, the runners-up.
    """
    best = np.full(regrets.shape[1], np.inf)
    taken: list[int] = []
    while len(taken) < size:
        after = np.minimum(regrets, best).mean(axis=1)
        if after.min() > best.mean() - _LEAST_GAIN:
            break
        taken.append(int(after.argmin()))
        best = np.minimum(best, regrets[taken[-1]])
    points = losses / np.maximum(np.ptp(losses, axis=0), 1e-12)
    rest = np.flatnonzero(moocore.is_nondominated(losses) if losses.shape[1] > 1 else [])
    while len(taken) < size and len(rest := np.setdiff1d(rest, taken)):
        gaps = np.linalg.norm(points[rest, None] - points[taken], axis=2).min(axis=1)
        taken.append(int(rest[gaps.argmax()]))
    runners_up = [at for at in np.argsort((regrets - best).min(axis=1)) if at not in taken]
    return [*taken, *runners_up][: max(len(taken), _LEAST_ARCHIVE)]


def _draft(
    briefing: Briefing,
    preferences: Preferences,
    starts: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """For each preference, a move from its row of `starts`, and what that promises.

    Running only the most promising sends the budget to where the front can still move.
    """
    space, mood, (count, width) = briefing.problem.space, briefing.mood, starts.shape
    resolute = rng.random((count,)) < mood.resolve
    optimism = mood.optimism * np.exp(0.3 * rng.standard_normal(count))
    exchanges = np.ceil(mood.exchanges * rng.uniform(0.3, 1, (count,)))
    # Without optimism, a move also drops the changes that buy nothing, so it is not limited.
    exchanges[resolute] = width
    surfaces = [Surfaces(channel, ~resolute * optimism, rng) for channel in preferences.channels]
    descent = Descent(space, embedding_of(space), surfaces, preferences, rng)
    codes, gains = descent.run(starts, _STEPS, exchanges)
    return codes, np.where(resolute, np.inf, gains / optimism)


def _blindly_moved(space: Space, codes: Floats, rng: np.random.Generator) -> Floats:
    """A few rows change at random, for what the model has wrongly written off."""
    luck = rng.random((len(codes), 1))
    odds = np.select([luck < _RESTARTED, luck < _PERTURBED], [1.0, min(2 / codes.shape[1], 0.5)])
    return perturbed(space, embedding_of(space), codes, odds, rng)
