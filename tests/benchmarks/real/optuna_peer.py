"""Optuna's multi-objective TPE. A trial is the same few runs, and stops at its first failure."""

from random import Random

import numpy as np
import optuna
from ConfigSpace import CategoricalHyperparameter, OrdinalHyperparameter
from ConfigSpace import UniformIntegerHyperparameter as IntegerHyperparameter

from tests.benchmarks.real.problem import Ledger, plain

RUNS_PER_TRIAL = 4


def tune(problem, seed, budgets):
    """Yields the front on reaching each budget."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space, random = problem.space(seed), Random(seed)
    runs = [
        (name, random.randrange(2**31)) for name in random.sample(problem.train, RUNS_PER_TRIAL)
    ]
    study = optuna.create_study(
        directions=["minimize"] * len(problem.objectives),
        sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True),
    )
    study.enqueue_trial(
        {
            name: space[name].sequence.index(value) if _is_ordinal(space[name]) else value
            for name, value in plain(space.get_default_configuration()).items()
        }
    )
    tried = []
    with problem.measurer() as measurer:
        ledger = Ledger(problem, measurer)
        for budget in budgets:
            while ledger.spent < budget:
                trial = study.ask()
                config = _suggest(trial, space)
                if config is None:
                    study.tell(trial, problem.logs(problem.costs({"status": "forbidden"})).tolist())
                    continue
                costs = []
                for instance, run_seed in runs:
                    run_costs, solved = ledger.run(config, instance, run_seed)
                    costs.append(run_costs)
                    if not solved:
                        break
                study.tell(trial, problem.logs(np.mean(costs, axis=0)).tolist())
                tried.append(config)
            yield ledger.report(tried, filtered=True)


def _suggest(trial, space):
    """Values for the active parameters, or None if they are forbidden together."""
    config, vector = {}, np.full(len(space), np.nan)
    for name, parameter in space.items():  # parents come first
        if all(rule.satisfied_by_vector(vector) for rule in space.parent_conditions_of[name]):
            config[name] = _value(trial, parameter)
            vector[space.index_of[name]] = parameter.to_vector(config[name])
    forbidden = any(clause.is_forbidden_vector(vector) for clause in space.forbidden_clauses)
    return None if forbidden else config


def _value(trial, parameter):
    if isinstance(parameter, CategoricalHyperparameter):
        return trial.suggest_categorical(parameter.name, parameter.choices)
    if _is_ordinal(parameter):
        return parameter.sequence[trial.suggest_int(parameter.name, 0, len(parameter.sequence) - 1)]
    whole = isinstance(parameter, IntegerHyperparameter)
    suggest = trial.suggest_int if whole else trial.suggest_float
    return suggest(parameter.name, parameter.lower, parameter.upper, log=parameter.log)


def _is_ordinal(parameter):
    return isinstance(parameter, OrdinalHyperparameter)
