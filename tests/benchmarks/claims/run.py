"""How often sessions claim a gain that is not there, miss one that is, or pick a worse setting.

python -m tests.benchmarks.claims.run noise gain misleading [--first 0] [--sessions N]
"""

import argparse
import inspect
import json
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.claims import targets
from tests.benchmarks.overhead.support import print_heading, print_row, workplace

SESSIONS = {"noise": 400, "gain": 100, "misleading": 200}
TRAIN = [f"i{k}" for k in range(1, 41)]


def world_of(kind, number):
    rng = random.Random(f"{kind}/{number}")
    world = {"kind": kind, "salt": number, "noise": 0.3, "objectives": 1, "test": number % 2 * 20}
    if kind == "gain":
        return world | {"spread": rng.choice([0, 0.5]), "budget": {"runs": 300}}
    if kind == "misleading":
        world |= {"spread": 1.2, "test": 2 * world["test"]}
        return world | {"budget": {"target_time": rng.choice([200, 400, 800])}}
    return world | {
        "objectives": 1 + number % 5,
        "spread": rng.choice([0, 1]),
        "noise": rng.choice([0.05, 0.3, 0.8]),
        "budget": {"runs": 150},
        "trouble": rng.choice([None, None, "drift", "outage", "input"]),
        "onset": rng.randrange(20, 170),
        "length": rng.choice([3, 8]),
        "symptom": rng.choice(["timeout", "crashed"]),
    }


def session_in(daemon, root, world):
    folder = root / f"{world['kind']}{world['salt']}"
    folder.mkdir()
    (folder / "world.json").write_text(json.dumps(world))
    (folder / "target.py").write_text(inspect.getsource(targets))
    lines = [
        f'target = {{ function = "target.py:run", cutoff = {targets.CUTOFF}, simulated = true }}',
        f"instances.train = {json.dumps(TRAIN)}",
        f'instances.test = "t{{1..{world["test"]}}}"' * bool(world["test"]),
        'objectives.runtime = "par10"',
        *(f'objectives.{name} = "mean"' for name in targets.METRICS[1 : world["objectives"]]),
        *(f"parameters.{name} = {json.dumps(v)}" for name, v in targets.PARAMETERS.items()),
    ]
    (folder / "scenario.toml").write_text("\n".join(lines))
    view = daemon.tune(
        folder / "scenario.toml",
        budget=world["budget"],
        seed=world["salt"],
        cores=1,
        strategy="guided",
    )
    while view["state"] == "paused":  # as a user would, once the outage is over
        daemon.call("session.resume", session=view["session"])
        view = daemon.call("session.wait", session=view["session"])
    assert view["state"] == "finished", view["reason"]
    return view


def counts(world, view):
    """Whether the session is one of those that its kind counts."""
    differences = [d for point in view["front"] for d in point["versus_default"].values()]
    chosen = view["recommended"]
    if world["kind"] == "noise":
        return any(difference["verdict"] == "better" for difference in differences)
    if world["kind"] == "gain":
        return chosen["beats_default"] and chosen["config"]["a"] == "2"
    instances = [f"u{k}" for k in range(1000)] if world["test"] else TRAIN
    cost = partial(targets.true_cost, world, instances=instances)
    return cost(chosen["config"]) > 1.05 * cost(view["default"]["config"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=SESSIONS)
    parser.add_argument("--first", type=int, default=0, help="the first world's number")
    parser.add_argument("--sessions", type=int)
    options = parser.parse_args()
    print_heading("Worlds", "Test set", "Sessions", "Counted")
    for kind in options.kinds:
        numbers = range(options.first, options.first + (options.sessions or SESSIONS[kind]))
        worlds, found = [world_of(kind, number) for number in numbers], defaultdict(list)
        with workplace() as (daemon, folder), ThreadPoolExecutor(3) as threads:
            views = threads.map(partial(session_in, daemon.start(), folder), worlds)
            for world, view in zip(worlds, views, strict=True):
                found["yes" if world["test"] else "no"].append(counts(world, view))
        for test, counted in found.items():
            print_row(kind, test, str(len(counted)), str(sum(counted)))


if __name__ == "__main__":
    main()
