"""Starting a run that is a call of a Python function: import once, then fork for each call."""

from __future__ import annotations

import faulthandler
import gc
import json
import marshal
import os
import sys
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress
from types import GeneratorType
from typing import Any, NoReturn

from . import proc
from .framing import HEADER_BYTES, encode
from .loaded import LoadedFiles, image_of, mapped_code
from .modules import import_source, module_files, reseeder
from .output import Capture
from .system import flush_output, signal

MAX_VALUE_BYTES = 2**20
_OUR_FRAMES = (os.path.dirname(__file__), "<frozen import")


class FunctionLauncher:
    def __init__(
        self, settings: dict[str, Any], loaded: LoadedFiles, close_inherited: Callable[[], None]
    ):
        """`close_inherited` closes, in a fork, what belongs to the supervisor."""
        self._loaded, self._close_inherited = loaded, close_inherited
        path = os.path.join(settings["scratch"], "report")
        self._report = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)  # from each run to us
        os.unlink(path)
        self.yields = Capture(0, 0)  # apart from stdout, where they could split a line
        os.environ["TMPDIR"] = settings["scratch"]
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # as in any Python program
        signal.signal(signal.SIGINT, signal.default_int_handler)
        source, _, name = settings["function"].rpartition(":")
        faulthandler.enable()
        faulthandler.dump_traceback_later(settings["import_timeout"], exit=True)
        os.environ["PARETUNE_IMPORTING"] = settings["function"]  # clients then start no session
        try:
            module = import_source(source, settings["folder"])
            self._function: Any = module
            for part in name.split("."):
                self._function = getattr(self._function, part)
            if not callable(self._function):
                raise TypeError(f"{name} is not a function")
        except BaseException as error:
            _print_traceback(error)
            flush_output()
            os._exit(1)
        os.environ.pop("PARETUNE_IMPORTING", None)
        faulthandler.cancel_dump_traceback_later()
        flush_output()
        self._reseed = reseeder(module)
        self._modules = set(sys.modules)
        loaded.add(module_files(self._modules))
        loaded.inspect(os.getpid(), proc.read("/proc/self/status"))
        gc.freeze()  # or each run's collections would copy the pages of all that is imported

    def start(self, call: list[Any], streams: tuple[int, int, int], scratch: str) -> int:
        self._reseed()
        os.environ["TMPDIR"] = scratch
        if "tempfile" in sys.modules:
            vars(sys.modules["tempfile"])["tempdir"] = scratch
        os.pwrite(self._report, bytes(HEADER_BYTES), 0)
        pid = os.fork()
        if not pid:
            self._run(call, streams)
        with suppress(OSError):
            os.setpgid(pid, pid)  # here too, so that the group exists whichever goes first
        return pid

    def finish(self) -> dict[str, Any]:
        size = int.from_bytes(os.pread(self._report, HEADER_BYTES, 0), "little")
        try:
            fields, files, image = marshal.loads(os.pread(self._report, size, HEADER_BYTES))
        except (EOFError, TypeError, ValueError):  # it was killed, or left by itself
            return {}
        self._loaded.add(files)
        self._loaded.images.add(image)
        return dict(fields)

    def _run(self, call: list[Any], streams: tuple[int, int, int]) -> NoReturn:
        code = 1
        try:
            pid = os.getpid()
            os.setpgid(0, 0)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            self._close_inherited()
            code, fields = self._call(call)
            if os.getpid() == pid:  # not a fork of the function's own
                files = module_files(sys.modules.keys() - self._modules)
                image = image_of(pid, proc.read("/proc/self/status"))
                if image not in self._loaded.images:
                    files += mapped_code(pid)
                os.pwrite(self._report, encode((fields, files, image)), 0)
            flush_output()
        finally:
            os._exit(code)

    def _call(self, call: list[Any]) -> tuple[int, dict[str, Any]]:
        try:
            result = self._function(*call)
            value = _json(self._exhaust(result) if isinstance(result, GeneratorType) else result)
        except SystemExit as leaving:
            if leaving.code is None or isinstance(leaving.code, int):
                return (leaving.code or 0) & 0xFF, {}
            print(leaving.code, file=sys.stderr)
            return 1, {}
        except BaseException as error:
            _print_traceback(error)
            return 1, {"ending": "memory_limit"} if isinstance(error, MemoryError) else {}
        return 0, {"value": value}

    def _exhaust(self, generator: Generator[object, None, object]) -> object:
        """What it returns, or else what it yielded last."""
        last = None
        with open(self.yields.writer, "w", buffering=1, closefd=False) as pipe:
            while True:
                try:
                    last = next(generator)
                except StopIteration as end:
                    return last if end.value is None else end.value
                if not isinstance(last, dict):
                    raise TypeError(f"the function yielded {last!r:.40}, not a dict")
                pipe.write(_json(last) + "\n")


def _json(value: object) -> str:
    text = json.dumps(value, default=_plain, skipkeys=True)
    if len(text) > MAX_VALUE_BYTES:
        raise ValueError(f"the function returned more than {MAX_VALUE_BYTES >> 20} MB")
    return text


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        plain = value.tolist()
        if type(plain) is not type(value):
            return plain
    return float(value) if hasattr(value, "__float__") else str(value)


def _print_traceback(error: BaseException) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_OUR_FRAMES):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
