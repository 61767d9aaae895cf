"""Counts the random configurations of each bundled space that its solver rejects.

    python -m tests.benchmarks.bundled.rejections [CONFIGURATIONS [NAME...]]

Rejected means a crash, a failed check, or another answer than the default's. Running out of time
is no rejection. Each solver is also run alone, on its default and on written parameter files. It
exits with 1 unless every share is under 1%, and the solver alone always does the same work.
"""

import os
import sys
from collections import Counter
from math import isclose
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from tests.scenarios.measurer import Measurer
from tests.scenarios.solvers.rig import Rig
from tests.scenarios.targets import NAMES, is_installed

FILES = 20  # random configurations that are written to a parameter file
# Small, yet not solved by presolve alone.
MODELS = ["regions-20-60-2", "corridors-4-50-1"]
# A bundled scenario for each pair of a space and a target, with instances for it.
SCENARIOS = {
    "regions-cutoff": MODELS,
    "regions-cutoff-cplex": MODELS,
    "regions": MODELS[:1],
    "queens": ["queens-20-8-1"],
}
# These run to a time limit on their own instances, so their spaces go to the plain solver.
FOR_LEARNING = {"hydro": "scip", "hydro-cplex": "cplex", "mixed": "scip"}


def verdicts(space, function, instances, count):
    """How many random configurations were `accepted`, `rejected` or `out of time`."""
    random, counts = Random(1), Counter()
    with Measurer(function, cutoff=2) as target:
        answers = [target.run({}, each, 1).get("answer") for each in instances]
        for seed in range(count):
            config, turn = space.values(space.sample(random)), seed % len(instances)
            verdict = _verdict(target.run(config, instances[turn], seed), answers[turn])
            if verdict == "rejected":
                print(f"Rejected on {instances[turn]}, seed {seed}: {config}", file=sys.stderr)
            counts[verdict] += 1
    return counts


def _verdict(result, known):
    if result["status"] != "success":
        return "out of time" if result["status"] == "timeout" else "rejected"
    answer = result.get("answer")
    if answer is None or known is None or answer == known:
        return "accepted"
    numbers = not isinstance(answer, str) and not isinstance(known, str)
    return "accepted" if numbers and isclose(answer, known, rel_tol=2e-4) else "rejected"


def _load(name):
    return load_scenario(name, Path(__file__).parent, env=os.environ)


def of_scenario(name, count):
    scenario = _load(name)
    if name in FOR_LEARNING:
        return of_solver(FOR_LEARNING[name], count, Space(scenario.space))
    return verdicts(Space(scenario.space), scenario.target.function, SCENARIOS[name], count)


def of_solver(name, count, space=None):
    with TemporaryDirectory() as folder, Rig(name, Path(folder)) as rig:
        return verdicts(space or rig.space, rig.description.function, rig.instances, count)


def fidelity(name):
    """Whether our default works as its own, and how many written files work as their runs."""
    with TemporaryDirectory() as folder, Rig(name, Path(folder)) as rig:
        cases = [(seed, seed % len(rig.instances)) for seed in range(FILES)]
        own = all(isclose(rig.work(rig.default, *c), rig.own_default_work(*c)) for c in cases[:4])
        random, same = Random(2), 0
        for case in cases:
            config = rig.space.values(rig.space.sample(random))
            alone = rig.work_alone(rig.solver.option_file(config), *case)
            same += isclose(rig.work(config, *case), alone)
        return len(rig.space.parameters), own, same


def main(count="200", *only):
    faults = 0
    for measure, names in (of_scenario, [*SCENARIOS, *FOR_LEARNING]), (of_solver, NAMES):
        for name in names:
            if (only and name not in only) or not is_installed(name.rpartition("-")[2]):
                continue
            counts = measure(name, int(count))
            faults += counts["rejected"] >= 0.01 * int(count)
            line = f"{counts['rejected']} of {count} rejected, {counts['out of time']} out of time"
            if measure is of_solver:
                parameters, own, same = fidelity(name)
                faults += not own or same < FILES
                line += f"; {parameters} parameters; own default: {own}; same work: {same}/{FILES}"
            print(f"{name:22} {line}", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
