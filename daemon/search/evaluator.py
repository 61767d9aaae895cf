"""The one seam between a search and the world of processes, caches and budgets."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar, TypeVarTuple

from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.search.budget import BudgetMeter
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class BudgetSpent(Exception):
    """The run would have to be paid for, and the budget is at its `stop_at`."""


class Evaluator(Protocol):
    problem: Problem
    history: RunHistory  # holds every outcome that `run` or `recall` has met
    budget: BudgetMeter

    @property
    def slots(self) -> int:
        """How many runs can be in flight. It may change; further ones wait their turn."""

    def watching_slots(self, gained: Callable[[], None]) -> AbstractContextManager[None]:
        """Within the block, `gained` is called soon after `slots` has risen."""

    async def run(
        self, config: Config, case: Case, cap: float | None = None, rule: StopRule | None = None
    ) -> Outcome:
        """Run, or look up for free. A run that takes longer than `cap` ends as capped.

        So does one that breaks `rule`. With a rule, any known run will do, however soon it ended.

        Raises BudgetSpent, though never for a known result, and for a test instance only when wall
        time is up. A held-out case is never answered from other sessions' runs. Identical requests
        share one run. If the caller is cancelled, a waiting run is dropped; a started one ends,
        is paid for and joins the run history.
        """

    async def recall(self) -> None:
        """Add to the run history all compatible cached runs on training instances, for free."""

    async def run_in_worker(
        self, function: Callable[[*Arguments], Result], *args: *Arguments
    ) -> Result:
        """Call a module-level function in a worker process. All that passes must pickle."""
