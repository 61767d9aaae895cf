"""Tunes a `-cutoff` scenario on half the budget that another Paretune gets, and compares fronts.

    python -m tests.benchmarks.bundled.cutoffs SCENARIO OTHER_PARETUNE SECONDS [SEEDS [INSTANCES]]

All fronts, and the default at each cutoff, take turns on the test instances, with the solver told
its limit. A run without a solution counts as a gap of 100. Hypervolumes are of gap and cutoff, both
scaled from 0 to their largest value on any front, up to 1.1; larger is better.
"""

import os
import sys
from pathlib import Path
from statistics import fmean

import moocore
import numpy as np

from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.space import Space
from tests.benchmarks.real.measurer import Measurer
from tests.benchmarks.real.paretune_tuner import tune

_REFERENCE = 1.1, 1.1


def main(name, other, seconds, seeds="1", instances=None):
    scenario = load_scenario(name, Path.cwd(), env=os.environ)
    space, parameter = Space(scenario.space), scenario.compare.cutoff_parameter
    cutoffs = space.parameters[space.index[parameter]].values
    ours = str(Path(sys.executable).with_name("paretune"))
    tuners = {"this": (ours, float(seconds) / 2), "other": (other, float(seconds))}
    fronts = {("default", 0): [space.config({parameter: each}) for each in cutoffs]}
    for seed in range(1, int(seeds) + 1):
        for label, (program, budget) in tuners.items():
            (report,) = tune(name, "guided", seed, [budget], program)
            fronts[label, seed] = [space.config(member["config"]) for member in report["front"]]
            print(f"{label}, seed {seed}: {budget:g} s, {report['spent']['runs']} runs", flush=True)

    gaps = {config: [] for front in fronts.values() for config in front}
    with Measurer(scenario.target.function, 2 * scenario.target.cutoff) as target:
        for seed, instance in enumerate(scenario.test[: instances and int(instances)]):
            for config, found in gaps.items():
                found.append(target.run(space.values(config), instance.name, seed).get("gap", 100))
    costs = {config: (fmean(gaps[config]), space.seconds(config, parameter)) for config in gaps}
    scale = np.maximum(np.max(list(costs.values()), axis=0), 1e-9)
    volumes = {}
    for (label, seed), front in fronts.items():
        points = sorted((costs[config] for config in front), key=lambda cost: cost[::-1])
        volume = moocore.hypervolume(np.array(points) / scale, ref=_REFERENCE)
        volumes.setdefault(label, []).append(volume)
        shown = ", ".join(f"{gap:.2f}% at {cutoff:g} s" for gap, cutoff in points)
        print(f"{label} {seed or ''}: hypervolume {volume:.3f} ({shown})")
    print("mean:", ", ".join(f"{label} {fmean(each):.3f}" for label, each in volumes.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
