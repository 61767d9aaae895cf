"""The model against data whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.search.guided.surrogate.design import MAX_EXTRA_ROWS, RunDesign
from paretune.daemon.search.guided.surrogate.encoding import FeatureEncoder
from paretune.daemon.search.guided.surrogate.fit_hyperparameters import next_hyperparameters
from paretune.daemon.search.guided.surrogate.gp import GaussianProcess
from paretune.daemon.search.guided.surrogate.hyperparameters import Hyperparameters
from paretune.daemon.search.guided.surrogate.response import ObjectiveModel
from paretune.daemon.search.guided.surrogate.transform import adapted_warp, neighbouring_warps
from paretune.daemon.stats.objectives import Objective
from tests.daemon.search.guided.toys import problem

PARAMETERS = {f"p{k}": ["a", "b"] for k in range(10)}
ENCODER = FeatureEncoder(problem(PARAMETERS).space)
FLIP_FIRST = ENCODER(np.array([[0.0] * 10, [1.0] + [0.0] * 9]))


def fitted(codes, instances, costs, censored=None, configs=None):
    configs = np.arange(len(codes)) if configs is None else configs
    censored = np.zeros(len(costs), dtype=bool) if censored is None else censored
    hyper = usual = Hyperparameters(np.full(10, 0.1))
    for _ in range(15):
        design = RunDesign(configs, instances, hyper.hardness_of(instances.max() + 1))
        features = ENCODER(codes[design.configs])
        gp = GaussianProcess(ENCODER, features, design, costs, censored, hyper, 0, censored.any())
        hyper = next_hyperparameters(gp, usual)
    return gp


def factor_of_first(gp):
    without, with_it = gp.unwarp(gp.by_instance(FLIP_FIRST))
    return np.median(with_it / without)


def sample(seed, runs=200):
    """The first parameter triples the cost, and the others do nothing."""
    rng = np.random.default_rng(seed)
    codes, instances = rng.integers(2, size=(runs, 10)).astype(float), rng.integers(6, size=runs)
    return codes, instances, 3 ** codes[:, 0] * np.exp(rng.normal(0, 0.4, runs))


def test_the_parameter_that_matters_is_found_among_very_unequal_instances():
    codes, instances, costs = sample(1)
    gp = fitted(codes, instances, costs * 4.0**instances)
    relevance = gp.hyper.relevance
    assert relevance[0] > 2.5 * relevance[1:].max()
    assert 2.5 < factor_of_first(gp) < 3.6


def test_a_configuration_is_not_blamed_for_having_met_the_hard_instances():
    codes, instances, costs = sample(2)
    instances = np.where(codes[:, 0], instances % 4, 2 + instances % 4)
    assert 2.3 < factor_of_first(fitted(codes, instances, costs * 2.0**instances)) < 3.9


def test_capped_runs_count_as_bounds_and_not_as_costs():
    codes, instances, costs = sample(3)
    bounds = np.minimum(costs, 2.2)
    assert factor_of_first(fitted(codes, instances, bounds)) < 2.3
    assert 2.4 < factor_of_first(fitted(codes, instances, bounds, costs > 2.2)) < 4


def test_the_warp_learns_a_start_up_time():
    codes, instances, costs = sample(4)
    warp = fitted(codes, instances, 50 + costs * 2.0**instances).warp
    assert 48 < warp.edge - warp.shift < 51


def scaling_badly(seed):
    """The first parameter pays on each of 15 instances, but ever less as they grow harder."""
    codes, _, _ = sample(seed, runs=300)
    rng = np.random.default_rng(seed)
    instances, hardness = rng.integers(15, size=300), np.linspace(-1.3, 1.3, 15)
    logs = hardness[instances] * (1 + 1.2 * codes[:, 0]) - 1.9 * codes[:, 0]
    return codes, instances, 10 * np.exp(logs + rng.normal(0, 0.2, 300))


@pytest.mark.parametrize(
    ("statistic", "train_count", "pays"),
    [("par10", 15, True), ("par10", 5000, False), ("median", 5000, True)],
)
def test_bad_scaling_counts_where_harder_instances_are_to_be_expected(statistic, train_count, pays):
    codes, instances, costs = scaling_badly(5)
    scenario = problem(PARAMETERS, instances=train_count, cutoff=200)
    gp, objective = fitted(codes, instances, costs), Objective("runtime", statistic)
    losses = ObjectiveModel(gp, ENCODER(codes), objective, scenario).observed_losses()
    assert (losses[codes[:, 0] == 1].mean() < losses[codes[:, 0] == 0].mean()) == pays


def test_the_runs_of_one_configuration_show_how_it_scales():
    codes, instances, _ = sample(6)
    codes[:, 0], codes[0] = 1, 0  # only the default has the first parameter off
    configs = np.append(np.arange(len(codes)), np.zeros(24, dtype=int))
    instances = np.append(instances, np.arange(24) % 6)
    noise = np.random.default_rng(6).normal(0, 0.2, len(configs))
    costs = np.exp((instances - 2.5) * np.where(configs == 0, 0.2, 0.6) + noise)
    gp = fitted(codes, instances, costs, configs=configs)
    default, flipped = gp.unwarp(gp.by_instance(FLIP_FIRST))
    assert default[0] > 1.2 * flipped[0]
    assert default[-1] < 0.8 * flipped[-1]


@given(st.integers(1, 300), st.integers(1, 12), st.integers(0, 99))
def test_a_row_has_one_configuration_and_rows_are_hardly_more_than_those(count, runs_each, seed):
    rng = np.random.default_rng(seed)
    configs = np.repeat(np.arange(count), runs_each)
    design = RunDesign(configs, rng.integers(20, size=len(configs)), rng.normal(size=20))
    assert (design.configs[design.row] == configs).all()
    assert count <= len(design.configs) <= count + MAX_EXTRA_ROWS


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=20), st.integers(-9, 9))
def test_every_warp_keeps_the_order_and_can_be_undone(numbers, exponent):
    costs = np.sort(numbers) * 10.0**exponent
    for warp in neighbouring_warps(adapted_warp(None, costs), costs):
        assert (np.diff(warp(costs)) >= 0).all()
        assert np.allclose(warp.invert(warp(costs)), costs, atol=1e-9 * np.abs(costs).max())
