"""How long a warm daemon takes to recommend, beside SCIP on the same model.

python -m tests.benchmarks.cssp.latency [--scip-seconds 8]

The models are random, with 3,000 support vectors and 54 features. Times are whole round trips.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import anyio
import numpy as np
from msgspec.structs import replace

from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.model import LearnedModel
from paretune.daemon.per_instance.scaling import fit_scaling
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.store.database import open_database
from paretune.daemon.store.sessions import SessionSpec, SessionStore
from paretune.daemon.target.spec import Target
from paretune.protocol import Budget, Client, Session, State
from paretune.protocol.learning import Learning
from tests.daemon.per_instance.maps import listed, random_map, random_space, space_of
from tests.daemons import Daemon

SUPPORTS, FEATURES, QUERIES = 3000, 54, 20
NAMES = tuple(f"f{k}" for k in range(FEATURES))


def spaces(rng):
    tables = {f"p{at}": listed(size) for at, size in enumerate([5] * 5 + [2] * 5)}
    return {
        "100,000 configurations": space_of(tables),
        "70 parameters": random_space(rng, 70, most_values=8, conditions=0.2, clauses=5),
    }


def model_on(space, rng):
    grid, target = Grid.of(space), Target(folder="/", command=("true", "{params}"), cutoff=1)
    fitted = replace(
        random_map(rng, grid, SUPPORTS),
        projection=rng.normal(size=(FEATURES, 2)) / 15,
        level_weights=np.zeros(FEATURES),
    )
    parts = {"train": (), "objectives": (Objective("runtime"),), "budget": Budget(runs=1)}
    return LearnedModel(
        scenario=Scenario(name="random", source="", space=space.spec, target=target, **parts),
        values=[list(each) for each in grid.values],
        excluded=[],
        feature_names=NAMES,
        scaling=fit_scaling(rng.normal(size=(1000, FEATURES))),
        svr=fitted,
        unit=1.0,
        sign=1,
        policy="model",
        fallback="default",
        single=grid.unset.tolist(),
    )


async def store(home, models):
    """As finished sessions, numbered from 1."""
    async with open_database(home.database) as database:
        sessions = SessionStore(database)
        for model in models:
            plan = SessionSpec(scenario=model.scenario, python=sys.executable, env={})
            number = await sessions.create(plan, None)
            sessions.save_part(number, "model", model.encode())
            names = {"name": "random", "strategy": "steered", "scenario": "", "kind": "learn"}
            view = Session(
                session=number,
                state=State.FINISHED,
                created=0,
                budget=Budget(runs=1),
                seed=1,
                objectives=[],
                learning=Learning(weights={}, fitted=1.0),
                **names,
            )
            sessions.save_view(view)
        await database.flush()


def timed(client, session, features, **options):
    values, start = {"new": dict(zip(NAMES, features, strict=True))}, time.perf_counter()
    [answer] = client.recommend(session, values=values, **options)
    return time.perf_counter() - start, answer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scip-seconds", type=float, default=8, help="0 leaves SCIP out")
    limit, rng = parser.parse_args().scip_seconds, np.random.default_rng(0)
    named, queries = spaces(rng), rng.normal(size=(QUERIES + 1, FEATURES)).tolist()
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder))
        anyio.run(store, daemon.home, [model_on(space, rng) for space in named.values()])
        try:
            with Client.connect(daemon.start().home, "never") as client:
                for session, name in enumerate(named, 1):
                    (cold, answer), *warm = (timed(client, session, each) for each in queries)
                    times = [seconds for seconds, _ in warm]
                    print(
                        f"{name}: median {1000 * median(times):.1f} ms, slowest",
                        f"{1000 * max(times):.1f} ms, first {1000 * cold:.0f} ms,",
                        f"{answer.method}, proved: {all(a.optimal for _, a in warm)}",
                    )
                    if limit:
                        taken, scip = timed(
                            client, session, queries[0], solver="scip", time_limit=limit
                        )
                        print(
                            f"  SCIP: {taken:.2f} s, {taken / median(times):.0f} times as long,",
                            f"proved: {scip.optimal},",
                            f"better: {scip.predicted < answer.predicted - 1e-6}",
                        )
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
