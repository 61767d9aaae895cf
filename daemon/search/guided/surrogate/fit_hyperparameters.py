"""Empirical Bayes, a step at a time: each fit moves the hyperparameters towards the runs."""

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.surrogate.gp import GaussianProcess, centred
from paretune.daemon.search.guided.surrogate.hyperparameters import (
    Hyperparameters,
    standardised_hardness,
)
from paretune.daemon.search.guided.surrogate.transform import Warp, neighbouring_warps

# Standard deviations of the log-normal priors, whose medians are the defaults of the fields.
_WIDTHS = {
    "noise": 2.0,
    "residual": 1.2,
    "interaction": 0.8,
    "length_scale": 0.6,
    "hardness_slope": 1.0,
    "instance_interaction": 1.0,
}
_SPARSITY = 1.4  # the same for the relevances
_MIN_VARIANCE = 1e-5
_MIN_WITHIN_VARIANCE = 1e-3
_WITHIN_PRIOR_RUNS = 5
_MAX_LOG_STEP = 0.7
# A step's curvature is taken to be the fit's degrees of freedom over this.
_FREEDOM_DIVISORS = {
    "interaction": 4,
    "length_scale": 2,
    "hardness_slope": 8,
    "instance_interaction": 6,
}
_GAIN_CURVATURE = 3  # times the rows' squared hardness
_GAIN_PRIOR_PRECISION = 50
_MAX_GAIN = 0.7
_MIN_RUNS_TO_WARP = 30


def next_hyperparameters(gp: GaussianProcess, usual: Hyperparameters) -> Hyperparameters:
    """One damped scoring step on the marginal likelihood times a prior around `usual`."""
    old, weights, precision = gp.hyper, gp.weights, gp.precision
    by_covariance = np.outer(weights, weights) - precision  # twice the gradient by the covariance
    by_kernel = by_covariance * gp.common + centred(by_covariance * gp.specific)
    by_interactions = by_kernel * gp.interactions
    by_loading = (gp.loadings * ((by_covariance * gp.centred_kernel) @ gp.loadings)).sum(axis=0)
    fitted = 1 - precision.diagonal() * (gp.run_noise + gp.row_noise + gp.site_variance)
    freedom = max(fitted.sum(), 1.0)

    def noise_term(noise: Floats) -> tuple[float, float]:
        curvature = np.maximum(weights**2, precision.diagonal()) @ noise
        return by_covariance.diagonal() @ noise, curvature

    # Twice the gradient by each logarithm, and roughly twice the curvature.
    terms = {"noise": noise_term(gp.run_noise), "residual": noise_term(gp.row_noise)}
    gradients = {
        "interaction": by_interactions.sum(),
        "length_scale": -np.vdot(by_interactions, gp.exponents),
        "hardness_slope": by_loading[1],
        "instance_interaction": by_loading[2:].sum(),
    }
    terms |= {name: (each, freedom / _FREEDOM_DIVISORS[name]) for name, each in gradients.items()}
    new = {
        name: float(_step(getattr(old, name), *term, getattr(usual, name), _WIDTHS[name]))
        for name, term in terms.items()
    }

    design = gp.design
    hardness = design.shares @ design.hardness
    by_row = (by_covariance * gp.signal).sum(axis=1)
    by_row += by_covariance.diagonal() * (gp.run_noise + gp.row_noise)
    gain_curvature = _GAIN_CURVATURE * hardness @ hardness + _GAIN_PRIOR_PRECISION
    gain = old.gain + (hardness @ by_row - _GAIN_PRIOR_PRECISION * old.gain) / gain_curvature

    seen = design.instance_runs > 0
    variance = gp.effect_variance()[seen]
    instance_variance = ((gp.effects[seen] ** 2 + variance).sum() + 1) / (seen.sum() + 1)
    offsets = seen * (gp.effects - gp.effects[seen].mean())
    repeats = (
        design.repeats - seen.sum() + gp.uncertainty.diagonal()[seen].sum() / old.instance_variance
    )
    within_variance = (gp.within @ gp.within + _WITHIN_PRIOR_RUNS * old.noise) / (
        max(repeats, 0) + _WITHIN_PRIOR_RUNS
    )

    relevance_term = _relevance_term(gp, by_kernel, by_interactions)
    return Hyperparameters(
        _step(old.relevance, *relevance_term, usual.relevance, _SPARSITY),
        **new,
        gain=float(np.clip(gain, -_MAX_GAIN, _MAX_GAIN)),
        within_variance=max(float(within_variance), _MIN_WITHIN_VARIANCE),
        instance_variance=float(instance_variance),
        hardness=tuple(standardised_hardness(offsets, float(instance_variance)).tolist()),
        warp=_likeliest_warp(gp),
    )


def _relevance_term(
    gp: GaussianProcess, by_kernel: Floats, by_interactions: Floats
) -> tuple[Floats, Floats]:
    features, length_scale, owner = gp.features, gp.hyper.length_scale, gp.encoder.owner
    by_gram = by_kernel + by_interactions / length_scale
    by_gram.flat[:: len(by_interactions) + 1] -= by_interactions.sum(axis=1) / length_scale
    slopes = (gp.weights * gp.loadings[:, 0]) @ features
    gradient = np.bincount(owner, np.einsum("rf,rf->f", features, by_gram @ features))
    explained = np.bincount(owner, slopes**2) * (1 + gp.hyper.interaction / length_scale / 2)
    through_prior_mean = np.bincount(owner, gp.default_prior_mean * gp.encoder.is_change * slopes)
    curvature = np.maximum(explained, explained - gradient)
    return np.asarray(gradient + through_prior_mean, float), curvature


def _step(
    value: Floats | float,
    gradient: Floats | float,
    curvature: Floats | float,
    usual: Floats | float,
    width: float,
) -> Floats:
    pull = 2 / width**2
    step = (gradient - pull * np.log(value / usual)) / (curvature + pull)
    return np.asarray(
        np.maximum(value * np.exp(np.clip(step, -_MAX_LOG_STEP, _MAX_LOG_STEP)), _MIN_VARIANCE)
    )


def _likeliest_warp(gp: GaussianProcess) -> Warp:
    design = gp.design
    costs = np.where(gp.censored, gp.unwarp(gp.values), gp.costs)

    def likelihood(warp: Warp) -> float:
        values = warp(costs)
        spread = design.spread(values)
        means, effects, within = design.split((values - values.mean()) / spread, gp.smoother)
        means -= gp.prior_mean
        between = means @ gp.precision @ means
        hyper = gp.hyper
        inside = (
            within @ within / hyper.within_variance + effects @ effects / hyper.instance_variance
        )
        misfit = len(means) * np.log(between + 1e-9) + design.repeats * np.log(inside + 1e-9)
        return float(np.log(warp.slope(costs) / spread).sum() - misfit / 2)

    if len(costs) < _MIN_RUNS_TO_WARP:
        return gp.warp
    return max(neighbouring_warps(gp.warp, gp.costs), key=likelihood)
