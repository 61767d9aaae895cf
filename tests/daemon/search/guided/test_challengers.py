"""Which runs a challenger gets, and when it gets no more."""

import pytest

from paretune.daemon.search.guided.challengers import Challenge
from paretune.daemon.search.guided.intensifier import GuidedIntensifier
from paretune.daemon.search.problem import Case
from paretune.protocol.runs import RunStatus
from tests.daemon.search.guided.toys import SWITCHES, Session, problem
from tests.memory import MemoryEvaluator, run_virtually


@pytest.mark.parametrize(
    ("runtimes", "made"),
    [([1, 1, 1, 1], 4), ([9, 1, 1, 1], 1), ([1, 9, 9, 1], 3), ([1, 9, 1, 9], 4)],
)
def test_a_challenge_ends_once_most_of_its_runs_were_capped(runtimes, made):
    scenario = problem(SWITCHES)
    evaluator = MemoryEvaluator(
        scenario, lambda _, case: {"runtime": runtimes[case.instance]}, runs=9
    )
    intensifier = GuidedIntensifier(evaluator)

    async def challenge():
        async with intensifier.running():
            intensifier.start(Challenge(scenario.space.default, [(Case(k), 5) for k in range(4)]))

    run_virtually(challenge())
    assert len(evaluator.paid) == made
    assert not intensifier.pending


def test_before_there_is_a_surrogate_a_challenger_runs_where_the_default_was_fastest():
    scenario = problem(SWITCHES)
    paid = Session(
        scenario, lambda _, case: {"runtime": 1 + case.instance}, seconds=600, seed=3
    ).paid
    first = next(at for at, (config, *_) in enumerate(paid) if config != scenario.space.default)
    assert first > 1
    assert paid[first][1].instance == min(case.instance for _, case, _ in paid[:first])


def test_a_capped_run_is_tried_again_only_after_every_other_case():
    scenario = problem({"mode": ["fast", "slow"]}, instances=6, deterministic=True)

    def target(values, case):
        return {"runtime": 1 if values["mode"] == "fast" else 50}

    paid = Session(scenario, target, seconds=5000).paid
    slow = [
        (case, outcome.status) for config, case, outcome in paid if config != scenario.space.default
    ]
    assert len(slow) > 6
    assert len({case for case, _ in slow[:6]}) == 6
    assert slow[0][1] is RunStatus.CAPPED
