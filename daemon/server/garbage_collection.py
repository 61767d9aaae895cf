"""Keeping the garbage collector out of the way of work, and giving memory back afterwards."""

import gc
from collections.abc import Callable

import anyio

from paretune.daemon.runner.helper.system import trim_heap

_YOUNG_OBJECTS = 10_000  # between collections; Python's 700 would mean one every few runs
_LOOK_GAP = 1.0


def collect_less_often() -> None:
    gc.freeze()  # modules, which no collection needs to walk through again
    gc.set_threshold(_YOUNG_OBJECTS)
    gc.enable()


class IdleCollector:
    """Tidies up once after each spell of work."""

    def __init__(self, is_busy: Callable[[], bool]) -> None:
        self._is_busy, self._worked = is_busy, anyio.Event()

    def note_work(self) -> None:
        self._worked.set()

    async def run(self) -> None:
        while True:
            await self._worked.wait()
            while self._worked.is_set() or self._is_busy():
                self._worked = anyio.Event()
                await anyio.sleep(_LOOK_GAP)
            gc.collect()
            trim_heap()
