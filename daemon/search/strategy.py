"""What a tuning session needs of a search strategy, and how one carries on after a restart."""

from typing import Protocol, TypeVar

import msgspec

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Front

SavedState = TypeVar("SavedState")


class Strategy(Protocol):
    def __init__(self, evaluator: Evaluator, seed: int, state: bytes | None) -> None:
        """`state` is from `save`. The run history starts empty; runs made before are free."""

    async def search(self) -> None:
        """Search until BudgetSpent is raised (maybe in a group), or return if nothing is left."""

    async def confirm(self) -> Front:
        """Spend what remains of the budget on comparing the candidates on common cases."""

    def front(self) -> Front:
        """The best front that the run history supports now. Quick, and valid at any await."""

    def save(self) -> bytes:
        """A small, versioned JSON state to carry on from. Valid at any await."""


async def resume(
    evaluator: Evaluator, saved: bytes | None, kind: type[SavedState], version: int
) -> SavedState | None:
    """Recall the cached runs, and read the saved state unless it is of another version."""
    if not evaluator.history.outcomes:
        await evaluator.recall()
    if saved is None or msgspec.json.decode(saved).get("version") != version:
        return None
    return msgspec.json.decode(saved, type=kind)
