"""The outer loop of nested cross-validation, split by instance. Each fit has an inner one.

Each also has a surrogate of its own, so nothing in it has seen the instances that it is tried on.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.local_search import solve_quickly
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.maps.portfolio import PortfolioMap
from paretune.daemon.per_instance.model import PerformanceMap
from paretune.daemon.per_instance.pmlp.data import LabelledRuns, TrainingData, joined
from paretune.protocol.learning import Accuracy, Prediction

_HELD_OUT_RUNS = 1000
_PREDICTIONS_SHOWN = 200


class Fitted(NamedTuple):
    performance: PerformanceMap
    single: Codes  # the best configuration for all instances
    hyperparameters: dict[str, float]
    unit: float  # of its labels


class HeldOutChoice(Struct, frozen=True, array_like=True):
    """The codes that were chosen for an instance by a map, and for all, without knowing it."""

    instance: int
    choice: list[int]
    single: list[int]


class Fold(NamedTuple):
    fitted: Fitted  # without the fold's instances
    choices: list[HeldOutChoice]
    runs: LabelledRuns  # some on those instances
    predicted: Floats  # their labels


class CrossValidation(Struct, frozen=True):
    """What cross-validation leaves to be run for real. A session keeps it as its checkpoint."""

    choices: list[HeldOutChoice] = field(name="trials")
    accuracy: Accuracy | None = None


def tried_on(
    fitted: Fitted, held_out: TrainingData, instances: Codes, rng: np.random.Generator
) -> Fold:
    """Its choices for these instances, and its predictions for the runs."""
    grid, runs = held_out.grid, held_out.runs
    predictor, default = fitted.performance.predictor(grid), grid.codes(grid.space.default)
    choices = []
    for instance in instances.tolist():
        found = solve_quickly(predictor.problem(held_out.inputs[instance]))
        choice = found.codes if found else default
        choices.append(HeldOutChoice(instance, choice.tolist(), fitted.single.tolist()))
    if isinstance(fitted.performance, PortfolioMap):  # of others it claims only that they are worse
        members = {member.tobytes() for member in fitted.performance.members}
        runs = runs.where(np.array([codes.tobytes() in members for codes in runs.codes], bool))
    runs = runs.at_most(_HELD_OUT_RUNS, rng)
    predicted = np.empty(runs.size)
    for instance in np.unique(runs.instances):
        rows = runs.instances == instance
        predicted[rows] = predictor.problem(held_out.inputs[instance]).values(runs.codes[rows])
    return Fold(fitted, choices, runs, predicted)


def summary_of(data: TrainingData, folds: Sequence[Fold]) -> CrossValidation:
    """The choices take turns, as the budget may pay for only the first few."""
    choices = {each.instance: each for fold in folds for each in fold.choices}
    ordered = [choices[instance] for instance in data.order.tolist() if instance in choices]
    has_successes = any(fold.runs.solved.any() for fold in folds)
    return CrossValidation(ordered, _accuracy(data, folds) if has_successes else None)


def _accuracy(data: TrainingData, folds: Sequence[Fold]) -> Accuracy:
    runs, labelling = joined([fold.runs for fold in folds]), data.labelling
    labels = np.concatenate([fold.predicted for fold in folds])
    freedom = max(runs.size - len(np.unique(runs.instances)), 1)

    def squared_error(predicted: Floats) -> float:
        return float(np.sum((np.clip(predicted, runs.low, runs.high) - predicted) ** 2))

    sample = np.random.default_rng(0).permutation(np.flatnonzero(runs.solved))[:_PREDICTIONS_SHOWN]
    costs = labelling.sign * labelling.costs(np.column_stack([labels, runs.low])[sample])
    return Accuracy(
        folds=len(folds),
        runs=runs.size,
        error=math.sqrt(squared_error(labels) / runs.size),
        choice_error=math.sqrt(squared_error(labels + runs.levels(labels)) / freedom),
        choice_spread=math.sqrt(squared_error(runs.levels(0 * labels)) / freedom),
        sample=[Prediction(*pair) for pair in costs.tolist()],
    )
