"""A search that starts from what is known, and drops it where it misleads."""

from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.daemon.scenario.priors import Experience, Priors
from paretune.daemon.search.guided.starts import complementary
from paretune.daemon.search.guided.surrogate.effects import EffectTable
from paretune.daemon.search.guided.surrogate.encoding import encoder_of
from tests.daemon.search.guided.toys import SWITCHES, Session, problem, real, slowness, switches

WIDE = SWITCHES | {f"t{k}": ["off", "on", "auto"] for k in range(40)}
RIGHT = {name: {"on": -1.0} for name in ("s1", "s4", "s7")} | {"s2": {"auto": 2.0}}
WRONG = {name: {value: -effect for value, effect in row.items()} for name, row in RIGHT.items()}


def mean_slowness(parameters, effects, runs):
    priors = Priors(solver=(Experience(seconds=1, effects=effects),))
    scenario = problem(parameters, instances=1, priors=priors)
    sessions = (Session(scenario, switches, runs=runs, seed=seed) for seed in range(3))
    return fmean(slowness(session.members[0]) for session in sessions)


def test_effects_that_hold_here_find_the_best_in_a_few_runs():
    assert mean_slowness(WIDE, RIGHT, 14) < 0.2 < 0.3 < mean_slowness(WIDE, {}, 14)


def test_effects_that_are_reversed_here_are_dropped():
    assert mean_slowness(SWITCHES, WRONG, 100) < 0.2


def test_what_one_session_has_learnt_is_the_truth_in_outline():
    effects = Session(problem(SWITCHES), switches, runs=120).tuner.validation.effects
    by_value = {(name, v): effect for name, row in effects.items() for v, effect in row.items()}
    best = sorted(by_value, key=by_value.get)[:3]
    assert sorted(best) == [("s1", "on"), ("s4", "on"), ("s7", "on")]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_effects_and_slopes_stand_for_each_other(seed):
    ordinal = {"type": "ordinal", "values": [1, 2, 4, 8], "default": 2}
    space = problem({"a": ["x", "y", "z"], "b": [True, False], "c": real(), "d": ordinal}).space
    table = EffectTable(space)
    slopes = np.random.default_rng(seed).normal(size=len(encoder_of(space).owner))
    effects = table.effects(lambda features: features @ slopes)
    again = table.effects(lambda features: features @ table.slopes([effects])[0][:, 0])
    for name, row in effects.items():
        for value, effect in row.items():
            assert again.get(name, {}).get(value, 0) == pytest.approx(effect, abs=0.1)


def test_effects_of_another_space_count_as_far_as_they_fit():
    space = problem({"a": ["x", "y"], "c": {"range": [1, 100], "log": True}}).space
    slopes, _ = EffectTable(space).slopes(
        [{"a": {"gone": 3.0}, "c": {"auto": 1.0, "0": 2.0}, "gone": {"x": 1.0}}]
    )
    assert not slopes.any()


def test_the_second_start_is_for_where_the_first_fails():
    losses = np.array([[-1.0, -0.9, 0.5], [-1.0, -0.9, 0.5], [0.5, 0.5, -0.8]])
    assert complementary(losses, np.full(3, 1 / 3)) == [0, 2, 1]


@pytest.mark.parametrize(("seconds", "first"), [(0.01, "s1"), (50, "s4")])
def test_the_first_start_is_the_one_that_paid_on_solves_of_this_length(seconds, first):
    experiences = (
        Experience(seconds=0.01, start_losses=(-1, 0.5)),
        Experience(seconds=50, start_losses=(0.5, -1)),
    )
    starts = {"s1": "on"}, {"s4": "on"}
    scenario = problem(SWITCHES, instances=1, starts=starts, priors=Priors(solver=experiences))
    session = Session(scenario, lambda *_: {"runtime": seconds}, runs=10)
    tried = (scenario.space.changes(config) for config, _, _ in session.paid)
    assert next(filter(None, tried)) == {first: "on"}
