"""What a tuning session needs of a search strategy, and how one carries on after a restart."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from paretune.daemon.scenario.priors import Effects
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Front
from paretune.daemon.space import Config

SavedState = TypeVar("SavedState")


class Shortlist(NamedTuple):
    """A strategy's best configurations, and what it expects of their runs."""

    configs: list[Config]  # the most useful first; never none
    seconds: dict[Config, float]  # of a mean run, for these and the default
    noise: float = 0.5  # of a run in the noisiest objective, roughly as a logarithm
    effect: float = (
        0.0  # the clearest gain, in deviations of one case's difference from the default
    )
    ends: int = 1  # so many are needed to span the front
    simpler: Sequence[Config] = ()  # the first with fewer changes, and with fewer still
    effects: Effects | None = None  # of a final one: on time, or else on the first objective


class Strategy(Protocol):
    def __init__(self, evaluator: Evaluator, seed: int, state: bytes | None) -> None:
        """`state` is from `save`. The run history starts empty; runs made before are free."""

    async def search(self) -> None:
        """Search until BudgetSpent is raised (maybe in a group), or return if nothing is found.

        It may be called again.
        """

    async def shortlist(self, *, is_final: bool = True) -> Shortlist:
        """It makes no runs. Unless it `is_final` it is quick, and may miss the latest."""

    def front(self) -> Front:
        """The best front that the run history supports now. Quick, and valid at any await."""

    def save(self) -> bytes:
        """A small, versioned JSON state to carry on from. Valid at any await."""


async def resume(
    evaluator: Evaluator, saved: bytes | None, kind: type[SavedState], version: int
) -> SavedState | None:
    """Recall the cached runs, and read the saved state unless it is of another version."""
    await evaluator.recall()
    if saved is None or msgspec.json.decode(saved).get("version") != version:
        return None
    return msgspec.json.decode(saved, type=kind)


def plain_shortlist(evaluator: Evaluator, configs: list[Config]) -> Shortlist:
    """Of configurations about which little is known; the initial ones if there are none."""
    problem = evaluator.problem
    configs = configs or problem.initial_configs()
    seconds = {c: evaluator.history.mean_seconds(c) for c in [problem.space.default, *configs]}
    return Shortlist(configs, seconds, ends=min(len(problem.objectives), len(configs)))
