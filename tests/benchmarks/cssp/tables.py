"""How long `learn` takes on imported runs alone, what it gains, and how quickly it recommends.

python -m tests.benchmarks.cssp.tables [--rows 10000 100000]

The runs are random configurations of `varied-1`, on 1,000 instances with 54 features.
"""

import argparse
import csv
import time
from statistics import median

import numpy as np

from tests.benchmarks.cssp.varied import test_cost
from tests.benchmarks.overhead.support import print_heading, print_row, tree_cpu, workplace
from tests.benchmarks.simulated.session import scorer_for, solver_named
from tests.benchmarks.simulated.trial import write_scenario

NAME = "varied-1"


def write_files(folder, solver, rows):
    write_scenario(solver, folder, 1)
    (folder / "scenario.toml").write_text(
        f'space = "space.pcs"\ntarget = {{ cutoff = {solver.cutoff} }}\n'
        'instances = { train = "train.txt", features = "train.csv" }\n'
        'objectives = { runtime = "par10" }\n'
    )
    rng, parameters = np.random.default_rng(1), solver.parameters
    with (folder / "runs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["instance", *(each.name for each in parameters), "status", "runtime"])
        for instance in rng.choice(solver.train, rows).tolist():
            codes = solver.canonical(rng.integers([len(each.values) for each in parameters]))
            seconds = solver.run(codes, instance, 0, solver.cutoff)["runtime"]
            values = [each.values[code] for each, code in zip(parameters, codes, strict=True)]
            status = "success" if seconds < solver.cutoff else "timeout"
            table.writerow([f"i{instance}", *values, status, seconds])
    return str(folder / "scenario.toml"), str(folder / "runs.csv")


def measure(solver, rows):
    with workplace() as (daemon, folder):
        scenario, table = write_files(folder, solver, rows)
        daemon.start().call("scenario.import", scenario=scenario, table=table)
        before = tree_cpu(daemon)
        view = daemon.tune(scenario, kind="learn", strategy=None)
        assert view["state"] == "finished", view["reason"]
        seconds, times, choices = tree_cpu(daemon) - before, [], []
        for row in solver.features[solver.test].tolist():
            values, start = {"new": {f"f{at}": x for at, x in enumerate(row)}}, time.perf_counter()
            advice = daemon.call("model.recommend", session=view["session"], values=values)
            times.append(time.perf_counter() - start)
            choices.append(solver.encode(advice["recommendations"][0]["config"]))
    gain = scorer_for(NAME).known.min() / test_cost(solver, choices)
    return f"{seconds:.0f}", f"{gain:.2f}", f"{1000 * median(times):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    print_heading("Runs", "CPU s", "Over the best single", "Median round trip, ms")
    for rows in parser.parse_args().rows:
        print_row(f"{rows:,}", *measure(solver_named(NAME), rows))


if __name__ == "__main__":
    main()
