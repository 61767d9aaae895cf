"""The daemon as a client of Dask: following its workers, borrowing threads, and showing demand."""

import logging
import secrets
import time
from typing import Any

import anyio
import structlog
from distributed import Client, Security
from distributed.comm.core import connect

from paretune.daemon.cluster import agent
from paretune.daemon.cluster.link import WorkerLink
from paretune.daemon.cluster.state import ClusterState
from paretune.daemon.cluster.worker import Worker, WorkerLost
from paretune.daemon.errors import first_error
from paretune.protocol.addresses import BadAddress, require_private, scheduler_address

log = structlog.get_logger()

_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 120
_CLOSE_SECONDS = 2
_KEEP_IDLE_SECONDS = 10.0  # for which an idle worker's threads are kept
_FIRST_RETRY_SECONDS = 1.0
_SCHEDULER_BACKOFF, _LAST_SCHEDULER_RETRY_SECONDS = 1.5, 15.0
_WORKER_BACKOFF, _LAST_WORKER_RETRY_SECONDS = 2.0, 60.0
# Held and wanted cores share a name, so Dask's adaptive scaling expects both to last as long.
_TASK_NAME = "paretune-core"
_UNAVAILABLE_RESOURCE = {"paretune-wanted": 1}


class _Unusable(Exception):
    """The message says why."""


async def follow_cluster(state: ClusterState) -> None:
    """Keeps the state up to date for ever, also through restarts of the scheduler."""
    # Dask would repeat each trouble as a traceback, every time that we try again.
    logging.getLogger("distributed").handlers[:] = [logging.NullHandler()]
    logging.getLogger("distributed").propagate = False
    delay = _FIRST_RETRY_SECONDS
    while True:
        try:
            await _Membership(state).keep()
        except Exception as error:
            longer = min(_SCHEDULER_BACKOFF * delay, _LAST_SCHEDULER_RETRY_SECONDS)
            delay = _FIRST_RETRY_SECONDS if state.connected else longer
            lost = "the connection was lost: " if state.connected else ""
            state.disconnect(lost + _cause(error))
        await anyio.sleep(delay)


