"""Many runs at once."""

from collections.abc import Iterable, Iterator

import anyio

from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config

BatchRun = tuple[Config, Case] | tuple[Config, Case, float | None]  # with a cap


async def run_all(evaluator: Evaluator, requests: Iterable[BatchRun]) -> bool:
    """Keep every slot filled from `requests`. False if the budget ended before they did.

    A request is drawn only when a slot is free, so a generator can react to the results so far.
    """
    in_flight, affordable, room = 0, True, anyio.Event()

    def make_room() -> None:
        room.set()

    async def run_one(request: BatchRun) -> None:
        nonlocal in_flight, affordable
        try:
            await evaluator.run(*request)
        except BudgetSpent:
            affordable = False
        in_flight -= 1
        make_room()

    with evaluator.watching_slots(make_room):
        async with anyio.create_task_group() as group:
            for request in requests:
                in_flight += 1
                group.start_soon(run_one, request)
                while in_flight >= max(evaluator.slots, 1):
                    await room.wait()
                    room = anyio.Event()
                if not affordable:
                    break
    return affordable


def taking_turns(
    evaluator: Evaluator, configs: list[Config], case: Case, turn: int
) -> Iterator[tuple[Config, Case]]:
    """The missing runs, with another first each time so that no drift or cold start favours any."""
    first = turn % len(configs)
    missing = [
        c for c in configs[first:] + configs[:first] if not evaluator.history.has_run(c, case)
    ]
    return ((config, case) for config in evaluator.problem.longest_of(missing))


def default_runs_on_disputes(evaluator: Evaluator) -> list[tuple[Config, Case]]:
    """Runs of the default on training instances with disputed answers, as it is trusted most."""
    problem, history = evaluator.problem, evaluator.history
    default = problem.space.default
    cases = (Case(i) for i in sorted(history.answer_check.disputed) if i < problem.train_count)
    return [(default, case) for case in cases if not history.has_run(default, case)]
