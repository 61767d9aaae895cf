"""The CPU time that MO-ParamILS itself takes for a run: python -m tests.benchmarks.ils

Each session is replayed from its own cache, so the target and the waiting cost nothing.
"""

import time
from itertools import pairwise

from paretune.daemon.search import driver
from tests.daemon.search.toys import BOTH, RUNTIME, landscape, make_problem, search, search_only
from tests.memory import MemoryEvaluator, run_virtually

RUNS = 40_000


async def replay(name, problem, cache):
    """The process time at each run asked for."""
    evaluator, times = MemoryEvaluator(problem, None, runs=1, cache=cache), []
    evaluator.account.spent.runs = 1  # the budget is spent
    run = evaluator.run

    async def timed(*request):
        times.append(time.process_time())
        return await run(*request)

    evaluator.run = timed
    strategy = driver.STRATEGIES[name](evaluator, 1, None)
    await search_only(strategy, evaluator)
    return times


def main():
    print("strategy objectives   runs  first tenth  last tenth  (ms a run)")
    for name in ("basic", "focused"):
        for objectives in (RUNTIME, BOTH):
            problem, cache = make_problem((4,) * 40, objectives, train=200), {}
            search(name, problem, landscape(), runs=RUNS / 0.85, cache=cache)
            times = run_virtually(replay(name, problem, cache))
            gaps = [1000 * (later - earlier) for earlier, later in pairwise(times)]
            tenth = len(gaps) // 10
            first, last = sum(gaps[:tenth]) / tenth, sum(gaps[-tenth:]) / tenth
            figures = f"{len(times):7}{first:13.3f}{last:12.3f}"
            print(f"{name:9}{len(objectives):10}{figures}", flush=True)


if __name__ == "__main__":
    main()
