"""Runs jobs on this machine, each through a helper process from a pool."""

import errno
import math
import os
import resource
import secrets
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from typing import Any, Self

import anyio
import anyio.lowlevel
import msgspec

from paretune.daemon.runner.helper_process import HelperGone, HelperProcess
from paretune.daemon.runner.jobs import Job, Measurement, RunContext, StampedValues, Termination
from paretune.daemon.runner.machine import require_linux
from paretune.protocol.runs import ScratchFile

IMPORT_TIMEOUT = 120.0
_CANCEL_TIMEOUT = 1.0  # then the helper is given up along with its run
# A helper that was not needed for this long is ended. One for commands is quickly replaced.
_SPARE_SECONDS, _SPARE_SECONDS_AFTER_IMPORT = 3.0, 120.0
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.EAGAIN)  # of descriptors or of processes
_SHORTAGE_PAUSE = 0.05
_FILE_NAME_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
_USUAL_OPEN_FILES, _MOST_OPEN_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)


class LocalExecutor:
    """An async context manager. No process or temporary file outlasts it, or the daemon."""

    def __init__(self, context: RunContext, import_timeout: float = IMPORT_TIMEOUT) -> None:
        require_linux()
        self._context = context
        self._import_timeout = import_timeout
        self._since = time.time()
        self._spare = _SPARE_SECONDS_AFTER_IMPORT if context.function else _SPARE_SECONDS
        # Hundreds that started together would all be ready last. An import, though, may be waiting.
        at_once = _MOST_OPEN_FILES if context.function else len(os.sched_getaffinity(0)) + 1
        self._starting = anyio.Semaphore(at_once, fast_acquire=True)
        self._helpers: set[HelperProcess] = set()
        self._idle: list[tuple[HelperProcess, float]] = []  # the longest idle first
        self._unreported: list[str] = []
        self._entered = False

    async def __aenter__(self) -> Self:
        # Each helper takes two descriptors here. Targets get the usual limit back.
        resource.setrlimit(resource.RLIMIT_NOFILE, (_MOST_OPEN_FILES, _MOST_OPEN_FILES))
        self._entered = True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._entered = False
        self._idle.clear()
        await self._dismiss(*self._helpers)

    async def prepare(
        self, importing: Callable[[], AbstractAsyncContextManager[None]]
    ) -> Measurement | None:
        """Makes any import that the next run needs, within `importing`. Returns its failure."""
        failure = None
        while self._context.function and not (failure or any(h.usable for h, _ in self._idle)):
            async with importing():
                try:
                    self._idle.append((await self._gain_helper(), time.monotonic()))
                except (OSError, ValueError) as error:
                    failure = _not_started(error)
        return failure

    async def execute(
        self,
        job: Job,
        cpus: Iterable[int] | None = None,
        on_curve: Callable[[tuple[StampedValues, ...]], None] | None = None,
    ) -> Measurement:
        """Pins the run to `cpus`, if given. If cancelled, returns only when the run is dead.

        `on_curve` gets the curve so far, at most twice a second.
        """
        if not self._entered:
            raise RuntimeError("the executor is not open")
        try:
            request = _request(job, cpus)
            helper = self._take_idle() or await self._gain_helper()
        except (OSError, ValueError) as error:
            return _not_started(error)
        started = time.monotonic()
        helper.send(request)
        try:
            while isinstance(fields := await helper.receive(), list):
                if on_curve:
                    on_curve(tuple(map(StampedValues._make, fields)))
        except HelperGone:
            self._helpers.discard(helper)
            return _lost(helper, job, time.monotonic() - started)
        except BaseException:
            await self._cancel(helper)
            raise
        self._idle.append((helper, time.monotonic()))
        fields["ending"] = Termination(fields["ending"])
        fields["files"] = tuple(ScratchFile(*file) for file in fields["files"])
        fields["curve"] = tuple(map(StampedValues._make, fields.get("curve", ())))
        fields["loaded"] = (*self._unreported, *fields["loaded"])
        self._unreported.clear()
        return Measurement(**fields)

    def _take_idle(self) -> HelperProcess | None:
        while len(self._idle) > 1 and time.monotonic() - self._idle[0][1] > self._spare:
            self._idle.pop(0)[0].hang_up()
        while self._idle:
            helper, _ = self._idle.pop()
            if helper.usable:
                return helper
        return None

    async def _gain_helper(self) -> HelperProcess:
        """A shortage is no fault of the run, which then waits for a helper to come free."""
        while True:
            try:
                async with self._starting:
                    return self._take_idle() or await self._start_helper()
            except OSError as error:
                if error.errno not in _SHORTAGES or all(each.gone for each in self._helpers):
                    raise
            await anyio.sleep(_SHORTAGE_PAUSE)

    async def _start_helper(self) -> HelperProcess:
        await anyio.lowlevel.checkpoint_if_cancelled()
        context = self._context
        env = context.env | {"PWD": context.folder}
        settings = {
            "function": context.function,
            "folder": context.folder,
            "env": {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            "scratch": os.path.join(_temporary_root(context), f"paretune-{secrets.token_hex(6)}"),
            "since": self._since,
            "open_files": _USUAL_OPEN_FILES,
            "import_timeout": self._import_timeout,
        }
        if context.function is None:
            helper = HelperProcess([sys.executable, "-I", "-S"], None, context.folder)
        else:
            helper = HelperProcess([context.python], env, context.folder)
        self._helpers = {helper, *(other for other in self._helpers if not other.gone)}
        helper.send(settings)
        started = time.monotonic()
        try:
            # The helper times the import itself, so as to show where it hangs.
            with anyio.fail_after(self._import_timeout + 30):
                await helper.receive()
        except (HelperGone, TimeoutError):
            await self._dismiss(helper)
            what = f"import {context.function}" if context.function else "start a helper process"
            late = time.monotonic() - started >= self._import_timeout
            how = f"within {self._import_timeout:g} s" if late else f"({_describe(helper.code)})"
            raise ChildProcessError(f"could not {what} {how}\n{helper.output}") from None
        except BaseException:
            await self._dismiss(helper)
            raise
        return helper

    async def _cancel(self, helper: HelperProcess) -> None:
        helper.send(None)
        answered = False
        try:
            with anyio.move_on_after(_CANCEL_TIMEOUT, shield=True):
                while isinstance(fields := await helper.receive(), list):
                    pass
                self._unreported += fields["loaded"]
                self._idle.append((helper, time.monotonic()))
                answered = True
        except HelperGone:
            pass
        finally:
            if not answered:
                await self._dismiss(helper)

    async def _dismiss(self, *helpers: HelperProcess) -> None:
        for helper in helpers:
            helper.hang_up()
        with anyio.CancelScope(shield=True):
            for helper in helpers:
                await helper.close()
                self._helpers.discard(helper)


def _request(job: Job, cpus: Iterable[int] | None) -> dict[str, Any]:
    if job.call is None:
        arguments = [word.encode(*_FILE_NAME_CODEC) for word in job.argv]
    else:
        arguments = msgspec.to_builtins(job.call, enc_hook=_plain)
    memory = math.inf if job.memory_limit is None else job.memory_limit
    return {
        "arguments": arguments,
        "stdin": None if job.stdin is None else job.stdin.encode(errors="surrogateescape"),
        "cpus": [int(cpu) for cpu in cpus or ()],
        "limits": (float(job.cpu_limit), float(job.wall_limit), float(memory)),
        "keep_stdout": job.keep_stdout,
        "patterns": job.patterns,
        "progress": job.progress and tuple(job.progress),
        "stop_rule": job.stop_rule and tuple(job.stop_rule),
        "stop_signal": int(job.stop_signal),
    }


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()


def _temporary_root(context: RunContext) -> str:
    """The submitter's, unless it has gone with the batch job that it belonged to."""
    theirs = context.env.get("TMPDIR", "")
    usable = os.path.isabs(theirs) and os.path.isdir(theirs) and os.access(theirs, os.W_OK)
    return os.path.realpath(theirs if usable else tempfile.gettempdir())


def _describe(code: int) -> str:
    if code - 128 in signal.valid_signals():
        return f"signal {code - 128}: {signal.strsignal(code - 128)}"
    return f"exit code {code}"


def _not_started(error: Exception) -> Measurement:
    return Measurement(ending=Termination.NOT_STARTED, stderr=str(error))


def _lost(helper: HelperProcess, job: Job, elapsed: float) -> Measurement:
    """The measurements went with the helper, so the run is charged the time that passed."""
    cause = f"the process that supervised this run was ended ({_describe(helper.code)})"
    return Measurement(
        ending=Termination.SIGNALLED,
        code=helper.code - 128 if helper.code > 128 else int(signal.SIGKILL),
        cpu=min(elapsed, job.cpu_limit),
        wall=elapsed,
        stderr=f"{helper.output}{cause}\n",
    )
