"""How long `paretune import` takes on a large table, and a session that starts from it.

python -m tests.benchmarks.overhead.importing [--rows 100000]
"""

import argparse
import csv
import time
from random import Random

from tests.benchmarks.overhead.support import (
    INSTANCES,
    RESULT,
    print_heading,
    print_row,
    tree_cpu,
    workplace,
    write_target,
)

DOMAINS = {
    **{f"r{i}": ("real [0, 1] [0.5]", Random.random) for i in range(8)},
    **{f"n{i}": ("integer [1, 999] [9]", lambda rng: rng.randint(1, 999)) for i in range(6)},
    **{f"c{i}": ("categorical {a, b, c} [a]", lambda rng: rng.choice("abc")) for i in range(6)},
}


def write_files(folder, rows):
    """No two rows have the same configuration."""
    write_target(folder, RESULT)
    (folder / "space.pcs").write_text("".join(f"{n} {d}\n" for n, (d, _) in DOMAINS.items()))
    (folder / "scenario.toml").write_text(
        'space = "space.pcs"\n[target]\ncutoff = 10\ncommand = ["./target.sh", "{params}"]\n'
        f"[instances]\ntrain = {INSTANCES}\n[objectives]\nsize = {{}}\nerror = {{}}\n"
    )
    rng = Random(1)
    with (folder / "runs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["instance", *DOMAINS, "size", "error", "runtime"])
        for _ in range(rows):
            values = [draw(rng) for _, draw in DOMAINS.values()]
            table.writerow([rng.choice(INSTANCES), *values, *(rng.random() for _ in range(3))])
    return str(folder / "scenario.toml"), str(folder / "runs.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    with workplace() as (daemon, folder):
        scenario, table = write_files(folder, parser.parse_args().rows)
        daemon.start()
        steps = {
            "import": lambda: daemon.call("scenario.import", scenario=scenario, table=table),
            "then 20 runs": lambda: daemon.tune(scenario, strategy="guided", budget={"runs": 20}),
        }
        print_heading("Step", "CPU s", "Wall s")
        for name, step in steps.items():
            cpu, wall = tree_cpu(daemon), time.monotonic()
            step()
            print_row(name, f"{tree_cpu(daemon) - cpu:.1f}", f"{time.monotonic() - wall:.1f}")


if __name__ == "__main__":
    main()
