"""cloudpickle, amended so that a callable behaves in a run as it would in its script."""

import marshal
import os
import pickle
import random
import sys
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import IO, Any

import cloudpickle

_CACHED_FUNCTION = type(lru_cache(print))
_MARSHAL_VERSION = 2  # the last whose bytes do not depend on reference counts


def dump(value: object, file: IO[bytes]) -> None:
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # with its file's name, for tracebacks
            return marshal.loads, (marshal.dumps(value, _MARSHAL_VERSION),)
        if isinstance(value, _CACHED_FUNCTION) and _goes_by_value(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        # Each run is a fork, which would draw the same numbers, and so hide the noise.
        if type(value) is random.Random:
            return _python_generator, ()
        if type(value).__module__.startswith("numpy.random.") and isinstance(
            value, sys.modules["numpy.random"].BitGenerator
        ):
            return _numpy_generator, (type(value),)
        return super().reducer_override(value)


def _goes_by_value(function: Callable[..., Any]) -> bool:
    return function.__module__ == "__main__" or "<locals>" in function.__qualname__


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _python_generator() -> random.Random:
    generator = random.Random()
    os.register_at_fork(after_in_child=generator.seed)
    return generator


def _numpy_generator(kind: Callable[[], Any]) -> Any:
    bits = kind()
    os.register_at_fork(after_in_child=lambda: setattr(bits, "state", kind().state))
    return bits
