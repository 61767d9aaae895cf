"""Adaptive capping, for challengers and interim races alike."""

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.settings import (
    MIN_CAP_SECONDS,
    RETRY_CAP_FACTOR,
    RUN_BUDGET_CAP_FACTOR,
)
from paretune.daemon.search.guided.surrogate.training_data import timed_objective
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config


def cap_for(evaluator: Evaluator, config: Config, case: Case, seconds: float) -> float | None:
    """The cap for a run that is worth `seconds`, or None where it should have none."""
    problem = evaluator.problem
    if not problem.options.capping or timed_objective(problem) is None:
        return None
    if not saves_budget(evaluator, seconds * evaluator.history.cpu_per_second(config)):
        seconds *= RUN_BUDGET_CAP_FACTOR
    earlier = evaluator.history.of(config).get(case)
    retry = RETRY_CAP_FACTOR * earlier.runtime if earlier else 0
    seconds = max(float(seconds), MIN_CAP_SECONDS, retry)
    return seconds if seconds < problem.cutoff else None


def saves_budget(evaluator: Evaluator, seconds: float) -> bool:
    """Where the budget counts runs, to stop one saves none of it, and loses what it would tell."""
    return evaluator.budget.share_of(seconds, 0) >= evaluator.budget.share_of(0, 1)
