"""What early stopping buys: HiGHS is tuned on each model with it and without, on equal budgets.

python -m tests.benchmarks.real.early_stopping MODEL... [--budget 20] [--cutoff 1] [--seeds 1]
"""

import argparse
import json
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.overhead.support import print_heading, print_row
from tests.benchmarks.real.paretune_tuner import tune


def tuned(model, stops, seed, options):
    """The runs that the budget bought, and the best validated cost over the default's."""
    with TemporaryDirectory() as folder:
        scenario = Path(folder, "scenario.toml")
        scenario.write_text(
            f'target = {{ solver = "highs", cutoff = {options.cutoff} }}\n'
            f"instances.train = {json.dumps([str(model.resolve())])}\n"
            "objectives.time_then_gap = {}\n"
            f"search.early_stopping = {json.dumps(stops)}\n"
        )
        (session,) = tune(scenario, "guided", seed, [options.budget])
    best, default = (p["costs"]["time_then_gap"] for p in (session["front"][0], session["default"]))
    return str(session["spent"]["runs"]), f"{best / default:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--budget", type=float, default=20)
    parser.add_argument("--cutoff", type=float, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    options = parser.parse_args()
    print_heading("Model", "Seed", "Runs with", "Cost with", "Runs without", "Cost without")
    for model, seed in product(options.models, options.seeds):
        on, off = (tuned(model, stops, seed, options) for stops in (True, False))
        print_row(model.stem, str(seed), *on, *off)


if __name__ == "__main__":
    main()
