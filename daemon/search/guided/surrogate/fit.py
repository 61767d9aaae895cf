"""From observations to fitted responses: one for each objective, and one for each failure model."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.guided.surrogate.design import RunDesign
from paretune.daemon.search.guided.surrogate.encoding import FeatureEncoder
from paretune.daemon.search.guided.surrogate.fit_hyperparameters import next_hyperparameters
from paretune.daemon.search.guided.surrogate.gp import GaussianProcess
from paretune.daemon.search.guided.surrogate.hyperparameters import Hyperparameters
from paretune.daemon.search.guided.surrogate.response import FailureModel, ObjectiveModel
from paretune.daemon.search.guided.surrogate.training_data import FitRequest, timed_objective

_RELEVANCE = 1.7  # expected of all parameters together
_OF_SMALL_SPACES = {"interaction": 1.5, "length_scale": 1.0}  # in place of the usual priors
_EXACT_NOISE = 0.03
_MAX_SHARED_LOG = 3  # of the relevance that one objective suggests to another
# A first fit takes several steps on the hyperparameters, and later ones take one.
_FIRST_STEPS = 2
_CONFIGS_PER_STEP = 20
_MAX_EXTRA_STEPS = 6
# When an objective's best value counts as perfect
_MISS_TOLERANCE = 1e-6  # of the objective's range
_MIN_DEFAULT_RUNS = 2
_MAX_DEFAULT_MISS_RATE = 0.2


class Surrogate(NamedTuple):
    objectives: list[ObjectiveModel]
    failure_models: list[FailureModel]
    hyperparameters: dict[int, Hyperparameters]


def fit(request: FitRequest, encoder: FeatureEncoder, features: Floats) -> Surrogate:
    problem, seen = request.problem, request.observations
    timed = timed_objective(problem)
    even = np.full(len(encoder.defaults), _RELEVANCE / len(encoder.defaults))
    default_prior_mean = request.default_prior_mean * encoder.sparsity
    surrogate, count = Surrogate([], [], {}), len(problem.objectives)
    exact, succeeded = np.zeros(len(seen.config), dtype=bool), ~np.isnan(seen.costs[:, 0])
    stopped = seen.capped if timed is None else seen.capped | seen.timed_out

    def learn(key: int, costs: Floats, censored: Flags = exact) -> GaussianProcess:
        """`costs` is NaN where a run tells nothing."""
        effects = request.priors.get(key)
        is_exact = key < count and has_no_noise(request, key)
        prior = _expected(even * effects.relevance if effects else even, encoder.sparsity, is_exact)
        known, hyper = ~np.isnan(costs), request.hyperparameters.get(key, prior)
        configs, instances = seen.config[known], seen.instance[known]
        latest = (request.hyperparameters | surrogate.hyperparameters).items()
        others = [each for at, each in latest if at != key and at < count]
        usual = _shared_prior(prior, others, request.relevance_sharing)
        first_steps = _FIRST_STEPS + min(len(set(configs)) // _CONFIGS_PER_STEP, _MAX_EXTRA_STEPS)
        for _ in range(1 if key in request.hyperparameters else first_steps):
            design = RunDesign(configs, instances, hyper.hardness_of(seen.instance_count))
            data = encoder, features[design.configs], design, costs[known], censored[known]
            gp = GaussianProcess(*data, hyper, default_prior_mean, key == timed, effects)
            surrogate.hyperparameters[key] = hyper = next_hyperparameters(gp, usual)
        return gp

    for at, (objective, costs) in enumerate(zip(problem.objectives, seen.costs.T, strict=True)):
        censored = ~np.isnan(bounds := seen.lower_bounds[:, at])
        gp = learn(at, np.where(censored, bounds, costs), censored)
        is_exact = has_no_noise(request, at)
        surrogate.objectives.append(ObjectiveModel(gp, features, objective, problem, is_exact))
    if (~succeeded & ~stopped).any():
        gp = learn(count, np.where(stopped, np.nan, ~succeeded))
        surrogate.failure_models.append(FailureModel(gp, features, None, problem))
    for at in range(count if count > 1 else 0):
        if at != timed and (misses := _misses(seen.costs[:, at], seen.config == 0)) is not None:
            surrogate.failure_models.append(
                FailureModel(learn(count + 1, misses), features, at, problem)
            )
            break
    return surrogate


def has_no_noise(request: FitRequest, objective: int) -> bool:
    """Whether a single run tells a configuration's cost."""
    problem, seen = request.problem, request.observations
    if problem.train_count > 1 or problem.resolutions()[objective]:
        return False
    repeats = seen.costs[seen.config == 0, objective]
    return problem.deterministic or (len(repeats) > 1 and bool(np.ptp(repeats) == 0))


def _expected(relevance: Floats, sparsity: float, is_exact: bool) -> Hyperparameters:
    usual = Hyperparameters(relevance)
    small = _OF_SMALL_SPACES | ({"noise": _EXACT_NOISE} if is_exact else {})
    between = {k: getattr(usual, k) ** sparsity * v ** (1 - sparsity) for k, v in small.items()}
    return usual._replace(**between)


def _shared_prior(
    prior: Hyperparameters, others: list[Hyperparameters], relevance_sharing: float
) -> Hyperparameters:
    """A parameter that moves one objective tends to move the rest, so a clear one guides them."""
    if not others:
        return prior
    logs = np.log([each.relevance for each in others])
    logs = np.clip(logs - np.median(logs, axis=1, keepdims=True), -_MAX_SHARED_LOG, _MAX_SHARED_LOG)
    share = relevance_sharing / (1 + relevance_sharing * (len(others) - 1))
    return prior._replace(relevance=prior.relevance * np.exp(share * logs.sum(axis=0)))


def _misses(costs: Floats, by_default: Flags) -> Floats | None:
    """Which runs miss a best value that the default reaches all over, such as a gap of zero.

    Many users will not give that up, and a model of the cost cannot tell it from nearly that.
    """
    known = ~np.isnan(costs)
    missed = costs > costs[known].min() + _MISS_TOLERANCE * np.ptp(costs[known])
    default_misses = missed[known & by_default]
    if (
        not missed.any()
        or len(default_misses) < _MIN_DEFAULT_RUNS
        or default_misses.mean() > _MAX_DEFAULT_MISS_RATE
    ):
        return None
    return np.where(known, missed, np.nan)
