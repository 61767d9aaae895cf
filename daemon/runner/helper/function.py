"""Starting a run that is a call of a Python function: import once, then fork for each call."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import json
import marshal
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType
from typing import Any, NoReturn

from . import proc
from .channel import HEADER_BYTES, encode
from .loaded import Loaded, image_of, mapped_code
from .system import flush_output, signal

MAX_VALUE_BYTES = 2**20


class Function:
    def __init__(self, settings: dict[str, Any], loaded: Loaded, forget: Callable[[], None]):
        """`forget` closes, in a fork, what belongs to the supervisor."""
        self._loaded, self._forget = loaded, forget
        self._report = os.path.join(settings["scratch"], "report")
        os.environ["TMPDIR"] = settings["scratch"]
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # as in any Python program
        signal.signal(signal.SIGINT, signal.default_int_handler)
        source, _, name = settings["function"].rpartition(":")
        faulthandler.enable()
        faulthandler.dump_traceback_later(settings["import_timeout"], exit=True)
        try:
            module = _import(source, settings["folder"])
            self._function: Any = module
            for part in name.split("."):
                self._function = getattr(self._function, part)
            if not callable(self._function):
                raise TypeError(f"{name} is not a function")
        except BaseException as error:
            _print_traceback(error)
            flush_output()
            os._exit(1)
        faulthandler.cancel_dump_traceback_later()
        flush_output()
        self._reseed = _reseeder(module)
        self._modules = set(sys.modules)
        loaded.add(_module_files(self._modules))
        loaded.inspect(os.getpid(), proc.read("/proc/self/status"))
        gc.freeze()  # or each run's collections would copy the pages of all that is imported

    def start(self, call: list[Any], streams: tuple[int, int, int], scratch: str) -> int:
        self._reseed()
        os.environ["TMPDIR"] = scratch
        if "tempfile" in sys.modules:
            vars(sys.modules["tempfile"])["tempdir"] = scratch
        self._result = os.open(self._report, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
        pid = os.fork()
        if not pid:
            self._run(call, streams)
        with suppress(OSError):
            os.setpgid(pid, pid)  # here too, so that the group exists whichever goes first
        return pid

    def finish(self) -> dict[str, Any]:
        data = os.pread(self._result, os.fstat(self._result).st_size, 0)
        os.close(self._result)
        try:
            fields, files, image = marshal.loads(data[HEADER_BYTES:])
        except (EOFError, ValueError):  # it was killed, or left by itself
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
            self._forget()
            code, fields = self._call(call)
            if os.getpid() == pid:  # not a fork of the function's own
                files = _module_files(sys.modules.keys() - self._modules)
                image = image_of(pid, proc.read("/proc/self/status"))
                if image not in self._loaded.images:
                    files += mapped_code(pid)
                os.write(self._result, encode((fields, files, image)))
            flush_output()
        finally:
            os._exit(code)

    def _call(self, call: list[Any]) -> tuple[int, dict[str, Any]]:
        try:
            value = json.dumps(self._function(*call), default=_plain, skipkeys=True)
            if len(value) > MAX_VALUE_BYTES:
                raise ValueError(f"the function returned more than {MAX_VALUE_BYTES >> 20} MB")
        except SystemExit as leaving:
            if leaving.code is None or isinstance(leaving.code, int):
                return (leaving.code or 0) & 0xFF, {}
            print(leaving.code, file=sys.stderr)
            return 1, {}
        except BaseException as error:
            _print_traceback(error)
            return 1, {"ending": "memory_limit"} if isinstance(error, MemoryError) else {}
        return 0, {"value": value}


def _import(source: str, folder: str) -> ModuleType:
    sys.argv = [source]
    if "/" not in source and not source.endswith(".py"):
        sys.path.insert(0, folder)
        return importlib.import_module(source)
    path = os.path.join(folder, source)
    sys.path.insert(0, os.path.dirname(path))
    name = os.path.splitext(os.path.basename(path))[0]
    if name in sys.modules:
        name += "_target"
    loader = SourceFileLoader(name, path)
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    # From source: cached bytecode misses an edit made within a second that keeps the size.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def _reseeder(module: ModuleType) -> Callable[[], None]:
    """Python reseeds `random` in a fork. This does so for numpy's generators that got no seed."""
    numpy_random = sys.modules.get("numpy.random")
    if numpy_random is None:
        return lambda: None

    def unseeded(bits: Any) -> bool:
        entropy = getattr(bits._seed_seq, "entropy", None)
        return isinstance(entropy, int) and entropy >= 2**96

    shared = unseeded(numpy_random.mtrand._rand._bit_generator)
    own = [
        value.bit_generator
        for value in vars(module).values()
        if type(value) is numpy_random.Generator and unseeded(value.bit_generator)
    ]

    def reseed() -> None:
        if shared:
            numpy_random.seed(list(os.urandom(16)))
        for bits in own:
            bits.state = type(bits)().state

    return reseed


def _module_files(names: Iterable[str]) -> list[str]:
    files = []
    for name in names:
        with suppress(AttributeError, KeyError, TypeError):
            # Not getattr, which would wake a module that loads itself lazily.
            file = object.__getattribute__(sys.modules[name], "__dict__")["__file__"]
            files.append(os.path.abspath(getattr(_loader(name), "archive", file)))
    return files


def _loader(name: str) -> object:
    return object.__getattribute__(sys.modules[name], "__dict__").get("__loader__")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        plain = value.tolist()
        if type(plain) is not type(value):
            return plain
    return float(value) if hasattr(value, "__float__") else str(value)


def _print_traceback(error: BaseException) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((__file__, "<frozen import")):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
