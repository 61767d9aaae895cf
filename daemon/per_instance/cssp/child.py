"""Pyomo's work in a child process that is killed at the deadline: solvers overrun their limits."""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp.problem import Problem
from paretune.daemon.per_instance.grid import Codes

_EXPORT_SECONDS = 120.0


class Claim(NamedTuple):
    codes: Codes | None = None
    bound: float = -math.inf  # infinite if nothing is legal


def solve(problem: Problem, solver: str, deadline: float, env: Mapping[str, str] | None) -> Claim:
    claim: Claim = _call("solve", (problem, solver, deadline), deadline, env) or Claim()
    return claim


def export(problem: Problem, suffix: str) -> str:
    """The MINLP in the format that this file suffix stands for."""
    text: str | None = _call("export", (problem, suffix), time.monotonic() + _EXPORT_SECONDS, None)
    if text is None:
        raise InputError(f"the MINLP was not written within {_EXPORT_SECONDS:g} s")
    return text


def _call(
    function: str, arguments: tuple[Any, ...], deadline: float, env: Mapping[str, str] | None
) -> Any:
    """None if the time ran out. Of `env` only the search path counts, to find solvers."""
    with tempfile.TemporaryDirectory(prefix="paretune-") as folder:
        Path(folder, "call").write_bytes(pickle.dumps((function, arguments, deadline)))
        path = {"PATH": env["PATH"]} if env and "PATH" in env else {}
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "paretune.daemon.per_instance.cssp.minlp"],
            cwd=folder,
            env=os.environ | path | {"TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as process:
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                if not Path(folder, "result").exists():
                    return None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if not Path(folder, "result").exists():
            raise InputError(f"the solver's process died with status {process.returncode}")
        result = pickle.loads(Path(folder, "result").read_bytes())
    if isinstance(result, InputError):
        raise result
    return result
