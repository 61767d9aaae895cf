"""One update: fit the surrogate, rank the incumbents, and derive challengers from them."""

import moocore
import numpy as np

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.search.guided.acquisition.local_search import BatchLocalSearch, perturbed
from paretune.daemon.search.guided.acquisition.prune import pruned
from paretune.daemon.search.guided.acquisition.scalarisation import Scalarisations
from paretune.daemon.search.guided.acquisition.thompson import PosteriorSamples
from paretune.daemon.search.guided.messages import ProposalBatch, ProposalRequest
from paretune.daemon.search.guided.settings import (
    LEAST_PRUNING_NOISE,
    LOCAL_SEARCH_STEPS,
    MAX_PERTURBED_PARAMETER_SHARE,
    MIN_CHANGES_SHARE,
    MIN_RANKED,
    MIN_REGRET_GAIN,
    PERTURBED_PARAMETERS,
    PERTURBED_SHARE,
    PRUNED_CHALLENGER_SHARE,
    RANKED_PER_FRONT_MEMBER,
    RANKING_SCALARISATIONS,
    RESTART_SHARE,
    THOMPSON_SCALE_DEVIATION,
)
from paretune.daemon.search.guided.surrogate.effects import EffectTable
from paretune.daemon.search.guided.surrogate.encoding import encoder_of
from paretune.daemon.search.guided.surrogate.fit import fit, has_no_noise
from paretune.daemon.search.guided.surrogate.response import ObjectiveModel
from paretune.daemon.search.guided.surrogate.runtime_model import RuntimeModel
from paretune.daemon.search.guided.surrogate.training_data import timed_objective
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import decode
from paretune.daemon.stats.pareto import add_farthest


def propose(request: ProposalRequest) -> ProposalBatch:
    problem, seen, settings = request.fit.problem, request.fit.observations, request.settings
    rng, encoder = np.random.default_rng(request.seed), encoder_of(problem.space)
    features, objectives = encoder(seen.codes), len(problem.objectives)
    surrogate = fit(request.fit, encoder, features)

    succeeded = np.unique(seen.config[~np.isnan(seen.costs[:, 0])])  # only these may lead
    reference = Scalarisations(surrogate, RANKING_SCALARISATIONS, rng)
    changes = encoder.changes(features)
    regrets, losses = reference.of_observed(changes)[succeeded], reference.points[succeeded]
    size = RANKED_PER_FRONT_MEMBER * problem.options.front_size
    ranking = succeeded[_ranking(regrets, losses, size)]

    count = round(request.challengers * settings.candidates_per_challenger)
    scalarisations = Scalarisations(
        surrogate, count, rng, timed_objective(problem), settings.fast_config_bias
    )
    parents = succeeded[scalarisations.of_observed(changes)[succeeded].argmin(axis=0)]
    codes, gains = _candidates(request, scalarisations, seen.codes[parents], rng)
    chosen = np.sort(np.argsort(-gains)[: request.challengers])
    codes, parents = _randomly_perturbed(problem.space, codes[chosen], rng), parents[chosen]
    simpler, noise = seen.codes[:0], max(each.loss_noise for each in surrogate.objectives)
    if settings.prunes:
        pruning = pruned(problem.space, surrogate, seen.codes[ranking[0]], rng)
        simpler = pruning.simpler
        # Changes that only ever ran together share the credit, until runs tell them apart.
        if len(pruning.path) and noise > LEAST_PRUNING_NOISE and not has_no_noise(request.fit, 0):
            tried = rng.random(len(codes)) < PRUNED_CHALLENGER_SHARE
            codes[tried], parents[tried] = pruning.sample(int(tried.sum()), rng), ranking[0]

    runtimes = RuntimeModel(request.fit, surrogate.objectives)
    usual = runtimes.expected(features[parents])
    # A challenger that is meant to trade time for something else gets room for that.
    room = 2 ** (settings.cap_slack * scalarisations.trade[chosen, None])
    perfect_ends = sum(each.missed_objective is not None for each in surrogate.failure_models)
    main = surrogate.objectives[timed_objective(problem) or 0].gp
    return ProposalBatch(
        challengers=[decode(problem.space, row) for row in codes],
        cap_seconds=np.clip(runtimes.expected(encoder(codes)), usual, room * usual),
        sampled_seconds=runtimes.expected(features[parents], rng),
        ranking=ranking,
        simpler=[decode(problem.space, row) for row in simpler],
        seconds=runtimes.expected(np.vstack([features[[0, *ranking]], encoder(simpler)])).mean(
            axis=1
        ),
        loss_noise=noise,
        effect=max(
            _effect(model, ranking[: objectives + perfect_ends]) for model in surrogate.objectives
        ),
        front_ends=objectives + perfect_ends,
        hyperparameters=surrogate.hyperparameters,
        effects=EffectTable(problem.space).effects(main.learnt_effect) if request.is_final else {},
    )


