"""Nested cross-validation, split by instance.

A map that is fitted without folds a and b serves twice: tried on b it helps to choose the
hyperparameters for outer fold a, and the other way round. Each fit has a surrogate of its own, so
neither the projection nor the labels have seen the instances that it is scored on.
"""

from itertools import combinations

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.local_search import solve_quickly
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.performance_map import Predictor
from paretune.daemon.per_instance.pmlp.data import LabelledRuns, TrainingData
from paretune.daemon.per_instance.pmlp.policy_evaluation import CrossValidation, HeldOutChoice
from paretune.daemon.per_instance.pmlp.posterior import fit_posterior
from paretune.daemon.per_instance.pmlp.svr import SETTINGS, fit
from paretune.protocol.learning import Accuracy, Prediction

_MOST_CHOICES = 300
_FEW_RUNS = 2000
_FOLDS_OF_FEW_RUNS, _FOLDS = 4, 3
_CENSORING_ROUNDS = 3
_INNER_RUNS, _OUTER_RUNS, _HELD_OUT_RUNS = 1200, 3000, 1000
_PREDICTIONS_SHOWN = 200


def nested_cross_validation(data: TrainingData, rng: np.random.Generator) -> CrossValidation:
    """Choose the hyperparameters, measure the error, and make choices for unseen instances."""
    runs, grid = data.runs, data.grid
    count = _FOLDS_OF_FEW_RUNS if runs.size <= _FEW_RUNS else _FOLDS
    folds = _folds(data, count)
    held_out = [runs.where(folds[runs.instances] == fold) for fold in range(count)]
    held_out = [each.at_most(_HELD_OUT_RUNS, rng) for each in held_out]
    errors = np.zeros((count, len(SETTINGS)))  # by outer fold
    for pair in combinations(range(count), 2):
        if posterior := fit_posterior(data, runs.where(~np.isin(folds[runs.instances], pair)), rng):
            for column, setting in enumerate(SETTINGS):
                predictor = Predictor(fit(data, posterior, setting, _INNER_RUNS, rng), grid)
                for outer, inner in (pair, pair[::-1]):
                    misses = _misses(held_out[inner], _predicted(data, predictor, held_out[inner]))
                    errors[outer, column] += np.sum(misses**2)

    default = grid.codes(grid.space.default)
    tried, choices, predicted = data.order[:_MOST_CHOICES], {}, []
    for fold in range(count):
        posterior = fit_posterior(data, runs.where(folds[runs.instances] != fold), rng)
        if posterior is None:
            continue
        setting = SETTINGS[errors[fold].argmin()]
        predictor = Predictor(fit(data, posterior, setting, _OUTER_RUNS, rng), grid)
        predicted.append((held_out[fold], _predicted(data, predictor, held_out[fold])))
        for instance in tried[folds[tried] == fold].tolist():
            found = solve_quickly(predictor.problem(data.inputs[instance]))
            choice = found.codes if found else default
            choices[instance] = HeldOutChoice(instance, choice.tolist(), posterior.single.tolist())
    return CrossValidation(
        setting=int(errors.sum(axis=0).argmin()),
        choices=[choices[instance] for instance in tried.tolist() if instance in choices],
        accuracy=_accuracy(data, predicted, count, rng),
    )


def _folds(data: TrainingData, count: int) -> Codes:
    """By instance. Those that have runs are dealt out first, so that every fold gets some."""
    order = data.order[np.argsort(~np.isin(data.order, data.runs.instances), kind="stable")]
    turns = {
        group: turn
        for turn, group in enumerate(dict.fromkeys(data.instance_groups[order].tolist()))
    }
    return np.array([turns[group] % count for group in data.instance_groups.tolist()])


def _predicted(data: TrainingData, predictor: Predictor, runs: LabelledRuns) -> Floats:
    return predictor.labels(data.inputs[runs.instances], runs.codes)


def _misses(runs: LabelledRuns, predicted: Floats) -> Floats:
    """Errors less their instance's mean, which no choice depends on."""
    _, rows = np.unique(runs.instances, return_inverse=True)
    actual = runs.low
    # A run that was cut short refutes only predictions outside its range.
    for _ in range(_CENSORING_ROUNDS):
        shifted = predicted + (np.bincount(rows, actual - predicted) / np.bincount(rows))[rows]
        actual = np.clip(shifted, runs.low, runs.high)
    return np.asarray(actual - shifted)


def _accuracy(
    data: TrainingData,
    predicted: list[tuple[LabelledRuns, Floats]],
    folds: int,
    rng: np.random.Generator,
) -> Accuracy | None:
    if not any(runs.solved.any() for runs, _ in predicted):
        return None
    runs = LabelledRuns._make(
        map(np.concatenate, zip(*(runs for runs, _ in predicted), strict=True))
    )
    labels = np.concatenate([labels for _, labels in predicted])
    freedom = max(runs.size - len(np.unique(runs.instances)), 1)
    sample = rng.permutation(np.flatnonzero(runs.solved))[:_PREDICTIONS_SHOWN]
    sign = data.labelling.only.sign if data.labelling.only else 1
    costs = sign * data.labelling.costs(np.column_stack([labels, runs.low])[sample])
    return Accuracy(
        folds=folds,
        runs=runs.size,
        error=float(np.sqrt(np.mean((np.clip(labels, runs.low, runs.high) - labels) ** 2))),
        choice_error=float(np.sqrt(np.sum(_misses(runs, labels) ** 2) / freedom)),
        choice_spread=float(np.sqrt(np.sum(_misses(runs, 0 * labels) ** 2) / freedom)),
        sample=[Prediction(*pair) for pair in costs.tolist()],
    )
