"""Rebuilds the solvers' priors from the runs in FOLDER, and first makes those that are missing.

python -m tests.benchmarks.real.priors MIPLIB3 FOLDER [SOLVER ...] [--jobs 2]

Each training task is tuned with no prior. All its runs then give its main effects and a candidate.
The candidates run on the other tasks, the more often the longer they stay among the useful ones.
"""

import argparse
import json
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from math import log
from pathlib import Path
from statistics import fmean

import numpy as np

from paretune.daemon.scenario.priors import Priors, start_in
from paretune.daemon.search.guided import Guided
from paretune.daemon.search.guided.starts import complementary
from paretune.daemon.search.problem import Case
from paretune.protocol.runs import RunStatus
from paretune.scenarios.solvers.files import SPACES
from tests.benchmarks.real import tasks
from tests.benchmarks.real.solves import Solves
from tests.benchmarks.real.suggestions import SUGGESTIONS
from tests.benchmarks.real.tuners.paretune import session
from tests.memory import MemoryEvaluator, run_virtually

_TUNING_SOLVES, _TUNING_SECONDS, _ENOUGH_CONFIGS = 70, 14, 20
_ROUNDS = (1, 14), (3, 10)  # cases of each task, and the candidates that are kept after them
_SLOW_STARTS = 8  # that run on the slow tasks
_FIRST_REPEAT = 4 * 10**6
_CAP_FACTOR, _CAPPED_FACTOR = 1.5, 1.25
_CONSENSUS_SIZES = 4, 8, 16  # changes, of those that help most on average
_OWN_SHARE = 0.6  # of its gain where it was found, that counts in choosing a candidate


def learnt(solves):
    """The surrogate's last word on all the runs that are recorded."""
    if len({config for config, _ in solves.recorded()}) < _ENOUGH_CONFIGS:
        budget = min(_TUNING_SOLVES * solves.seconds, _TUNING_SECONDS)
        session(solves, budget, 0, starts=SUGGESTIONS[solves.task.solver], priors=Priors())
    problem = solves.problem_with(starts=(), priors=Priors())
    evaluator = MemoryEvaluator(problem, None, runs=1, cache=solves.recorded())
    evaluator.account.spent.runs = 1  # at the end of a budget, the leader is pruned
    return run_virtually(Guided(evaluator, 0, None).shortlist())


def consensus(space, effects):
    totals = defaultdict(float)
    for each in effects:
        for name, values in each.items():
            for value, effect in values.items():
                totals[name, value] += effect
    best = {}
    for (name, value), total in sorted(totals.items(), key=lambda pair: pair[1]):
        if total < 0:
            best.setdefault(name, value)
    return [start_in(space, dict(list(best.items())[:size])) for size in _CONSENSUS_SIZES]


def loss(solves, start, count):
    """The log of its cost over the default's."""
    space, instances = solves.space, solves.problem.train_count
    cases = [Case(at % instances, _FIRST_REPEAT + at) for at in range(count)]

    def cost(run):
        if run.status is RunStatus.CAPPED:
            return _CAPPED_FACTOR * run.runtime
        return run.costs[0] if run.costs else 10 * solves.problem.cutoff

    if instances == 1 and solves.task.kind != "gap":
        usual = [solves.seconds] * count
    else:
        usual = [cost(solves.run(space.default, case)) for case in cases]
    config = space.config(start_in(space, start))
    caps = (_CAP_FACTOR * each for each in usual)
    own = fmean(map(cost, map(partial(solves.run, config), cases, caps)))
    return round(min(log(own / fmean(usual)), log(_CAP_FACTOR * _CAPPED_FACTOR)), 2)


def build(miplib, folder, solver):
    with ExitStack() as stack:

        def opened(suite):
            own = (each for each in suite if each.solver == solver and each.kind != "front")
            return [stack.enter_context(Solves(each, miplib, folder).opened()) for each in own]

        quick, slow = opened(tasks.TRAINING + tasks.DEVELOPMENT), opened(tasks.SLOW_TRAINING)
        lessons, space = list(map(learnt, quick)), quick[0].space
        effects = [each.effects for each in lessons]
        general = [*SUGGESTIONS[solver], *consensus(space, effects)]
        candidates = [(start_in(space, start), set()) for start in general]
        for solves, lesson in zip(quick, lessons, strict=True):
            best = solves.space.changes([*lesson.simpler, *lesson.configs][0])
            candidates.append((best, solves.task.families))
        candidates = list({json.dumps(each[0]): each for each in candidates if each[0]}.values())

        def losses(solves, count):
            return [
                None if solves.task.families & origin else loss(solves, start, count)
                for start, origin in candidates
            ]

        def merits(solves, count):
            return [
                loss(solves, start, count) * (_OWN_SHARE if solves.task.families & origin else 1)
                for start, origin in candidates
            ]

        for count, kept in _ROUNDS:
            table = np.array([merits(solves, count) for solves in quick])
            order = complementary(table, np.full(len(quick), 1 / len(quick)))
            candidates = [candidates[at] for at in order[:kept]]
        rows = [losses(solves, count) for solves in quick]
        starts, candidates = [start for start, _ in candidates], candidates[:_SLOW_STARTS]
        rows += [losses(solves, 1) + [None] * (len(starts) - len(candidates)) for solves in slow]
        experiences = [
            {
                "name": solves.task.name,
                "seconds": float(f"{solves.seconds:.2g}"),
                "finishes": solves.task.kind != "gap",
                "start_losses": row,
                "effects": own,
            }
            for solves, row, own in zip(quick + slow, rows, effects + [{}] * len(slow), strict=True)
        ]
    parts = (
        ",\n".join(json.dumps(each, separators=",:") for each in part)
        for part in (starts, experiences)
    )
    text = '{{"starts":[\n{}\n],"experiences":[\n{}\n]}}\n'.format(*parts)
    (SPACES / solver / "prior.json").write_text(text)
    return f"{solver}: {len(starts)} starts, {len(experiences)} tasks, {len(text) // 1000} kB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("miplib", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("solvers", nargs="*", default=list(SUGGESTIONS))
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    # Some solvers' libraries cannot share a process.
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        for line in pool.map(partial(build, options.miplib, options.folder), options.solvers):
            print(line, flush=True)


if __name__ == "__main__":
    main()
