"""Where a session's callers meet its search: an ask makes room for a run, and a tell ends it."""

import asyncio
import time
from collections.abc import Callable

import anyio
from anyio.lowlevel import checkpoint

from paretune.daemon.runner.jobs import Measurement
from paretune.daemon.sessions.ask_tell.told import measurement_of
from paretune.daemon.sessions.ask_tell.trial_store import Entry, TrialStore
from paretune.daemon.sessions.transitions import wrong_state
from paretune.protocol.methods import Tell
from paretune.protocol.sessions import Session
from paretune.protocol.trials import MOST_OPEN_TRIALS, Offer, Receipt
from paretune.protocol.wire import ErrorCode, RequestError

# A search that is idle at so many looks in a row waits for a tell. They are counted, not timed, as
# a starved daemon may take any time over a proposal.
_IDLE_LOOKS, _LOOK_SECONDS = 10, 0.02


class Exchange:
    def __init__(self, view: Session, trials: TrialStore) -> None:
        self._view, self.trials = view, trials
        self.is_search_idle: Callable[[], bool] = lambda: False  # an attempt sets it
        self.slot_watchers: list[Callable[[], None]] = []
        self._asks = self._leases = 0  # that wait for a trial, and that are about to bring one
        self._least_slots = 1
        self._changed = asyncio.Event()
        self._tells: dict[int, asyncio.Event] = {}

    @property
    def slots(self) -> int:
        """As many as the callers keep busy, so that each proposal knows all that was told."""
        offered = len(self.trials.open) - len(self.trials.unoffered)
        return max(offered + self._asks, self._least_slots)

    async def ask(self) -> Offer:
        if self.slots >= MOST_OPEN_TRIALS:
            cause = f"at most {MOST_OPEN_TRIALS:,} trials may be open; tell some first"
            raise RequestError(ErrorCode.WRONG_STATE, cause)
        self._asks += 1
        try:
            if self.slots > 1:
                self._least_slots = 2  # with one, a search would hold its races between batches
                for gained in self.slot_watchers:
                    gained()
            self.notify()
            entry = await self._next_entry()
        finally:
            self._asks -= 1
        trial = self.trials.offer(entry) if entry else None
        return Offer(trial=trial, state=self._view.state, open=len(self.trials.open))

    async def _next_entry(self) -> Entry | None:
        trials, idle_looks = self.trials, 0
        while self._view.state.is_active:
            if trials.unoffered:
                return next(iter(trials.unoffered.values()))
            idle_looks = idle_looks + 1 if trials.open and self.is_search_idle() else 0
            if idle_looks > _IDLE_LOOKS:
                return trials.overdue()
            if not trials.open:
                await self._changed.wait()
                continue
            with anyio.move_on_after(_LOOK_SECONDS):
                await self._changed.wait()
                idle_looks = 0
        return None

    async def tell(self, request: Tell) -> Receipt:
        """A paused session keeps the result until it is resumed."""
        entry = self.trials.find_open(request.trial)
        if self._view.state.has_ended:
            raise wrong_state(self._view, f"trial {request.trial} is too late unless you resume it")
        seconds = max(time.time() - (entry.offered or 0.0), 0.0)
        told = measurement_of(request, self._view.objectives, min(seconds, entry.limit))
        self.trials.close(entry, told, seconds)
        if waiting := self._tells.get(request.trial):
            waiting.set()
        await checkpoint()  # in which its run is stored, for the same commit
        return Receipt(request.trial, len(self.trials.open))

    async def take_turn(self) -> None:
        """Waits for an ask that no other run answers. Follow it with `end_turn`."""
        while self._asks <= self._leases + len(self.trials.unoffered):
            await self._changed.wait()
        self._leases += 1

    def end_turn(self) -> None:
        self._leases -= 1
        self.notify()

    async def result_of(self, entry: Entry) -> Measurement:
        """If it is cancelled, the trial stays stored for the next attempt."""
        number = entry.trial.trial
        told = self._tells[number] = asyncio.Event()
        try:
            while entry.told is None:
                await told.wait()
        finally:
            del self._tells[number]
        self.trials.remove(entry)
        return entry.told

    def notify(self) -> None:
        """Also call it when the session's state has changed."""
        self._changed.set()
        self._changed = asyncio.Event()
