"""Requests to the models of learning sessions, which are kept ready while they are in use."""

import time
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup, TaskStatus

from paretune.daemon.per_instance.model import decode_model
from paretune.daemon.per_instance.recommend import Recommender
from paretune.daemon.per_instance.service import RecommendService
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.transitions import wrong_state
from paretune.protocol.learning import Advice, ModelText
from paretune.protocol.methods import Recommend
from paretune.protocol.sessions import Session, State
from paretune.protocol.wire import ErrorCode, RequestError

_IDLE_SECONDS = 600.0
_LOOK_SECONDS = 5.0


@dataclass
class _Ready:
    service: RecommendService
    users: int = 0
    last_used: float = field(default_factory=time.monotonic)


class RecommendHandlers:
    def __init__(self, services: Services, tasks: TaskGroup) -> None:
        self._services, self._tasks = services, tasks
        self._ready: dict[tuple[int, float], _Ready] = {}  # by session and time of fitting
        self._loading = anyio.Lock()

    async def export(self, view: Session) -> ModelText:
        return ModelText((await stored_model(self._services, view)).decode())

    async def recommend(self, view: Session, request: Recommend) -> Advice:
        key = view.session, _fitted(view)
        if key not in self._ready:
            async with self._loading:
                if key not in self._ready:
                    await self._tasks.start(self._keep_ready, key, await self._load(view))
        ready, cores = self._ready[key], self._services.scheduler.cores
        ready.users += 1
        try:
            return await ready.service.recommend(request, cores)
        finally:
            ready.users, ready.last_used = ready.users - 1, time.monotonic()

    async def _load(self, view: Session) -> RecommendService:
        text, spec = (
            await stored_model(self._services, view),
            await self._services.sessions.spec(view.session),
        )
        recommender = await anyio.to_thread.run_sync(
            lambda: Recommender(decode_model(text), spec.python)
        )
        return RecommendService(recommender, spec.python, spec.env)

    async def _keep_ready(
        self, key: tuple[int, float], service: RecommendService, task_status: TaskStatus[None]
    ) -> None:
        async with service.running():
            ready = self._ready[key] = _Ready(service)
            task_status.started()
            while ready.users or time.monotonic() - ready.last_used < _IDLE_SECONDS:
                await anyio.sleep(_LOOK_SECONDS)
            del self._ready[key]


async def stored_model(services: Services, view: Session) -> bytes:
    _fitted(view)
    if (text := await services.sessions.part(view.session, "model")) is None:
        raise RequestError(ErrorCode.NO_SUCH_SESSION, f"session {view.session} was removed")
    return text


def _fitted(view: Session) -> float:
    if view.kind != "learn":
        cause = f"session {view.session} has no model; one comes from `paretune learn`"
        raise RequestError(ErrorCode.WRONG_STATE, cause)
    if view.learning is None or view.learning.fitted is None:
        again = "resume it, or learn again: the runs so far are free"
        hint = "wait for it" if view.state in (State.QUEUED, State.RUNNING) else again
        raise wrong_state(view, f"it has no model yet, so {hint}")
    return view.learning.fitted
