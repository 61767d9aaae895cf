"""Learn on simulated solvers in memory, and compare the model with the best single configuration.

python -m tests.benchmarks.cssp.varied varied-100 varied-101 [--share 0.25] [--strategy uniform]
"""

import argparse
import time

import numpy as np

from paretune.daemon.per_instance.cssp.local_search import solve_quickly
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.performance_map import Predictor
from paretune.daemon.per_instance.pmlp.learner import STRATEGIES, TRAINING_SHARE, Learner
from paretune.daemon.per_instance.scaling import fit_scaling
from tests.benchmarks.simulated.session import problem_of, scorer_for, solver_named
from tests.memory import MemoryEvaluator, run_virtually


def learner_for(solver, share, strategy="steered", seed=1):
    problem, scaling = problem_of(solver), fit_scaling(solver.features[solver.train])

    def target(values, case):
        return solver.run(solver.encode(values), case.instance, case.repeat, solver.cutoff)

    evaluator = MemoryEvaluator(problem, target, seconds=share * solver.budget)
    inputs = scaling(solver.features[solver.train])
    grid = Grid.of(problem.space)
    return Learner(evaluator, grid, inputs, {"runtime": 1}, seed, strategy), scaling


async def learn(learner):
    await learner.train(TRAINING_SHARE)
    cross_validation = await learner.cross_validate()
    policy_cases = await learner.run_held_out(cross_validation)
    await learner.train(1.0)
    data = await learner.training_data()
    return (
        data,
        await learner.fit(data, cross_validation),
        learner.choose_policy(data, policy_cases),
        cross_validation,
    )


def test_cost(solver, grid, performance, inputs):
    """The mean true cost of the map's choices. On these solvers a code is a value's index."""
    predictor, by_choice = Predictor(performance, grid), {}
    for row, each in enumerate(inputs):
        by_choice.setdefault(tuple(solve_quickly(predictor.problem(each)).codes), []).append(row)
    costs = (solver.test_costs(np.array(codes))[0, rows] for codes, rows in by_choice.items())
    return sum(each.sum() for each in costs) / len(inputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landscapes", nargs="+")
    parser.add_argument("--share", type=float, default=1.0, help="of the budget")
    parser.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0])
    options = parser.parse_args()
    for name in options.landscapes:
        solver, start = solver_named(name), time.process_time()
        learner, scaling = learner_for(solver, options.share, options.strategy)
        data, fitted, decision, _ = run_virtually(learn(learner))
        seconds, best = time.process_time() - start, scorer_for(name).known.min()
        inputs = scaling(solver.features[solver.test])
        cost = test_cost(solver, data.grid, fitted.performance, inputs)
        print(
            f"{name} over_default={solver.test_cost(solver.default)[0] / cost:.3g}",
            f"over_best_single={best / cost:.3g}",
            f"own_single={best / solver.test_cost(fitted.single)[0]:.3g}",
            f"policy={decision.policy} runs={data.runs.size} cpu_s={seconds:.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
