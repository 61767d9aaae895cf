"""A script with 100 trials of an instant function, from an empty home until its daemon is gone.

python -m tests.benchmarks.functions.cold_start [REPEATS]
"""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from ctypes import CDLL
from tempfile import TemporaryDirectory

SCRIPT = """
import time; start = time.monotonic()
import paretune
space = {"x": (-5.0, 5.0), "y": (-5.0, 5.0), "depth": (1, 12), "mode": ["a", "b"]}
result = paretune.tune(lambda c: (c["x"] - 1) ** 2 + (c["y"] + 2) ** 2, space, progress=False)
print(f"tune returned after {time.monotonic() - start:.2f} s with {len(result.runs)} runs", end="")
"""
PR_SET_CHILD_SUBREAPER = 36


def cpu_of_children():
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # or the time of an orphaned daemon would be lost
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 5):
        with TemporaryDirectory() as home:
            cpu, start = cpu_of_children(), time.monotonic()
            env = os.environ | {"PARETUNE_HOME": home}
            subprocess.run([sys.executable, "-c", SCRIPT], env=env, check=True)
            wall, cpu = time.monotonic() - start, cpu_of_children() - cpu
            print(f"; in all {wall:.2f} s, and {cpu:.2f} s of CPU in all processes", flush=True)


if __name__ == "__main__":
    main()