class _Membership:
    def __init__(self, state: ClusterState) -> None:
        self._state, self._settings = state, state.settings
        self._connections: dict[str, anyio.CancelScope] = {}
        self._placeholders: list[Any] = []

    async def keep(self) -> None:
        address = await anyio.to_thread.run_sync(scheduler_address, self._settings)
        client: Any = Client(  # type: ignore[no-untyped-call]
            address,
            security=self._security(address),
            timeout=_CONNECT_SECONDS,
            name="paretune",
            asynchronous=True,
            set_as_default=False,
        )
        self._client = client
        try:
            with anyio.fail_after(_ANSWER_SECONDS):
                await client
                await self._require_paretune()
            await self._follow_workers()
        finally:
            with anyio.move_on_after(_CLOSE_SECONDS, shield=True):
                await client.close()

    def _security(self, address: str) -> Any:
        settings = self._settings
        if not address.startswith("tls://"):
            return Security()  # type: ignore[no-untyped-call]
        given = {
            "tls_ca_file": settings.tls_ca_file,
            "tls_client_cert": settings.tls_cert,
            "tls_client_key": settings.tls_key,
        }
        files = {name: path for name, path in given.items() if path}
        security: Any = Security(require_encryption=True, **files)  # type: ignore[no-untyped-call]
        if not (security.tls_ca_file and security.tls_client_cert):
            raise _Unusable("TLS needs --tls-ca-file, --tls-cert and --tls-key")
        return security

    async def _require_paretune(self) -> None:
        """The scheduler unpickles our tasks, and without Paretune would fail each of them."""
        try:
            await self._client.run_on_scheduler(agent.is_importable)
        except OSError:
            raise
        except Exception as error:
            raise _Unusable(f"the scheduler cannot import Paretune: {_cause(error)}") from None

    async def _follow_workers(self) -> None:
        async with anyio.create_task_group() as tasks:
            while self._client.status == "running":
                with anyio.fail_after(_ANSWER_SECONDS):
                    threads = await self._client.nthreads()
                for address in self._connections.keys() - threads.keys():
                    self._connections.pop(address).cancel()
                for address in threads.keys() - self._connections.keys():
                    self._connections[address] = scope = anyio.CancelScope()
                    worker = self._state.add_worker(address, threads[address])
                    tasks.start_soon(self._keep_connected, worker, scope)
                self._state.connect()
                self._show_demand(self._state.asking)
                await anyio.sleep(_POLL_SECONDS)
            raise _Unusable("the scheduler has closed it")

    def _show_demand(self, cores: int) -> None:
        """By tasks that no worker can start, which an adaptive cluster counts as waiting."""
        waiting = [future for future in self._placeholders if not future.cancelled()][:cores]
        self._placeholders = waiting + self._submit(
            "", cores - len(waiting), resources=_UNAVAILABLE_RESOURCE
        )

    def _submit(self, token: str, cores: int, **where: object) -> list[Any]:
        """A task is withdrawn when its future is dropped."""
        names = [f"{_TASK_NAME}-{secrets.token_hex(16)}" for _ in range(cores)]
        return self._client.map(agent.hold, [token] * cores, key=names, **where) if cores else []

    async def _keep_connected(self, worker: Worker, scope: anyio.CancelScope) -> None:
        """Until the scheduler no longer lists it."""
        delay = _FIRST_RETRY_SECONDS
        try:
            with scope:
                while True:
                    trouble = "has closed its connection"
                    try:
                        await self._connect(worker)
                        delay = _FIRST_RETRY_SECONDS
                    except Exception as error:
                        trouble = _trouble(error)
                    if trouble != worker.trouble:
                        log.info("worker unusable", worker=worker.address, trouble=trouble)
                    worker = self._state.add_worker(worker.address, worker.threads, trouble)
                    await anyio.sleep(delay)
                    delay = min(_WORKER_BACKOFF * delay, _LAST_WORKER_RETRY_SECONDS)
        finally:
            self._state.remove_worker(worker)

    async def _connect(self, worker: Worker) -> None:
        address, client = worker.address, self._client
        await anyio.to_thread.run_sync(require_private, address, self._settings)
        with anyio.fail_after(_ANSWER_SECONDS):
            facts = (await client.run(agent.install, workers=[address]))[address]
            if facts["edition"] != agent.BUILD:
                raise _Unusable(f"has Paretune {facts['edition']}, and the daemon {agent.BUILD}")
            comm = await connect(address, **client.connection_args)  # type: ignore[no-untyped-call]
            await comm.write({"op": agent.HANDLER, "reply": False})
        worker.host, worker.cpu, worker.cpus = facts["host"], facts["cpu"], facts["cpus"]
        log.info("worker joined", worker=address, host=worker.host, cpu=worker.cpu)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._borrow_threads, worker)
            await worker.serve(WorkerLink(comm))
            tasks.cancel_scope.cancel()

    async def _borrow_threads(self, worker: Worker) -> None:
        """All of them while runs want it, and none while it is idle."""
        while True:
            await worker.wanted.wait()
            worker.loan_token = secrets.token_hex(8)
            call = worker.begin("lend_threads", worker.loan_token)
            await worker.call("ping")  # the loan must be there before its tasks
            holds = self._submit(worker.loan_token, worker.threads, workers=[worker.address])
            try:
                while worker.busy or time.monotonic() - worker.last_wanted < _KEEP_IDLE_SECONDS:
                    await anyio.sleep(_POLL_SECONDS)
                    if ended := next((hold for hold in holds if hold.done()), None):
                        failed = ended.status == "error"
                        why = _cause(await ended.exception()) if failed else ended.status
                        raise _Unusable(f"cannot be given tasks: {why}")
            finally:
                holds.clear()
            worker.loan_token, worker.held, worker.wanted = "", 0, anyio.Event()
            worker.cancel(call)


def _cause(error: BaseException) -> str:
    error = first_error(error)
    if isinstance(error, TimeoutError):
        return "no answer"
    words = [str(each).partition("\n")[0] for each in (error, error.__cause__) if each]
    return next(filter(None, words), type(error).__name__)


def _trouble(error: BaseException) -> str:
    """To follow the worker's name."""
    match first_error(error):
        case _Unusable():
            return _cause(error)
        case BadAddress():
            return f"is not trusted: {_cause(error)}"
        case OSError():
            return f"cannot be reached: {_cause(error)}"
        case WorkerLost():
            return "has closed its connection"
    return f"cannot run this version of Paretune: {_cause(error)}"  # Dask hides the error's type
