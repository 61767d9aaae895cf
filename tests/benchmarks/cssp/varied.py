"""Learn on simulated solvers in memory, and compare the model with the best single configuration.

python -m tests.benchmarks.cssp.varied varied-100 varied-101 [--share 0.25] [--strategy uniform]
"""

import argparse
import time

import numpy as np

from paretune.daemon.per_instance.pmlp.data import STRATEGIES
from tests.benchmarks.simulated.session import problem_of, scorer_for, solver_named
from tests.learning import learn
from tests.memory import MemoryEvaluator, run_virtually


def learnt_on(solver, share, strategy):
    def target(values, case):
        return solver.run(solver.encode(values), case.instance, case.repeat, solver.cutoff)

    evaluator = MemoryEvaluator(problem_of(solver), target, seconds=share * solver.budget)
    return run_virtually(learn(evaluator, solver.features[solver.train], strategy=strategy))


def test_cost(solver, recommendations):
    """Their mean true cost. On these solvers a code is a value's index."""
    by_choice = {}
    for row, codes in enumerate(recommendations):
        by_choice.setdefault(tuple(codes), []).append(row)
    costs = (solver.test_costs(np.array(codes))[0, rows] for codes, rows in by_choice.items())
    return sum(each.sum() for each in costs) / len(recommendations)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landscapes", nargs="+")
    parser.add_argument("--share", type=float, default=1.0, help="of the budget")
    parser.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0])
    options = parser.parse_args()
    for name in options.landscapes:
        solver, start = solver_named(name), time.process_time()
        learnt = learnt_on(solver, options.share, options.strategy)
        seconds, best = time.process_time() - start, scorer_for(name).known.min()
        cost = test_cost(solver, learnt.recommendations(solver.features[solver.test]))
        print(
            f"{name} over_default={solver.test_cost(solver.default)[0] / cost:.3g}",
            f"over_best_single={best / cost:.3g}",
            f"own_single={best / solver.test_cost(learnt.fitted.single)[0]:.3g}",
            f"policy={learnt.decision.policy} runs={learnt.data.runs.size} cpu_s={seconds:.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