def _effect(model: ObjectiveModel, leaders: Indices) -> float:
    losses = model.observed_losses()
    return float((losses[0] - losses[leaders].min()) / max(np.sqrt(2) * model.loss_noise, 1e-9))


def _ranking(regrets: Floats, losses: Floats, size: int) -> list[int]:
    """Over and over, the configuration that lessens the mean regret most; then the rest of
    the front, the most remote first; then, if these are few, the runners-up.
    """
    best = np.full(regrets.shape[1], np.inf)
    taken: list[int] = []
    while len(taken) < size:
        after = np.minimum(regrets, best).mean(axis=1)
        if after.min() > best.mean() - MIN_REGRET_GAIN:
            break
        taken.append(int(after.argmin()))
        best = np.minimum(best, regrets[taken[-1]])
    points = losses / np.maximum(np.ptp(losses, axis=0), 1e-12)
    rest = np.flatnonzero(moocore.is_nondominated(losses) if losses.shape[1] > 1 else [])
    taken = add_farthest(points, taken, rest.tolist(), size)
    runners_up = [at for at in np.argsort((regrets - best).min(axis=1)) if at not in taken]
    return [*taken, *runners_up][: max(len(taken), MIN_RANKED)]


def _candidates(
    request: ProposalRequest,
    scalarisations: Scalarisations,
    starts: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """For each scalarisation, a candidate from its row of `starts`, and the gain it promises.

    Running only the most promising sends the budget to where the front can still move.
    """
    space, settings, (count, width) = request.fit.problem.space, request.settings, starts.shape
    exploits = rng.random((count,)) < settings.exploit_share
    factors = np.exp(THOMPSON_SCALE_DEVIATION * rng.standard_normal(count))
    thompson_scale = settings.thompson_scale * factors
    max_changes = np.ceil(settings.max_changes * rng.uniform(MIN_CHANGES_SHARE, 1, (count,)))
    # On the posterior mean, the search also drops changes that gain nothing, so it has no limit.
    max_changes[exploits] = width
    samples = [
        PosteriorSamples(response, ~exploits * thompson_scale, rng)
        for response in scalarisations.responses
    ]
    search = BatchLocalSearch(space, encoder_of(space), samples, scalarisations, rng)
    codes, gains = search.run(starts, LOCAL_SEARCH_STEPS, max_changes)
    return codes, np.where(exploits, np.inf, gains / thompson_scale)


def _randomly_perturbed(space: Space, codes: Floats, rng: np.random.Generator) -> Floats:
    """A few rows change at random, for what the surrogate has wrongly written off."""
    draws = rng.random((len(codes), 1))
    each = min(PERTURBED_PARAMETERS / codes.shape[1], MAX_PERTURBED_PARAMETER_SHARE)
    odds = np.select([draws < RESTART_SHARE, draws < PERTURBED_SHARE], [1.0, each])
    return perturbed(space, encoder_of(space), codes, odds, rng)
