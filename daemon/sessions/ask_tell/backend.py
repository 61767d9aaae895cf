"""The backend that hands each run to a caller as a trial. It takes none of the daemon's cores."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Self

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.evaluator import SessionEvaluator
from paretune.daemon.runner.backend import Backend, Lease, Requirements, Result, RunRequest
from paretune.daemon.runner.scheduler import Describe
from paretune.daemon.scenario.instances.sets import NO_INSTANCE
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.ask_tell.exchange import Exchange
from paretune.daemon.sessions.ask_tell.trial_store import Entry
from paretune.daemon.space import Config
from paretune.protocol.scenarios import NO_CUTOFF
from paretune.protocol.trials import Trial


class TrialBackend(Backend):
    def __init__(self, session: int, bound: BoundScenario, exchange: Exchange) -> None:
        super().__init__(Requirements(session=session, context=bound.context))
        self._bound, self._exchange = bound, exchange
        # Nothing says what a caller runs, so no two sessions share a result.
        self.cpu = f"the caller's machines of session {session}"

    def serve(self, evaluator: SessionEvaluator) -> None:
        """The trials of earlier attempts become runs in flight of this one."""
        exchange = self._exchange
        exchange.is_search_idle = lambda: not evaluator.computing
        for entry in exchange.trials.entries.values():
            lease = _TrialLease(self._bound, exchange, entry)
            evaluator.take_over(lease, entry.config, entry.case, entry.limit)

    def close(self) -> None:
        self._exchange.is_search_idle = lambda: False

    @property
    def slots(self) -> int:
        return self._exchange.slots

    @contextmanager
    def watching_slots(self, gained: Callable[[], None]) -> Iterator[None]:
        self._exchange.slot_watchers.append(gained)
        try:
            yield
        finally:
            self._exchange.slot_watchers.remove(gained)

    def lease(self, run: Hashable, describe: Describe | None = None, cores: int = 0) -> Lease:
        return _TrialLease(self._bound, self._exchange)


class _TrialLease(Lease):
    """It holds an ask in place of cores, until it has answered that with its trial."""

    cores = 1

    def __init__(self, bound: BoundScenario, exchange: Exchange, entry: Entry | None = None):
        self._bound, self._exchange, self._entry = bound, exchange, entry
        self._has_turn = False

    async def __aenter__(self) -> Self:
        await self._exchange.take_turn()
        self._has_turn = True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._end_turn()

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self._exchange.end_turn()

    async def perform(self, run_request: RunRequest[Result]) -> Result:
        assert run_request.subject
        config, case, limit = run_request.subject
        entry = self._entry or self._new_entry(config, Case(*case), limit)
        self._end_turn()
        return await run_request.perform(lambda _: self._exchange.result_of(entry))

    def _new_entry(self, config: Config, case: Case, limit: float) -> Entry:
        bound, trials = self._bound, self._exchange.trials
        instance = bound.instances[case.instance]
        trial = Trial(
            trial=trials.next_number,
            config=bound.space.values(config),
            instance=None if instance == NO_INSTANCE else instance.name,
            seed=bound.keys.seed(case),
            cutoff=limit if limit < NO_CUTOFF else None,
        )
        trials.add(entry := Entry(trial, config, case, limit))
        return entry
