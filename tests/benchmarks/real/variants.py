"""Paretune with its priors, without them, and with wrong ones."""

from random import Random

from msgspec.structs import replace

from paretune.daemon.scenario.priors import Priors, start_in
from tests.benchmarks.real import tasks

_WORST_VALUES, _WRONG_CHANGES = 12, 4


def with_prior(solves):
    """Less all that was learnt from the task's own families."""
    options = solves.problem.options
    experiences = options.priors.solver
    own = [e for e in experiences if tasks.parse(e.name)[0].families & solves.task.families]
    quick = [each for each in own if each.effects]  # a start has no loss where it was found
    kept = [
        at
        for at in range(len(options.starts))
        if all(each.start_losses[at] is not None for each in quick)
    ]
    others = tuple(
        replace(each, start_losses=tuple(each.start_losses[at] for at in kept))
        for each in experiences
        if each not in own
    )
    priors = replace(options.priors, solver=others)
    return {"starts": tuple(options.starts[at] for at in kept), "priors": priors}


def without_prior(solves):
    """As for a user's own solver, which reports no progress either."""
    return {"starts": (), "priors": Priors(), "progress": False}


def with_starts_only(solves):
    known = with_prior(solves)
    experiences = tuple(replace(each, effects={}) for each in known["priors"].solver)
    return known | {"priors": replace(known["priors"], solver=experiences)}


def with_effects_only(solves):
    return with_prior(solves) | {"starts": ()}


def with_wrong_prior(solves):
    """Every effect is reversed, and the starts are made of the most harmful values."""
    known, harm, random = with_prior(solves), {}, Random(0)
    experiences = []
    for each in known["priors"].solver:
        effects = {name: {v: -e for v, e in row.items()} for name, row in each.effects.items()}
        experiences.append(replace(each, effects=effects))
        for name, row in each.effects.items():
            for value, effect in row.items():
                harm[name, value] = harm.get((name, value), 0) + effect
    worst = sorted(harm, key=harm.get)[-_WORST_VALUES:]
    starts = (dict(random.sample(worst, _WRONG_CHANGES)) for _ in known["starts"])
    starts = tuple(start_in(solves.space, start) for start in starts)
    return {"starts": starts, "priors": Priors(solver=tuple(experiences))}


VARIANTS = {
    "paretune": with_prior,
    "no-prior": without_prior,
    "starts-only": with_starts_only,
    "effects-only": with_effects_only,
    "wrong-prior": with_wrong_prior,
}
