"""`learn` against `run` on a real solver, and the room that a per-instance oracle has.

python -m tests.benchmarks.cssp.real medley RESULTS [--budget 50] [--seeds 1 2 3] [--oracle]
python -m tests.benchmarks.cssp.real hydro RESULTS --tuners steered paper guided

Each session has a home of its own. What it recommends then runs on the test instances, with a seed
that no session used. A time includes features and choice. RESULTS keeps what has been measured.
"""

import argparse
import json
import os
import sys
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import anyio
import msgspec

from paretune.daemon.evaluation.bound_scenario import BoundScenario, stored_form
from paretune.daemon.per_instance.pmlp.data import STRATEGIES
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.search.problem import HELD_OUT, Case
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.store.runs import Purpose
from paretune.daemon.store.sessions import SessionSpec
from paretune.protocol import Client
from paretune.protocol.methods import WaitSession
from tests.benchmarks.overhead.support import print_heading, print_row, tree_cpu, workplace

CHOOSING, JUDGING = 2 * HELD_OUT, 3 * HELD_OUT  # repeats


def kept(path, measure):
    if not path.exists():
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def advice_of(name, instances, tuner, seed, budget):
    """For each test instance, a configuration and the seconds that choosing it took."""
    with workplace() as (daemon, _):
        options = {"seed": seed, "test": False, "budget": budget and {"target_time": budget}}
        kind = "learn" if tuner in STRATEGIES else "tune"
        session = daemon.start(cores=1).create(name, kind=kind, strategy=tuner, **options)
        with Client.connect(daemon.home, "never") as client:
            view = msgspec.to_builtins(client.call(WaitSession(session)))
        assert view["state"] == "finished", view["reason"]
        found = {"session": view, "cpu": tree_cpu(daemon)}
        if kind == "tune":
            return found | {"choices": [(view["recommended"]["config"], 0)] * len(instances)}
        for key, fall_back in ("own", False), ("choices", True):
            asked = {"session": session, "instances": instances, "fall_back": fall_back}
            answers = daemon.call("model.recommend", **asked)["recommendations"]
            found[key] = [
                (a["config"], a["feature_seconds"] + a["search_seconds"]) for a in answers
            ]
        return found


class Judge:
    def __init__(self, bound, executor):
        self.bound, self.executor, self.history = bound, executor, RunHistory(bound.problem)
        self.positions = range(bound.problem.train_count, len(bound.instances))

    async def outcome(self, config, case, limit):
        if not self.history.has_run(config, case):
            result = await self.bound.perform(self.executor.execute, config, case, limit)
            run, _ = stored_form(result, case, limit, 0, Purpose.SESSION)
            self.history.add(config, case, self.bound.outcome(config, case, run))
        return self.history.of(config)[case]

    async def costs(self, policies):
        """By policy and instance. The policies take turns, so that drift hits them all."""
        problem, found = self.bound.problem, {name: [] for name in policies}
        for row, position in enumerate(self.positions):
            for name, choices in policies.items():
                (values, overhead), case = choices[row], Case(position, JUDGING)
                await self.outcome(config := problem.space.config(values), case, problem.cutoff)
                cost = self.history.run_costs(config, [case]).item()
                found[name].append(cost + overhead * bool(problem.objectives[0].clock))
        return found

    async def oracle(self, policies):
        """For each instance, the quickest of all that were recommended for any, on another seed."""
        space, choices = self.bound.space, []
        every = [space.config(values) for each in policies.values() for values, _ in each]
        for row, position in enumerate(self.positions):
            own = [space.config(each[row][0]) for each in policies.values()]
            best, limit = own[0], self.bound.problem.cutoff
            for config in dict.fromkeys(own + every):
                outcome = await self.outcome(config, Case(position, CHOOSING), limit)
                if outcome.is_solved and outcome.runtime < limit:
                    best, limit = config, outcome.runtime
            choices.append((space.values(best), 0))
        return choices


async def judged(bound, policies, with_oracle):
    async with LocalExecutor(bound.context) as executor:
        judge = Judge(bound, executor)
        oracle = {"oracle": await judge.oracle(policies)} if with_oracle else {}
        return await judge.costs(policies | oracle)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario")
    parser.add_argument("results", type=Path)
    parser.add_argument("--budget", type=float, help="seconds; by default the scenario's")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--tuners", nargs="+", default=["steered", "guided"])
    parser.add_argument("--oracle", action="store_true", help="for an objective that is a time")
    options = parser.parse_args()
    scenario = load_scenario(options.scenario, Path.cwd(), env=os.environ)
    bound = BoundScenario(SessionSpec(scenario=scenario, python=sys.executable, env={**os.environ}))
    instances, policies = [each.name for each in scenario.test], {}
    options.results.mkdir(parents=True, exist_ok=True)
    for tuner in options.tuners:
        for seed in options.seeds:
            task = options.scenario, instances, tuner, seed, options.budget
            found = kept(
                options.results / f"{scenario.name}-{tuner}-{seed}.json", partial(advice_of, *task)
            )
            policies[f"{tuner} {seed}"] = found["choices"]
            if "own" in found and found["session"]["learning"]["policy"] != "model":
                policies[f"{tuner} {seed}, with no fallback"] = found["own"]
    policies["default"] = [({}, 0)] * len(instances)
    print_heading("Policy", f"Mean {scenario.objectives[0].name}", "Geometric mean")
    for name, costs in anyio.run(judged, bound, policies, options.oracle).items():
        print_row(name, f"{fmean(costs):.3g}", f"{geometric_mean(c + 1e-6 for c in costs):.3g}")


if __name__ == "__main__":
    main()
