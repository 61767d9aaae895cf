"""CP-SAT on real job shops: Paretune on half the CPU time of cpsat-autotune, judged together.

    python -m tests.benchmarks.real.jobshop FOLDER PEER_PYTHON [--budget 100] [--threads 1 2]

FOLDER has job shops in the standard text form. PEER_PYTHON has cpsat-autotune and our version of
OR-Tools. Needs a quiet machine with two cores.

Few classic shops take under a second whole, so those with ten machines are cut to their first eight
jobs (`--jobs`). It takes those that the default solves in 0.04 to 0.4 deterministic seconds, about
0.1 to 1 s, on one thread with seed 0. In the order of their names, they go to training and test by
turns. A budget counts the CPU time of solves; "all CPU" adds that of the tuner itself.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ortools.sat.python import cp_model

from paretune.scenarios.jobshop import shops

MACHINES = 10
LEAST_WORK, MOST_WORK = 0.04, 0.4  # deterministic seconds
JUDGE_LIMIT = 10.0  # wall seconds; a solve that is stopped counts with what it had used
FIRST_JUDGE_SEED = 1  # both tuners draw theirs from 2**31


class Solve(NamedTuple):
    makespan: float | None  # if proven
    deterministic: float
    wall: float
    cpu: float


class Tuned(NamedTuple):
    parameters: str
    solve_cpu: float = 0.0
    all_cpu: float = 0.0
    effort: str = ""


def solve(model, parameters, threads, seed, limit):
    """By CP-SAT alone. A file that changes nothing leaves the number of threads open too."""
    solver = cp_model.CpSolver()
    assert solver.parameters.parse_text_format(parameters)
    assert solver.parameters.num_workers in (0, threads)
    solver.parameters.num_workers = threads
    solver.parameters.random_seed = seed
    solver.parameters.max_time_in_seconds = limit
    before = time.process_time()
    status = solver.solve(model)
    makespan = solver.objective_value if status == cp_model.OPTIMAL else None
    return Solve(
        makespan, solver.deterministic_time, solver.wall_time, time.process_time() - before
    )


def chosen(folder, jobs, most):
    models = {}
    for path in sorted(folder.glob("*.txt")):
        shop = shops.read(str(path))[:jobs]
        if len(models) < most and len(shop[0]) == MACHINES:
            model = shops.as_model(shop)
            run = solve(model, f"max_deterministic_time: {MOST_WORK}", 1, 0, math.inf)
            if run.makespan is not None and run.deterministic >= LEAST_WORK:
                models[path.stem] = model
    return models


def cpu_of(*whom):
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, whom))


def metered(command, **env):
    """Its output, and the CPU seconds of all its processes."""
    before = cpu_of(resource.RUSAGE_CHILDREN)
    words = list(map(str, command))
    done = subprocess.run(words, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)}\n{done.stdout}{done.stderr[-2000:]}")
    return done.stdout, cpu_of(resource.RUSAGE_CHILDREN) - before


def by_paretune(files, threads, budget, seed):
    """In the foreground its daemon is a child, so that all CPU time is seen."""
    with TemporaryDirectory() as home:
        output = Path(home, "tuned.pbtxt")
        command = [Path(sys.executable).with_name("paretune"), "tune", *files, "-o", output]
        command += ["--threads", threads, "--cores", threads, "--budget", f"{budget:g}s"]
        command += ["--seed", seed, "--no-test", "--foreground", "--json"]
        printed, cpu = metered(command, PARETUNE_HOME=home)
        spent = json.loads(printed)["spent"]
        return Tuned(output.read_text(), spent["target_time"], cpu, f"{spent['runs']} runs")


def by_peer(python, files, threads, budget, seed):
    with TemporaryDirectory() as folder:
        script, output = Path(__file__).with_name("autotune_peer.py"), Path(folder, "tuned.pbtxt")
        printed, cpu = metered([python, "-P", script, output, threads, budget, seed, *files])
        spent, trials = printed.split()
        return Tuned(output.read_text(), float(spent), cpu, f"{trials} trials")


def judged(entrants, models, threads, seeds):
    """Each one's solves. They take turns on each case, and another begins each time."""
    names, solves = list(entrants), {name: [] for name in entrants}
    for turn, (seed, model) in enumerate(product(range(seeds), models), 1):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            parameters = entrants[name].parameters
            run = solve(model, parameters, threads, FIRST_JUDGE_SEED + seed, JUDGE_LIMIT)
            solves[name].append(run)
        optima = {runs[-1].makespan for runs in solves.values()} - {None}
        assert len(optima) <= 1, f"the proven makespans differ: {optima}"
    return solves


def report(entrants, solves, threads):
    # With several threads, deterministic time neither repeats nor tells how long a solve takes.
    clocks = ("deterministic", "wall") if threads == 1 else ("wall",)
    print(f"\nThreads: {threads}. Geometric mean speed-up in {clocks[0]} time")
    headings = *clocks, "unsolved", "solves' CPU", "all CPU", "effort"
    print(f"{'':26}", *(f"{heading:>13}" for heading in headings))
    for name, tuned in entrants.items():
        pairs = list(zip(solves["default"], solves[name], strict=True))
        gains = (geometric_mean(getattr(a, c) / getattr(b, c) for a, b in pairs) for c in clocks)
        unsolved = f"{sum(run.makespan is None for run in solves[name])}/{len(pairs)}"
        cpu = f"{tuned.solve_cpu:.1f} s", f"{tuned.all_cpu:.1f} s"
        cells = *(f"{gain:.2f}" for gain in gains), unsolved, *cpu, tuned.effort
        print(f"{name:26}", *(f"{cell:>13}" for cell in cells))
    for name, tuned in list(entrants.items())[1:]:
        print(f"{name}: {', '.join(tuned.parameters.splitlines()) or 'no change'}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("peer_python")
    parser.add_argument("--budget", type=float, default=100, help="the peer's CPU seconds")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--equal", action="store_true", help="also Paretune on the whole budget")
    parser.add_argument("--seed", type=int, default=1, help="of the tuners")
    parser.add_argument("--judge-seeds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=8, help="that are kept of each shop")
    parser.add_argument("--most-shops", type=int, default=100)
    options = parser.parse_args()
    models = chosen(options.folder, options.jobs, options.most_shops)
    train, test = list(models)[::2], list(models)[1::2]
    print("Training:", *train, "\nHeld out:", *test, flush=True)
    with TemporaryDirectory() as folder:
        files = [f"{folder}/{name}.pbtxt" for name in train]
        for name, file in zip(train, files, strict=True):
            models[name].export_to_file(file)
        for threads in options.threads:
            entrants, whole, seed = {"default": Tuned("")}, options.budget, options.seed
            for budget in [whole / 2, whole][: 1 + options.equal]:
                entrants[f"Paretune, {budget:g} s"] = by_paretune(files, threads, budget, seed)
            peer = by_peer(options.peer_python, files, threads, whole, seed)
            entrants[f"cpsat-autotune, {whole:g} s"] = peer
            solves = judged(entrants, [models[n] for n in test], threads, options.judge_seeds)
            report(entrants, solves, threads)
    print(f"\n{cpu_of(resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN):.0f} CPU seconds in all")


if __name__ == "__main__":
    main()
