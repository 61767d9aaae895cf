"""Carrying a search on after a restart."""

from typing import TypeVar

import msgspec

from paretune.daemon.search.evaluator import Evaluator

State = TypeVar("State")


async def resume(
    evaluator: Evaluator, saved: bytes | None, kind: type[State], version: int
) -> State | None:
    """Recall the cached runs, and read the saved state unless it is of another version."""
    if not evaluator.history.outcomes:
        await evaluator.recall()
    if saved is None or msgspec.json.decode(saved).get("version") != version:
        return None
    return msgspec.json.decode(saved, type=kind)
