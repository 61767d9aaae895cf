"""Tuners on real solvers, judged on unused seeds or instances.

python -m tests.benchmarks.real.run MIPLIB3 FOLDER [--suite aside] [--tuners paretune optuna ...]

FOLDER keeps every run and result, and what it has is not made again. `peers.jsonl` beside this file
has the peers' results. The share `cplex` is the time that CPLEX's tuner took.
"""

import argparse
import json
import re
import time
from ast import literal_eval
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path

from tests.benchmarks.real import tasks
from tests.benchmarks.real.judge import score
from tests.benchmarks.real.report import Result, print_table, read_results
from tests.benchmarks.real.solves import Solves
from tests.benchmarks.real.variants import VARIANTS

PEERS = "optuna", "smac", "irace", "cplex"


def measure(solves, tuner, seed, budget, settings):
    """Its answer, and the seconds of the target that it had."""
    module = import_module(
        f"tests.benchmarks.real.tuners.{'paretune' if tuner in VARIANTS else tuner}"
    )
    if tuner == "cplex":
        values, budget = module.tuned(solves, seed)
        return [solves.widen_for(values)], budget
    variant = VARIANTS[tuner](solves) | {"settings": settings} if tuner in VARIANTS else {}
    return module.tune(solves, budget, seed, **variant), budget


def applies(task, tuner, share):
    if "cplex" in (tuner, share):
        return task.solver == "cplex" and task.kind != "gap"
    return tuner != "irace" or task.kind != "front"


def run_task(options, task):
    settings = {name: literal_eval(value) for name, value in (w.split("=") for w in options.vary)}
    known = {result.key: result for result in read_results(options.folder)}
    wanted = [
        (tuner, seed, share)
        for tuner, seed, share in product(options.tuners, options.seeds, options.shares)
        if applies(task, tuner, share)
        and (task.name, tuner + options.label, share, seed) not in known
    ]
    if not wanted:
        return
    with Solves(task, options.miplib, options.folder).opened() as solves:
        for tuner, seed, share in wanted:
            if share == "cplex":
                budget = known[task.name, "cplex", "1", seed].solves * solves.seconds
            else:
                budget = float(Fraction(share)) * tasks.SOLVES[task.kind] * solves.seconds
            start = time.process_time()
            configs, spent = measure(solves, tuner, seed, budget, settings)
            own = time.process_time() - start
            result = Result(
                *(task.name, tuner + options.label, share, seed),
                score=round(score(solves, configs), 3),
                solves=round(spent / solves.seconds, 1),
                own_seconds=round(own, 2),
                changes=len(solves.space.changes(configs[0])),
            )
            with open(options.folder / "results.jsonl", "a") as file:
                print(json.dumps(result._asdict()), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("miplib", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--suite", choices=tasks.SUITES, default="quick")
    parser.add_argument("--only", default="", help="a pattern in the tasks' names")
    parser.add_argument("--tuners", nargs="+", choices=[*VARIANTS, *PEERS], default=["paretune"])
    parser.add_argument("--shares", nargs="+", default=["1/4", "1"], help="of the whole budget")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--vary", nargs="+", default=[], metavar="SETTING=VALUE")
    parser.add_argument("--label", default="", help="added to the tuners' names")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    suite = [task for task in tasks.SUITES[options.suite] if re.search(options.only, task.name)]
    # Some solvers' libraries cannot share a process.
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        list(pool.map(partial(run_task, options), suite))
    print_table(suite, read_results(options.folder))


if __name__ == "__main__":
    main()
