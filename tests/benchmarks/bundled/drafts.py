"""Tunes SAT solvers from nothing but the program and a folder of formulas.

    python -m tests.benchmarks.bundled.drafts [PROGRAM...]

Each gets `init` and a session of 200 runs, and then runs 100 uniformly random configurations of
the drafted space. It exits with 1 if 5% of a session's runs fail. It takes about three minutes.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from random import Random

import anyio

from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from tests.benchmarks.sessions import fresh_daemon
from tests.scenarios.targets import random_formula

PROGRAMS = ("cadical", "minisat", "cryptominisat5")
RUNS, RANDOM_RUNS, CUTOFF = 200, 100, 2


async def random_runs(scenario):
    space, random, statuses = Space(scenario.space), Random(1), Counter()
    runner = scenario.target_runner(space)
    async with LocalExecutor(runner.context(sys.executable, os.environ)) as executor:
        for seed in range(1, RANDOM_RUNS + 1):
            run = space.sample(random), random.choice(scenario.train), seed, CUTOFF
            statuses[(await runner.perform(executor.execute, *run)).status.value] += 1
    return dict(statuses)


def measure(program, daemon, folder):
    def paretune(words):
        command = [sys.executable, "-m", "paretune.tui.cli", *words.split()]
        options = {"cwd": folder, "env": daemon.env, "stderr": subprocess.DEVNULL}
        return json.loads(subprocess.check_output(command, **options))

    file, start = f"{program}.toml", time.monotonic()
    paretune(f"init --json --instances cnf --cutoff {CUTOFF} -o {file} -- {program}")
    drafting = time.monotonic() - start
    session = paretune(f"run {file} --json --runs {RUNS} --cores 1")
    scenario, spent = load_scenario(file, folder, env=os.environ), session["spent"]
    default, best = (p["test_costs"]["runtime"] for p in (session["default"], session["front"][0]))
    print(
        f"{program}: {len(scenario.space.parameters)} parameters, drafted in {drafting:.0f} s; "
        f"{spent['failed']} of {spent['runs']} runs failed; test PAR10 {default:.3f} s by default, "
        f"{best:.3f} s tuned; random configurations: {anyio.run(random_runs, scenario)}",
        flush=True,
    )
    return spent["failed"] / spent["runs"]


def main(*programs):
    with fresh_daemon() as (daemon, folder):
        (folder / "cnf").mkdir()
        for seed in range(60):
            random_formula(folder / "cnf", 160, 720, seed, f"{seed}.cnf")
        return int(max(measure(each, daemon, folder) for each in programs or PROGRAMS) >= 0.05)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
