"""Shows whether gap and cutoff conflict in a bundled scenario, and whether tuning can pay.

    python -m tests.benchmarks.bundled.tradeoffs SCENARIO [INSTANCES [CONFIGURATIONS]]

The default runs at each cutoff, and random configurations at the second. A run without a solution
counts as a gap of 100.
"""

import os
import sys
from pathlib import Path
from random import Random
from statistics import fmean, median

from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from tests.scenarios.measurer import Measurer


def main(name, instances="12", configurations="12"):
    scenario = load_scenario(name, Path.cwd(), env=os.environ)
    space, random = Space(scenario.space), Random(1)
    cutoffs = space.parameters[space.index["cutoff"]].values
    names = [each.name for each in scenario.train[: int(instances)]]

    with Measurer(scenario.target.function, 2 * scenario.target.cutoff) as target:

        def measure(config, cutoff):
            values = space.values(config) | {"cutoff": cutoff}
            runs = [target.run(values, instance, seed) for seed, instance in enumerate(names)]
            if broken := [run for run in runs if run["status"] not in ("success", "timeout")]:
                sys.exit(f"{broken[0]['status']}: {values}")
            return fmean(run.get("gap", 100) for run in runs), runs

        for cutoff in cutoffs:
            gap, runs = measure(space.default, cutoff)
            unsolved = sum("gap" not in run for run in runs)
            times = [run["runtime"] for run in runs]
            print(
                f"{name}, default at {cutoff} s: gap {gap:.1f}, {unsolved} unsolved, "
                f"runtime {fmean(times):.3f} s (at most {max(times):.3f})",
                flush=True,
            )
        gaps = [measure(space.sample(random), cutoffs[1])[0] for _ in range(int(configurations))]
    if gaps:
        spread = f"best {min(gaps):.1f}, median {median(gaps):.1f}, worst {max(gaps):.1f}"
        print(f"{name}, {len(gaps)} random at {cutoffs[1]} s: gap {spread}")


if __name__ == "__main__":
    main(*sys.argv[1:])
