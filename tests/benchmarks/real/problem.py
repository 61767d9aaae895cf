"""A bundled scenario as the peers and the judge see it, read without Paretune's help."""

import tomllib
from collections import defaultdict
from importlib.resources import files

import moocore
import numpy as np

from tests.benchmarks.real.measurer import Measurer

# Added before taking logs, so that costs near zero do not dominate.
OFFSETS = {"gap": 0.1, "memory": 0.0, "runtime": 0.0}
# What an unsolved run costs, beside ten times the cutoff: as much as the worst solved ones.
PENALTIES = {"gap": 100.0, "memory": 100.0}


class Problem:
    def __init__(self, name):
        folder = files("paretune.scenarios") / name
        scenario = tomllib.loads((folder / "scenario.toml").read_text())
        spaces = np.atleast_1d(scenario["space"]).tolist()
        self.pcs = [line for space in spaces for line in (folder / space).read_text().splitlines()]
        self.function, self.cutoff = scenario["target"]["function"], scenario["target"]["cutoff"]
        self.train = (folder / scenario["instances"]["train"]).read_text().split()
        self.test = (folder / scenario["instances"]["test"]).read_text().split()
        self.objectives = list(scenario["objectives"])

    def measurer(self):
        return Measurer(self.function, self.cutoff)

    def space(self, seed):
        from ConfigSpace.read_and_write import pcs_new

        space = pcs_new.read(self.pcs)
        space.seed(seed)
        return space

    def costs(self, result):
        """One run's costs. Their mean over runs is the scenario's statistic."""
        if result["status"] != "success":
            result = PENALTIES | {"runtime": 10 * self.cutoff}
        return [result[objective] for objective in self.objectives]

    def logs(self, costs):
        return np.log(np.add(costs, [OFFSETS[objective] for objective in self.objectives]))


class Ledger:
    """Runs the target for a peer, and keeps what it has spent and seen."""

    def __init__(self, problem, measurer):
        self.problem, self.measurer = problem, measurer
        self.spent = 0.0
        self.costs = defaultdict(list)

    def run(self, config, instance, seed):
        result = self.measurer.run(config, instance, seed)
        self.spent += result["runtime"]
        costs = self.problem.costs(result)
        self.costs[frozenset(config.items())].append(costs)
        return costs, result["status"] == "success"

    def report(self, configs, *, filtered):
        """In the form of `paretune run --json`; if `filtered`, without dominated configurations."""
        histories = [self.costs[frozenset(config.items())] for config in configs]
        means = np.array([np.mean(history, axis=0) for history in histories])
        kept = moocore.is_nondominated(means) if filtered else [True] * len(configs)
        names = self.problem.objectives
        front = [
            {"config": config, "costs": dict(zip(names, mean, strict=True)), "runs": len(history)}
            for config, mean, history, keep in zip(configs, means, histories, kept, strict=True)
            if keep
        ]
        runs = sum(map(len, self.costs.values()))
        return {"spent": {"target_time": self.spent, "runs": runs}, "front": front}


def plain(configuration):
    """A ConfigSpace configuration's active values, as Python's own types."""
    return {name: np.asarray(value).item() for name, value in configuration.items()}
