"""Counts the random configurations of each bundled space that its solver rejects.

    python -m tests.benchmarks.bundled.rejections [CONFIGURATIONS [NAME...]]

Rejected means a crash, a failed check, or another answer than the default's. Running out of time
is no rejection. It exits with 1 unless every share is under 1%.
"""

import os
import sys
from collections import Counter
from importlib.util import find_spec
from math import isclose
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from paretune.scenarios.paper import models
from tests.benchmarks.real.measurer import Measurer
from tests.scenarios.targets import SOLVERS, random_formula, space_of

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
    with Measurer(function, cutoff=10) as target:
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
    with TemporaryDirectory() as folder:
        if name == "clasp":
            files = [random_formula(Path(folder), 100, 420)]
        else:
            files = [f"{folder}/{model}.lp" for model in MODELS]
            for file, model in zip(files, MODELS, strict=True):
                Path(file).write_text("".join(models.named(model)[0]))
        space = space or space_of(name, stopping="stopping" in SOLVERS[name])
        return verdicts(space, SOLVERS[name]["function"], files, count)


def main(count="300", *only):
    worst = 0
    for measure, names in (of_scenario, [*SCENARIOS, *FOR_LEARNING]), (of_solver, SOLVERS):
        for name in names:
            if (only and name not in only) or ("cplex" in name and not find_spec("cplex")):
                continue
            counts = measure(name, int(count))
            worst = max(worst, counts["rejected"] / int(count))
            print(
                f"{name:22} {counts['rejected']} of {count} rejected, "
                f"{counts['out of time']} out of time",
                flush=True,
            )
    return int(worst >= 0.01)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
