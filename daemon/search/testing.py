"""The test: the front and the default take turns on instances that the search never saw."""

from math import ceil
from random import Random

from paretune.daemon.search.batch import run_all, taking_turns
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import HELD_OUT, Case, Problem
from paretune.daemon.search.versus_default import versus_default
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS

_RUNS_IF_UNDECIDED = 80  # of each configuration, at least
_PROMISING, _FEW_RUNS = 0.35, 20  # a p-value for which more seeds may decide; on few runs any gain


def passes_of_test(problem: Problem) -> tuple[int, int]:
    """How often each test instance is run: at first, and if that leaves a likely gain open."""
    if problem.deterministic and not problem.resolutions().any():
        return 1, 1
    first = ceil(MIN_UNITS / problem.test_count)
    return first, first if problem.deterministic else ceil(_RUNS_IF_UNDECIDED / problem.test_count)


async def run_test(evaluator: Evaluator, members: list[Config], first_repeat: int) -> list[Case]:
    """The cases that all have run. There are none if wall time left too few.

    The results are looked at twice at most, each time at 2.5%, which keeps false gains within 5%.
    """
    problem, history = evaluator.problem, evaluator.history
    configs = list(dict.fromkeys([problem.space.default, *members]))
    instances = [problem.train_count + index for index in range(problem.test_count)]
    Random(0).shuffle(instances)  # so that a test that is cut short is a fair sample
    done: list[Case] = []
    for passes in dict.fromkeys(passes_of_test(problem)):
        repeats = [first_repeat, *(max(first_repeat, HELD_OUT) + k for k in range(1, passes))]
        cases = [Case(instance, repeat) for repeat in repeats for instance in instances]
        runs = (
            run
            for turn, case in enumerate(cases)
            for run in taking_turns(evaluator, configs, case, turn)
        )
        await run_all(evaluator, runs)
        done = [case for case in cases if all(history.has_run(c, case) for c in configs)]
        if len(done) < len(cases):
            return done if len(done) >= MIN_UNITS else []
        found = versus_default(history, problem, configs, done, len(configs) - 1)
        estimates = [estimate for each in found.values() for estimate in each]
        few = len(done) < _FEW_RUNS
        is_open = any(e.difference < 0 if few else e.p < _PROMISING for e in estimates)
        if not is_open or any((e.high or 0) < 0 for e in estimates):
            break
    return done
