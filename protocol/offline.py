"""Recommendations from a model file. A child process works, so the caller stays light."""

import subprocess
import sys
from pathlib import Path

import msgspec

from paretune.protocol import wire
from paretune.protocol.connection import DaemonError
from paretune.protocol.learning import Advice
from paretune.protocol.methods import Recommend


def recommend_from_file(model: Path | str, request: Recommend, *, trust: bool = False) -> Advice:
    """Only with `trust` may the file run a feature command or function that is not Paretune's."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "paretune.daemon.per_instance",
        *["--trust"] * trust,
        "--",
        model,
    ]
    done = subprocess.run(command, input=wire.encode_request(1, request), stdout=subprocess.PIPE)
    if done.returncode:
        raise DaemonError(f"the process that reads {model} ended with status {done.returncode}")
    reply = wire.decode_incoming(done.stdout)
    if reply.error:
        raise wire.RequestError(reply.error.code, reply.error.message)
    return msgspec.json.decode(reply.result, type=Advice)
