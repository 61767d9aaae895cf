"""Messages between daemon and helper: a length, then plain values in `marshal` format.

The daemon sends the settings, then jobs; None asks for the current run to be killed. The helper
answers the settings with None when it is ready, and each job with a Measurement's fields. Before
those it may send the run's curve so far, as a list.
"""

from __future__ import annotations

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADER_BYTES = 4
_MARSHAL_VERSION = 4  # read and written alike by every Python since 3.4


def encode(message: Any) -> bytes:
    body = marshal.dumps(message, _MARSHAL_VERSION)
    return len(body).to_bytes(HEADER_BYTES, "little") + body


def send(descriptor: int, message: Any) -> None:
    data = encode(message)
    while data:
        data = data[os.write(descriptor, data) :]


def receive(descriptor: int) -> Any:
    size = int.from_bytes(_read(descriptor, HEADER_BYTES), "little")
    return marshal.loads(_read(descriptor, size))


def _read(descriptor: int, size: int) -> bytes:
    parts = []
    while size:
        parts.append(os.read(descriptor, size))
        if not parts[-1]:
            raise EOFError
        size -= len(parts[-1])
    return b"".join(parts)
