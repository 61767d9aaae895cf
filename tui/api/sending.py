"""Sending a callable to the processes that make the runs."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from paretune.tui.api import adapter, pickler
from paretune.tui.api.sent_files import store

_INSTEAD = "Create it inside the function, or make the runs yourself with paretune.study."
_LOADER = '''\
"""Paretune wrote this to load a callable."""

import pickle
import sys

sys.path[:] = {path!r}
with open({pickle!r}, "rb") as file:
    try:
        run = pickle.load(file)
    except Exception as error:
        error.add_note({note!r})
        raise
'''


def send(target: Callable[..., Any], function: Callable[..., Any]) -> dict[str, Any]:
    """The keys of [target] for `target`, which wraps the user's `function`."""
    pickled = store("callable.pickle", partial(_write, target, function))
    note = f"Something that the function uses cannot be loaded in another process. {_INSTEAD}"
    path = [os.path.abspath(folder) for folder in sys.path]
    loader = _LOADER.format(path=path, pickle=str(pickled), note=note)
    module = store("paretune_callable.py", lambda file: file.write_text(loader, "utf-8"))
    return {"function": f"{module}:run", "files": [str(pickled)]}


def _write(target: Callable[..., Any], function: Callable[..., Any], path: Path) -> None:
    """The function's own module goes as it is now, if it can. Else runs import it, like others."""
    with _by_value(adapter), _by_value(pickler):
        if module := _own_module(function):
            with suppress(Exception), _by_value(module), path.open("wb") as file:
                return pickler.dump(target, file)
        with path.open("wb") as file:
            try:
                pickler.dump(target, file)
            except OSError:
                raise
            except Exception as error:  # an object's own __reduce__ may raise anything
                what = next(_unpicklable(function), "something")
                message = f"the function cannot be sent to other processes: it uses {what}"
                raise TypeError(f"{message} ({error}). {_INSTEAD}") from error
    return None


@contextmanager
def _by_value(module: ModuleType) -> Iterator[None]:
    if module.__name__ in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _own_module(function: Callable[..., Any]) -> ModuleType | None:
    """Where it is defined, unless that is a script or an installed module."""
    inner = function.func if isinstance(function, partial) else function
    module = sys.modules.get(getattr(inner, "__module__", ""))
    file = getattr(module, "__file__", None)
    if not module or not file or "-packages/" in file or module.__name__ == "__main__":
        return None
    return None if module.__name__.partition(".")[0] in sys.stdlib_module_names else module


def _unpicklable(function: Callable[..., Any]) -> Iterator[str]:
    """The names of the variables that are to blame."""
    if not inspect.isfunction(function):
        return
    used = inspect.getclosurevars(function)
    with open(os.devnull, "wb") as nowhere:
        for name, value in {**used.nonlocals, **used.globals}.items():
            try:
                if value is not function:
                    pickler.dump(value, nowhere)
            except Exception:
                yield repr(name)
