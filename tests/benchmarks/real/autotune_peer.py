"""cpsat-autotune 0.6 on several models and a CPU budget. `jobshop` runs it in the peer's Python.

    PYTHON autotune_peer.py OUTPUT THREADS BUDGET SEED MODEL...

The parameters that it suggests, its knock-out rule and its sampler are unchanged. Its entry points
take one model and a number of trials, so this puts its parts together in their place:

- The n-th sample of every configuration solves the n-th model, relative to the default's time.
- A solve is stopped at three times the default's time, where it is knocked out anyway.
- No solve starts once they have used the budget. The best fully verified configuration is written.
- Parameters are set as text, since OR-Tools 9.15 refuses its numbers for enums. A value that
  CP-SAT no longer has is left at its default.
"""

import logging
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import optuna
from cpsat_autotune.caching_solver import CachingScorer
from cpsat_autotune.cpsat_parameters import CPSAT_PARAMETER_SUGGESTIONS, get_parameter_by_name
from cpsat_autotune.metrics import MinTimeToOptimal
from cpsat_autotune.objective import OptunaCpSatStrategy
from cpsat_autotune.parameter_space import CpSatParameterSpace
from ortools.sat.python import cp_model
from ortools.sat.sat_parameters_pb2 import SatParameters

SAMPLES_PER_TRIAL = 3  # its own 10, and 30 to verify, would leave a handful of trials
LIMIT_FACTOR = 3
LONGEST_DEFAULT = 10.0  # seconds


class BudgetSpent(Exception):
    pass


class RelativeTime(MinTimeToOptimal):
    def __init__(self, models, budget):
        super().__init__(LONGEST_DEFAULT)
        self.models, self._budget = models, budget
        self._usual, self._samples = {}, Counter()
        self.spent = 0.0

    def __call__(self, solver, _):
        text = str(solver.parameters)
        at = self._samples[text] % len(self.models)
        self._samples[text] += 1
        if at not in self._usual:  # the default comes first, and its second seed shows the noise
            self._usual[at] = self._seconds(solver, at, LONGEST_DEFAULT)
            return self._seconds(solver, at, LONGEST_DEFAULT) / self._usual[at]
        return self._seconds(solver, at, LIMIT_FACTOR * self._usual[at]) / self._usual[at]

    def _seconds(self, solver, at, limit):
        if self.spent >= self._budget:
            raise BudgetSpent
        self.max_time_in_seconds, before = limit, time.process_time()
        seconds = super().__call__(solver, self.models[at])
        self.spent += time.process_time() - before
        return seconds


class Scorer(CachingScorer):
    def text(self, params):
        parameters = SatParameters(**self.fixed_params)
        for name, value in params.items():
            assert not get_parameter_by_name(name).subsolver  # true of all that it suggests
            with suppress(ValueError):
                setattr(parameters, name, value)
        return str(parameters)

    def _prepare_solver(self, params):
        solver = cp_model.CpSolver()
        assert solver.parameters.parse_text_format(self.text(params))
        return solver


def loaded(path):
    model = cp_model.CpModel()
    assert model.proto.parse_text_format(Path(path).read_text())
    return model


def main(output, threads, budget, seed, *paths):
    """Prints the CPU seconds of its solves, and the number of its trials."""
    logging.disable(logging.WARNING)
    random.seed(int(seed))
    metric = RelativeTime(list(map(loaded, random.sample(paths, len(paths)))), float(budget))
    space = CpSatParameterSpace(CPSAT_PARAMETER_SUGGESTIONS)
    scorer = Scorer(None, metric, {"num_workers": int(threads)})
    strategy = OptunaCpSatStrategy(space, scorer, SAMPLES_PER_TRIAL, len(paths))
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=int(seed)))
    study.enqueue_trial(space.get_default_params_for_optuna())
    with suppress(BudgetSpent):
        study.optimize(strategy)
    verified = (result for result in scorer if len(result) >= len(paths))
    best = min(verified, key=lambda result: result.mean(), default=None)
    Path(output).write_text(scorer.text(best.params if best else {}))
    print(metric.spent, len(study.trials))


if __name__ == "__main__":
    main(*sys.argv[1:])
