"""CPU time of a trial by ask and tell, against Optuna's TPE in memory.

python -m tests.benchmarks.overhead.ask_tell [--trials 100 2000] [--parameters 10]

All processes count. "Cold" is everything. "First study" leaves out the script's imports and the
daemon's start. "Warm" is a second study of that daemon, which has loaded scipy by then.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time

KINDS = [(0.0, 1.0), (1, 100), ["a", "b", "c"], (0.0, 1.0), (1e-5, 1.0, "log")]


def space_of(parameters):
    return {f"p{at}": KINDS[at % len(KINDS)] for at in range(parameters)}


def loss(config):
    numbers = [len(v) * (v != "b") if isinstance(v, str) else v for v in config.values()]
    return sum(math.log1p(abs(number - 0.3)) ** 2 for number in numbers)


def paretune_trials(space, trials):
    from paretune import study

    yield
    with study(space, runs=trials) as asked:
        for trial in asked:
            trial.tell(loss(trial.config))
            yield


def optuna_trials(space, trials):
    import optuna

    def suggest(trial, name, kind):
        if isinstance(kind, list):
            return trial.suggest_categorical(name, kind)
        draw = trial.suggest_int if isinstance(kind[0], int) else trial.suggest_float
        return draw(name, *kind[:2], log="log" in kind)

    optuna.logging.disable_default_handler()
    yield
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, loss({name: suggest(trial, name, kind) for name, kind in space.items()}))
        yield


TUNERS = {"Paretune": paretune_trials, "Optuna TPE": optuna_trials}


def as_child(tuner, trials, parameters):
    steps = TUNERS[tuner](space_of(int(parameters)), int(trials))
    next(steps)
    loading = time.process_time()
    print(json.dumps([sum(1 for _ in steps), loading, time.process_time()]))


def measure(tuner, trials, parameters):
    """The trials made, and milliseconds for each: warm, in a first study, and cold."""
    from tests.benchmarks.overhead.support import tree_cpu, workplace  # not in the children

    command = [sys.executable, "-m", __spec__.name, "--child", tuner, str(trials), str(parameters)]
    with workplace() as (daemon, _):

        def study():
            made, loading, script = json.loads(subprocess.check_output(command, env=daemon.env))
            return made, loading, script, tree_cpu(daemon) if daemon.process else 0.0

        started = tree_cpu(daemon.start()) if tuner == "Paretune" else 0.0
        made, loading, script, served = study()
        cold = script + served
        warm = first = cold - loading - started
        if daemon.process:
            _, loading, script, later = study()
            warm = script - loading + later - served
    return made, [1000 * seconds / made for seconds in (warm, first, cold)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, nargs="+", default=[100, 2000])
    parser.add_argument("--parameters", type=int, default=10)
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.child:
        as_child(*given.child)
        return
    from tests.benchmarks.overhead.support import print_heading, print_row

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print_heading("Tuner", "Trials", "Warm, ms", "First study, ms", "Cold, ms")
    for trials in given.trials:
        for tuner in given.tuners:
            made, figures = measure(tuner, trials, given.parameters)
            print_row(tuner, made, *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()
