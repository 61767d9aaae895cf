"""Paretune against Optuna's default sampler, by what each returns after as many calls.

    python -m tests.benchmarks.functions.run OPTUNA.json [--only branin tree] [--trials 50]

A result is the value of the best configuration, or minus the hypervolume of the front. On each
problem, budget and seed the better tuner has rank 1 and the other 2; a tie gives both 1.5.
"""

import argparse
import json
import time
import warnings
from pathlib import Path
from statistics import fmean, median

import moocore
import numpy as np

from tests.benchmarks.functions.problems import PROBLEMS
from tests.benchmarks.functions.tuners import in_memory, optuna_default, through_the_daemon


def loss(problem, configs):
    values = np.array([problem.function(config) for config in configs], float)
    if not problem.reference:
        return float(values[0])
    return -moocore.hypervolume(values, ref=problem.reference) / abs(np.prod(problem.reference))


def rank(ours, theirs):
    return 1.5 if np.isclose(ours, theirs, rtol=1e-9, atol=0) else 1 + (ours > theirs)


def optuna_loss(cache, name, trials, seed):
    known = json.loads(cache.read_text()) if cache.exists() else {}
    if (key := f"{name} {trials} {seed}") not in known:
        known[key] = loss(PROBLEMS[name], optuna_default(PROBLEMS[name], trials, seed))
        cache.write_text(json.dumps(known, indent=0))
    return known[key]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="Optuna's results; those missing are added")
    parser.add_argument("--only", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--trials", nargs="+", type=int, default=[50, 200])
    parser.add_argument("--seeds", type=int, default=10, help="how many")
    parser.add_argument("--first", type=int, default=1, help="seed")
    parser.add_argument("--daemon", action="store_true", help="call paretune.tune itself")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of models that do not converge
    tune, ranks = through_the_daemon if options.daemon else in_memory, {}
    seeds = range(options.first, options.first + options.seeds)
    print("problem          trials    Paretune      Optuna  our rank  CPU s   (medians)")
    for name in options.only:
        problem = PROBLEMS[name]
        for trials in options.trials:
            theirs = [optuna_loss(options.cache, name, trials, seed) for seed in seeds]
            start = time.process_time()
            ours = [loss(problem, tune(problem, trials, seed)) for seed in seeds]
            seconds, mean = time.process_time() - start, fmean(map(rank, ours, theirs))
            ranks.setdefault((len(problem.objectives), trials), []).append(mean)
            figures = f"{median(ours):11.5g} {median(theirs):11.5g} {mean:9.2f} {seconds:6.1f}"
            print(f"{name:16} {trials:6} {figures}", flush=True)
    for (objectives, trials), means in sorted(ranks.items()):
        print(f"{objectives} objective(s), {trials} trials: mean rank {fmean(means):.2f}")
    mean = fmean(each for means in ranks.values() for each in means)
    print(f"In all: Paretune {mean:.2f}, Optuna {3 - mean:.2f}")


if __name__ == "__main__":
    main()
