"""Ending a session whose target has never worked, before the budget is gone."""

import shlex

from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config
from paretune.protocol.runs import Run, RunStatus
from paretune.protocol.sessions import Budget, Spent

# One broken parameter value or one corrupt instance must not end a session.
_ENOUGH_CONFIGS = 10
_ENOUGH_INSTANCES = 3
_ENOUGH_RUNS = 200
_FREE_RUNS = 1000
_OUTPUT_LINES = 15


class SessionFailed(Exception):
    """The message tells the user why the session cannot go on."""


class FirstFailures:
    def __init__(self, problem: Problem) -> None:
        self._enough_instances = min(_ENOUGH_INSTANCES, problem.train_count)
        few = problem.space.all_configs(_ENOUGH_CONFIGS)
        self._enough_configs = len(few) if few else _ENOUGH_CONFIGS
        self._configs: set[Config] = set()
        self._instances: set[str] = set()
        self._runs = 0
        self._first: Run | None = None

    def note(self, config: Config, run: Run) -> None:
        """Call for each failed run for as long as none has succeeded. May raise `error`."""
        self._first = self._first or run
        self._runs += 1
        if run.status is not RunStatus.TIMEOUT:  # hard instances are no sign of a broken target
            self._configs.add(config)
            self._instances.add(run.instance)
        spread = len(self._configs) >= self._enough_configs
        spread &= len(self._instances) >= self._enough_instances
        if spread or self._runs >= _ENOUGH_RUNS:
            raise self.error()

    def error(self) -> SessionFailed:
        if self._first is None:
            return SessionFailed(
                "No run succeeded. `paretune check` tries one and shows its output."
            )
        heading = f"All {self._runs} runs failed. The first" if self._runs > 1 else "The run failed"
        return SessionFailed(described(heading, self._first))


def require_finite_budget(budget: Budget, spent: Spent) -> None:
    """A simulated target that reports no time would never use up a budget of time."""
    if spent.runs >= _FREE_RUNS and not (spent.target_time or budget.runs or budget.wall_time):
        raise SessionFailed(
            f"{spent.runs} runs took no time at all, so the budget would never end. "
            "Report a runtime, or limit the runs."
        )


def described(heading: str, run: Run) -> str:
    lines = [f"{heading}: {run.status}, {run.cause}"]
    if run.command:
        lines += [f"folder: {shlex.quote(run.folder)}", f"command: {run.command}"]
    for name, output in (("stdout", run.stdout), ("stderr", run.stderr)):
        if output.strip():
            lines += [f"{name}:", *output.splitlines()[-_OUTPUT_LINES:]]
    return "\n".join(lines)
