"""Score a strategy on simulated solvers: 0 is the default configuration, 1 the best known.

python -m tests.benchmarks.simulated.run --families sat mip --numbers 1 2 3 --share 0.125
python -m tests.benchmarks.simulated.run --vary "" thompson_scale=0 cap_factor=1e9,max_changes=3
"""

import argparse
from ast import literal_eval
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from paretune.daemon.search.driver import STRATEGIES
from paretune.daemon.search.guided import Guided
from tests.benchmarks.simulated import awkward
from tests.benchmarks.simulated.session import tune


def variant(text):
    """A strategy's name, or changes to the settings of `guided`, as `cap_factor=4`."""
    if text in STRATEGIES:
        return STRATEGIES[text]
    pairs = (pair.split("=") for pair in text.split(",") if pair)
    settings = Guided.settings._replace(**{name: literal_eval(value) for name, value in pairs})
    return type("Variant", (Guided,), {"settings": settings})


def measure(strategy, arguments):
    """Results by family, session and field."""
    options = {name: getattr(arguments, name) for name in ("share", "slots", "pace")}
    sessions = list(product(arguments.numbers, arguments.seeds))
    return np.array(
        [
            [tune(f"{family}-{n}", strategy, seed=seed, **options)[0] for n, seed in sessions]
            for family in arguments.families
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--families", nargs="+", default=["sat", "mip", "tri", "solo", *awkward.FAMILIES]
    )
    parser.add_argument("--numbers", nargs="+", type=int, default=[100, 101, 102])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--share", type=float, default=0.125, help="of the family's budget")
    parser.add_argument("--slots", type=int, default=1)
    parser.add_argument("--pace", type=float, default=1.0, help="scales all simulated times")
    parser.add_argument("--vary", nargs="+", default=[""], help=variant.__doc__)
    parser.add_argument("--each", action="store_true", help="show every session")
    arguments, first = parser.parse_args(), None
    for text in arguments.vary:
        with threadpool_limits(1):
            results = measure(variant(text), arguments)
        scores = results[..., 0]
        first = scores if first is None else first
        error = (scores - first).std() / np.sqrt(max(scores.size - 1, 1))
        print(
            f"{text or 'guided':24}",
            *(f"{f} {s.mean():.2f}" for f, s in zip(arguments.families, scores, strict=True)),
            f"| mean {scores.mean():.3f} ({(scores - first).mean():+.3f} ±{error:.3f})",
            f"least {scores.min():.2f} | {results[..., 1].mean():.0f} runs",
            f"at {results[..., 4].mean():.1f} ms",
            flush=True,
        )
        for family, rows in zip(arguments.families, results, strict=True):
            if arguments.each:
                cells = (
                    f"{s:.2f} ({r:.0f} runs, {m:.0f}x{c:.0f}, {t:.1f} ms)" for s, r, m, c, t in rows
                )
                print(f"  {family:8}", *cells)


if __name__ == "__main__":
    main()
