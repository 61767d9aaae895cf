"""The paper's Tables 3 and 4 on simulated solvers, in memory.

python -m tests.benchmarks.simulated.compare --keep results/
python -m tests.benchmarks.simulated.compare --families sat cut --repeats 3 --share 0.125

The family `cut` is `mip` with its time limit as the second objective, in place of the time taken.
"""

import argparse
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import click
import msgspec
from threadpoolctl import threadpool_limits

from paretune.daemon.experiment.assessment import verdict_for
from paretune.daemon.experiment.design import Design
from paretune.daemon.experiment.experiment import Experiment
from paretune.daemon.scenario.spec import CompareOptions
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.comparison import APPROACHES, Comparison
from paretune.protocol.sessions import Budget, Session, State
from paretune.tui.views.comparison import overview
from tests.benchmarks.simulated.session import problem_of, solver_named
from tests.memory import MemoryEvaluator, run_virtually


def compare(family, number, arguments):
    solver = solver_named(f"{'mip' if family == 'cut' else family}-{number}")
    problem = replace(problem_of(solver), test_count=len(solver.test))
    if family == "cut":
        problem = replace(problem, objectives=(Objective("gap"), Objective("limit")))
    varies = family in ("mip", "cut")
    options = CompareOptions(
        cutoff_parameter="limit" if varies else None,
        quality="gap" if varies else None,
        strategies=tuple(arguments.strategies),
        repeats=arguments.repeats,
        validation_size=arguments.validation_size,
        test_size=arguments.test_size,
    )
    design = Design(problem, options, Budget(arguments.share * solver.budget), arguments.seed)

    def target(values, case):
        metrics = solver.run(solver.encode(values), case.instance, case.repeat, solver.cutoff)
        return metrics | {"limit": float(values["limit"])} if varies else metrics

    async def run():
        experiment = Experiment(MemoryEvaluator(problem, target), design)
        return experiment, await experiment.run()

    experiment, assessment = run_virtually(run())
    return Session(
        session=0,
        kind="compare",
        name=f"{family}-{number}",
        scenario=solver.name,
        state=State.FINISHED,
        strategy=", ".join(design.strategies),
        created=time.time(),
        budget=design.budget,
        seed=design.seed,
        objectives=[],
        verdict=verdict_for(assessment, options.repeats),
        comparison=Comparison(
            strategies=list(design.strategies),
            repeats=options.repeats,
            basic_runs=experiment.state.basic_runs,
            training=experiment.searches.charged,
            assessment=assessment,
        ),
    )


def kept_or_new(family, number, arguments):
    path = arguments.keep and arguments.keep / f"{family}-{number}.json"
    if path and path.exists():
        return msgspec.json.decode(path.read_bytes(), type=Session)
    start = time.process_time()
    with threadpool_limits(1):
        session = compare(family, number, arguments)
    found, seconds = session.comparison, time.process_time() - start
    print(
        f"{session.name}: {seconds:.0f} s of CPU, n = {found.basic_runs};",
        f"{found.training.runs} training, {found.assessment.validation.runs} validation",
        f"and {found.assessment.test.runs} test runs",
        file=sys.stderr,
    )
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(session))
    return session


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", default=["cut", "mip", "sat", "tri"])
    parser.add_argument("--numbers", nargs="+", type=int, default=[1])
    parser.add_argument("--strategies", nargs="+", choices=APPROACHES, default=[])
    parser.add_argument("--repeats", type=int, default=25)
    parser.add_argument("--share", type=float, default=1.0, help="of the family's budget")
    parser.add_argument("--validation-size", type=int, default=100)
    parser.add_argument("--test-size", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a folder for results; landscapes that it holds are not run again"
    )
    arguments = parser.parse_args()
    pairs = product(arguments.families, arguments.numbers)
    sessions = [kept_or_new(*pair, arguments) for pair in pairs]
    for number, session in enumerate(sessions, 1):
        session.session = number
    click.echo("\n".join(overview(sessions, 120)))


if __name__ == "__main__":
    main()
