"""Crashes in a row, which may be the doing of the machine and not of their configurations."""

from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus

# One broken parameter value or one corrupt instance must raise no doubt.
_ENOUGH_RUNS = 10
_ENOUGH_INSTANCES = 3


class Streak:
    def __init__(self, session_runs: SessionRuns, instances: int) -> None:
        self._session_runs, self._enough_instances = session_runs, min(_ENOUGH_INSTANCES, instances)
        self._crashes: list[tuple[Config, Case]] = []
        self._configs: set[Config] = set()
        self._instances: set[int] = set()
        self._is_surprising = False  # it holds a configuration that has worked

    def note(self, config: Config, case: Case, status: RunStatus) -> None:
        if status is RunStatus.SUCCESS and self._crashes:
            self.end()
        elif status is RunStatus.CRASHED:
            self._crashes.append((config, case))
            self._instances.add(case.instance)
            if config not in self._configs:
                self._configs.add(config)
                self._is_surprising |= bool(self._successes(config))

    def witness(self) -> tuple[Config, Case] | None:
        """Once there is doubt, the quickest run that has succeeded. Repeating it would tell."""
        history = self._session_runs.history
        wide = self._is_surprising or len(self._configs) >= _ENOUGH_RUNS
        long = len(self._crashes) >= _ENOUGH_RUNS and len(self._instances) >= self._enough_instances
        if not (wide and long and history.has_success):
            return None
        runs = ((config, case) for config in history.outcomes for case in self._successes(config))
        return min(runs, key=lambda run: history.of(run[0])[run[1]].runtime)

    def end(self) -> None:
        """The crashes stand."""
        self._crashes, self._configs, self._instances = [], set(), set()
        self._is_surprising = False

    def annul(self) -> None:
        """The crashes say nothing, and the next attempt will make those runs again."""
        self._session_runs.cache.forget(self._session_runs.key(*run) for run in self._crashes)
        self.end()

    def _successes(self, config: Config) -> list[Case]:
        runs = self._session_runs.history.of(config)
        return [case for case, outcome in runs.items() if outcome.status is RunStatus.SUCCESS]
