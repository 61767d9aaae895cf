"""Whether `explain` finds the parameters that matter, on simulated solvers where they are known.

python -m tests.benchmarks.explain [--strategy guided] [--share 0.125] LANDSCAPE...
"""

import argparse

import numpy as np

from paretune.daemon.analysis.importance.jobs import analyse_parameters
from paretune.daemon.analysis.importance.table import tabulate
from paretune.daemon.search import driver
from tests.benchmarks.simulated.landscape import Landscape
from tests.benchmarks.simulated.session import problem_of
from tests.memory import MemoryEvaluator, run_virtually


def searched(solver, strategy, share, seed=1):
    """The evaluator and the front after a session."""

    def target(values, case):
        return solver.run(solver.encode(values), case.instance, case.repeat, solver.cutoff)

    async def session():
        evaluator = MemoryEvaluator(problem_of(solver), target, seconds=share * solver.budget)
        searcher = driver.STRATEGIES[strategy](evaluator, seed, None)
        return evaluator, (await driver.Tuner(evaluator, searcher, 1).tune()).front

    return run_virtually(session())


def true_shares(solver):
    """By objective and parameter: the variance of the log cost as it alone leaves the default."""
    sizes = []
    for index, parameter in enumerate(solver.parameters):
        configs = np.tile(solver.default, (len(parameter.values), 1))
        configs[:, index] = range(len(parameter.values))
        logs = [np.log(solver.test_costs(config) + 0.1).mean(axis=1) for config in configs]
        sizes.append(np.var(logs, axis=0))
    return (sizes / np.sum(sizes, axis=0)).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landscapes", nargs="+")
    parser.add_argument("--strategy", default="guided")
    parser.add_argument("--share", type=float, default=0.125)
    options = parser.parse_args()
    for solver in map(Landscape, options.landscapes):
        evaluator, _ = searched(solver, options.strategy, options.share)
        table = tabulate(evaluator.history, evaluator.problem)
        found = analyse_parameters(evaluator.problem, table, None).importance
        for ranking, truth in zip(found, true_shares(solver), strict=True):
            shares = dict(zip((p.name for p in solver.parameters), truth, strict=True))
            best = sorted(shares, key=shares.get, reverse=True)
            named = list(ranking.shares)[:5]
            covered = sum(map(shares.get, named)) / sum(map(shares.get, best[:5]))
            print(
                f"{solver.name} {ranking.objective}: {len(table.config)} runs,"
                f" first among its five: {best[0] in named},"
                f" of the top three {len(set(best[:3]) & set(named))},"
                f" covers {covered:.0%} of the best five's variance, R² {ranking.explained:.2f}"
            )


if __name__ == "__main__":
    main()
