"""Nested cross-validation, split by instance.

A map that is fitted without folds a and b serves twice: tried on b it helps to choose the
hyperparameters for outer fold a, and the other way round. Each fit has a surrogate of its own, so
neither the projection nor the labels have seen the instances that judge it.
"""

from itertools import combinations

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.cssp.solve import solve_quickly
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.performance_map import Predictor
from paretune.daemon.per_instance.pmlp.data import Runs, Task
from paretune.daemon.per_instance.pmlp.plan import Examination, Trial
from paretune.daemon.per_instance.pmlp.posterior import study
from paretune.daemon.per_instance.pmlp.svr import SETTINGS, fit
from paretune.protocol.learning import Accuracy, Prediction

MOST_TRIALS = 300
_FEW_RUNS = 2000  # up to here there are four folds, and then three
_INNER_RUNS, _OUTER_RUNS, _JUDGING_RUNS = 1200, 3000, 1000
_SAMPLE = 200


def examine(task: Task, rng: np.random.Generator) -> Examination:
    """Choose the hyperparameters, measure the error, and make choices for unseen instances."""
    runs, grid = task.runs, task.grid
    count = 4 if runs.size <= _FEW_RUNS else 3
    folds = _folds(task, count)
    judges = [runs.where(folds[runs.instances] == fold) for fold in range(count)]
    judges = [each.at_most(_JUDGING_RUNS, rng) for each in judges]
    errors = np.zeros((count, len(SETTINGS)))  # by outer fold
    for pair in combinations(range(count), 2):
        if insight := study(task, runs.where(~np.isin(folds[runs.instances], pair)), rng):
            for column, setting in enumerate(SETTINGS):
                predictor = Predictor(fit(task, insight, setting, _INNER_RUNS, rng), grid)
                for outer, inner in (pair, pair[::-1]):
                    misses = _misses(judges[inner], _predicted(task, predictor, judges[inner]))
                    errors[outer, column] += np.sum(misses**2)

    default = grid.codes(grid.space.default)
    tried, trials, predicted = task.order[:MOST_TRIALS], {}, []
    for fold in range(count):
        insight = study(task, runs.where(folds[runs.instances] != fold), rng)
        if insight is None:
            continue
        setting = SETTINGS[errors[fold].argmin()]
        predictor = Predictor(fit(task, insight, setting, _OUTER_RUNS, rng), grid)
        predicted.append((judges[fold], _predicted(task, predictor, judges[fold])))
        for instance in tried[folds[tried] == fold].tolist():
            found = solve_quickly(predictor.problem(task.inputs[instance]))
            choice = found.codes if found else default
            trials[instance] = Trial(instance, choice.tolist(), insight.single.tolist())
    return Examination(
        setting=int(errors.sum(axis=0).argmin()),
        trials=[trials[instance] for instance in tried.tolist() if instance in trials],
        accuracy=_accuracy(task, predicted, count, rng),
    )


def _folds(task: Task, count: int) -> Codes:
    """By instance. Those that have runs are dealt out first, so that every fold gets some."""
    order = task.order[np.argsort(~np.isin(task.order, task.runs.instances), kind="stable")]
    turns = {twin: turn for turn, twin in enumerate(dict.fromkeys(task.twins[order].tolist()))}
    return np.array([turns[twin] % count for twin in task.twins.tolist()])


def _predicted(task: Task, predictor: Predictor, runs: Runs) -> Floats:
    return predictor.labels(task.inputs[runs.instances], runs.codes)


def _misses(runs: Runs, predicted: Floats) -> Floats:
    """Errors less their instance's mean, which no choice depends on."""
    _, rows = np.unique(runs.instances, return_inverse=True)
    actual = runs.low
    for _ in range(3):  # a run that was cut short refutes only predictions outside its range
        shifted = predicted + (np.bincount(rows, actual - predicted) / np.bincount(rows))[rows]
        actual = np.clip(shifted, runs.low, runs.high)
    return np.asarray(actual - shifted)


def _accuracy(
    task: Task, predicted: list[tuple[Runs, Floats]], folds: int, rng: np.random.Generator
) -> Accuracy | None:
    if not any(runs.solved.any() for runs, _ in predicted):
        return None
    runs = Runs._make(map(np.concatenate, zip(*(runs for runs, _ in predicted), strict=True)))
    labels = np.concatenate([labels for _, labels in predicted])
    freedom = max(runs.size - len(np.unique(runs.instances)), 1)
    sample = rng.permutation(np.flatnonzero(runs.solved))[:_SAMPLE]
    sign = task.goal.only.sign if task.goal.only else 1
    costs = sign * task.goal.costs(np.column_stack([labels, runs.low])[sample])
    return Accuracy(
        folds=folds,
        runs=runs.size,
        error=float(np.sqrt(np.mean((np.clip(labels, runs.low, runs.high) - labels) ** 2))),
        choice_error=float(np.sqrt(np.sum(_misses(runs, labels) ** 2) / freedom)),
        choice_spread=float(np.sqrt(np.sum(_misses(runs, 0 * labels) ** 2) / freedom)),
        sample=[Prediction(*pair) for pair in costs.tolist()],
    )
