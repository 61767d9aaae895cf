"""Optuna's multivariate TPE from the default. A trial is the same few runs, under adaptive caps."""

import warnings
from graphlib import TopologicalSorter

import numpy as np
import optuna

from paretune.daemon.inputs import InputError
from tests.benchmarks.real.tuners.ledger import Ledger

_CAP_FACTOR = 2  # times the best trial's time


def tune(solves, budget, seed, runs=None):
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space, ledger = solves.space, Ledger(solves, seed)
    cases = ledger.cases(runs or (2 if solves.task.kind == "model" else 4))
    study = optuna.create_study(
        directions=["minimize"] * len(solves.problem.objectives),
        sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True),
    )
    study.enqueue_trial({each.name: _coded(each, each.default) for each in space.parameters})
    configs, allowed = [], np.inf
    while ledger.spent < budget:
        trial = study.ask()
        configs.append(config := _suggest(trial, space))
        if config is None:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            continue
        start, costs = ledger.spent, []
        for case in cases:
            cost, is_exact = ledger.run(config, case, allowed - (ledger.spent - start))
            costs.append(cost)
            if not is_exact:
                break
        if len(costs) == len(cases) and is_exact and not ledger.is_front:
            allowed = min(allowed, _CAP_FACTOR * (ledger.spent - start))
        study.tell(trial, np.log(np.mean(costs, axis=0) * len(cases) / len(costs)).tolist())
    return [configs[trial.number] for trial in sorted(study.best_trials, key=lambda t: t.values)]


def _suggest(trial, space):
    """None if the values are forbidden together."""
    values = {}
    order = TopologicalSorter({each.name: each.parents() for each in space.parameters})
    try:
        for at in map(space.index.get, order.static_order()):
            parameter = space.parameters[at]
            if not parameter.condition or space.config(values)[at] is not None:
                values[parameter.name] = _value(trial, parameter)
        return space.config(values)
    except InputError:
        return None


def _coded(parameter, value):
    return parameter.values.index(value) if parameter.kind == "ordinal" else value


def _value(trial, parameter):
    name, values = parameter.name, parameter.values
    if parameter.kind == "categorical":
        return trial.suggest_categorical(name, values)
    if parameter.kind == "ordinal":
        return values[trial.suggest_int(name, 0, len(values) - 1)]
    suggest = trial.suggest_int if parameter.kind == "integer" else trial.suggest_float
    return suggest(name, parameter.low, parameter.high, log=parameter.log)
