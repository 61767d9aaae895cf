"""Whether a failed run is its configuration's doing, or its worker's."""

import math
import signal
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import anyio

from paretune.daemon.cluster.pool import Crew, Post
from paretune.daemon.cluster.worker import Worker
from paretune.daemon.runner.backend import CrashesInDoubt, RunKeepsFailing, RunLost, RunRequest
from paretune.daemon.runner.jobs import Execute, Measurement, Termination
from paretune.protocol.runs import RunStatus

_CRASHES = (RunStatus.CRASHED, RunStatus.WRONG)
_FROM_OUTSIDE = (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGHUP)
_SHUTDOWN_LAG = 0.2  # a batch system may end a worker's runs just before the worker
_PROOF_COST_SHARE = 0.05  # of one core's time on each worker, at most
_PROOF_TRIES = 2  # a target may also crash at random
_MOST_LOSSES = 8


@dataclass
class _Past:
    """Of a run that is being made again."""

    losses: int = 0
    was_signalled: bool = False
    crashed_on: set[Post] = field(default_factory=set)


class Blame:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._pasts: dict[Hashable, _Past] = {}
        self._proof: RunRequest[Any] | None = None  # the quickest run that has succeeded
        self._proof_seconds = math.inf
        self._sole_witnesses: set[Worker] = set()  # of crashes that counted before any success

    def candidates(self, run: Hashable) -> list[Post]:
        """Where a run may go: not back to where it has crashed, if there is anywhere else."""
        fit = self._crew.fit
        if not (past := self._pasts.get(run)) or not past.crashed_on:
            return fit
        others = [post for post in fit if post not in past.crashed_on]
        return [post for post in others if not post.has_crashed] or others or fit

    def note_success(self, post: Post, run_request: RunRequest[Any], seconds: float) -> None:
        post.vouched = time.monotonic()
        if not self._proof and self._sole_witnesses - {post.worker}:
            raise CrashesInDoubt
        if seconds < self._proof_seconds:
            self._proof, self._proof_seconds = run_request, seconds

    def note_loss(self, run: Hashable) -> None:
        past = self._pasts.setdefault(run, _Past())
        past.losses += 1
        if past.losses >= _MOST_LOSSES:
            raise RunKeepsFailing(
                f"One run has lost its worker {past.losses} times, and was not counted. If it "
                "outgrows the workers' memory, set memory_limit; if it outlasts their time limit, "
                "give them longer. Then resume."
            )

    def close(self, run: Hashable) -> None:
        self._pasts.pop(run, None)

    async def examine(
        self, run: Hashable, status: RunStatus, last: Measurement, post: Post, execute: Execute
    ) -> None:
        """Raises RunLost or WorkerLost, unless this failure is to count."""
        if status in _CRASHES:
            await anyio.sleep(_SHUTDOWN_LAG)
        await self._crew.inspect(post)
        if status not in _CRASHES:
            return
        past = self._pasts.setdefault(run, _Past())
        if _was_signalled(last) and not past.was_signalled:
            past.was_signalled = True
            raise RunLost
        if self._proof:
            await self._require_proof(self._proof, post, execute)
            return
        post.has_crashed = True
        past.crashed_on.add(post)
        others = [each for each in self._crew.fit if each not in past.crashed_on]
        if any(len(past.crashed_on) == 1 or not each.has_crashed for each in others):
            raise RunLost
        if len(past.crashed_on) == 1:
            self._sole_witnesses.add(post.worker)

    async def _require_proof(self, proof: RunRequest[Any], post: Post, execute: Execute) -> None:
        """What no list of files shows, such as a missing licence, shows in a run that must work."""
        if time.monotonic() - post.vouched < self._proof_seconds / _PROOF_COST_SHARE:
            return
        for _ in range(_PROOF_TRIES):
            if proof.status(await proof.perform(execute)) not in _CRASHES:
                post.vouched = time.monotonic()
                return
        self._crew.bar(post, "fails a run that has succeeded before")
        raise RunLost


def _was_signalled(run: Measurement) -> bool:
    """A shell reports its child's signal as 128 more."""
    number = run.code - 128 if run.ending is Termination.EXITED else run.code
    return run.ending in (Termination.EXITED, Termination.SIGNALLED) and number in _FROM_OUTSIDE
