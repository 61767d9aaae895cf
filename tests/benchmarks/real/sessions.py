"""Tunes bundled scenarios with Paretune and its peers, and saves each session's fronts.

    python -m tests.benchmarks.real.sessions RESULTS [--tuners smac optuna] [--minutes 30]

Sessions already in RESULTS are skipped. `tests.benchmarks.real.judge` scores them.
"""

import argparse
import json
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import product
from pathlib import Path

from tests.benchmarks.real import paretune_tuner
from tests.benchmarks.real.problem import Problem

PEERS = ("smac", "optuna")


def session(path, scenario, tuner, seed, budgets, deadline):
    if path.exists() or time.time() > deadline:
        return
    warnings.simplefilter("ignore")  # the peers' notices of deprecated and experimental parts
    if tuner in PEERS:
        peer = import_module(f"tests.benchmarks.real.{tuner}_peer")
        reports = peer.tune(Problem(scenario), seed, budgets)
    else:
        reports = paretune_tuner.tune(scenario, tuner, seed, budgets)
    started = time.monotonic()
    stages = [report | {"budget": at} for at, report in zip(budgets, reports, strict=True)]
    record = {"scenario": scenario, "tuner": tuner, "seed": seed, "stages": stages}
    record["wall_time"] = time.monotonic() - started
    path.write_text(json.dumps(record, indent=1))
    print(f"{path.stem}: {record['wall_time']:.0f} s, spent {stages[-1]['spent']}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("--scenarios", nargs="+", default=["regions", "queens"])
    parser.add_argument("--tuners", nargs="+", default=[*PEERS, "focused", "guided"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument(
        "--budgets",
        nargs="+",
        type=float,
        default=[75, 300],
        help="target seconds at which to save the front",
    )
    parser.add_argument("--jobs", type=int, default=2, help="sessions at a time")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="then start no more")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    deadline = time.time() + 60 * options.minutes
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        futures = []
        for tuner, seed, scenario in product(options.tuners, options.seeds, options.scenarios):
            path = options.results / f"{scenario}-{tuner}-{seed}.json"
            arguments = path, scenario, tuner, seed, options.budgets, deadline
            futures.append(pool.submit(session, *arguments))
        for future in futures:
            future.result()


if __name__ == "__main__":
    main()
