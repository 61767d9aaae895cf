"""Empirical Bayes, a step at a time: each plan moves the beliefs towards what the runs support."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.gp import Process, centred
from paretune.daemon.search.guided.surrogate.hyperparameters import Beliefs
from paretune.daemon.search.guided.surrogate.transform import Warp, rivals

# Standard deviations of the log-normal priors, whose medians are the defaults of Beliefs.
_WIDTHS = {
    "noise": 2.0,
    "residual": 1.2,
    "interaction": 0.8,
    "reach": 0.6,
    "drift": 1.0,
    "taste": 1.0,
}
_SPARSITY = 1.4  # the same for the relevances
_LEAST_VARIANCE = 1e-5


def improved(process: Process, usual: Beliefs) -> Beliefs:
    """One damped scoring step on the marginal likelihood times a prior around `usual`."""
    old, weights, precision = process.beliefs, process.weights, process.precision
    surprise = np.outer(weights, weights) - precision  # twice the gradient by the covariance
    coupled = surprise * process.common + centred(surprise * process.peculiar)
    bent = coupled * process.interactions
    loaded = (process.loadings * ((surprise * process.centred_kernel) @ process.loadings)).sum(
        axis=0
    )
    fitted = 1 - precision.diagonal() * (process.run_noise + process.row_noise + process.vagueness)
    freedom = max(fitted.sum(), 1.0)

    def noise_term(noise: Floats) -> tuple[float, float]:
        return surprise.diagonal() @ noise, np.maximum(weights**2, precision.diagonal()) @ noise

    # Twice the gradient by each logarithm, and roughly twice the curvature.
    terms = {
        "noise": noise_term(process.run_noise),
        "residual": noise_term(process.row_noise),
        "interaction": (bent.sum(), freedom / 4),
        "reach": (-np.vdot(bent, process.exponents), freedom / 2),
        "drift": (loaded[1], freedom / 8),
        "taste": (loaded[2:].sum(), freedom / 6),
    }
    new = {
        name: float(_step(getattr(old, name), *term, getattr(usual, name), _WIDTHS[name]))
        for name, term in terms.items()
    }

    layout = process.layout
    hardness = layout.shares @ process.hardness
    by_row = (surprise * process.signal).sum(axis=1)
    by_row += surprise.diagonal() * (process.run_noise + process.row_noise)
    gain = old.gain + (hardness @ by_row - 50 * old.gain) / (3 * hardness @ hardness + 50)

    seen = layout.instance_runs > 0
    doubt = process.instance_doubt()[seen]
    instances = ((process.effects[seen] ** 2 + doubt).sum() + 1) / (seen.sum() + 1)
    offsets = seen * (process.effects - process.effects[seen].mean())
    repeats = (
        layout.repeats - seen.sum() + process.uncertainty.diagonal()[seen].sum() / old.instances
    )
    scatter = (process.within @ process.within + 5 * old.noise) / (max(repeats, 0) + 5)

    beliefs = Beliefs(
        _step(old.relevance, *_relevance_term(process, coupled, bent), usual.relevance, _SPARSITY),
        **new,
        gain=float(np.clip(gain, -0.7, 0.7)),
        scatter=max(float(scatter), 100 * _LEAST_VARIANCE),
        instances=float(instances),
        hardness=(),
        warp=_likeliest_warp(process),
    )
    return beliefs._replace(hardness=tuple(beliefs.standardised(offsets).tolist()))


def _relevance_term(process: Process, coupled: Floats, bent: Floats) -> tuple[Floats, Floats]:
    features, reach, owner = process.features, process.beliefs.reach, process.embedding.owner
    by_gram = coupled + bent / reach
    by_gram.flat[:: len(bent) + 1] -= bent.sum(axis=1) / reach
    slopes = (process.weights * process.loadings[:, 0]) @ features
    gradient = np.bincount(owner, np.einsum("rf,rf->f", features, by_gram @ features))
    explained = np.bincount(owner, slopes**2) * (1 + process.beliefs.interaction / reach / 2)
    through_harm = np.bincount(owner, process.harm * process.embedding.departure * slopes)
    return np.asarray(gradient + through_harm, float), np.maximum(explained, explained - gradient)


def _step(
    value: Floats | float,
    gradient: Floats | float,
    curvature: Floats | float,
    usual: Floats | float,
    width: float,
) -> Floats:
    pull = 2 / width**2
    step = (gradient - pull * np.log(value / usual)) / (curvature + pull)
    return np.asarray(np.maximum(value * np.exp(np.clip(step, -0.7, 0.7)), _LEAST_VARIANCE))


def _likeliest_warp(process: Process) -> Warp:
    layout = process.layout
    costs = np.where(process.censored, process.unwarp(process.values), process.costs)

    def likelihood(warp: Warp) -> float:
        values = warp(costs)
        spread = layout.spread(values)
        means, effects, within = layout.split((values - values.mean()) / spread, process.smoother)
        means -= process.prior_mean
        between = means @ process.precision @ means
        beliefs = process.beliefs
        inside = within @ within / beliefs.scatter + effects @ effects / beliefs.instances
        misfit = len(means) * np.log(between + 1e-9) + layout.repeats * np.log(inside + 1e-9)
        return float(np.log(warp.slope(costs) / spread).sum() - misfit / 2)

    if len(costs) < 30:
        return process.warp
    return max(rivals(process.warp, process.costs), key=likelihood)
