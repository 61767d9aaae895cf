"""Measures a function target as Paretune does: in a fork of a small process that imported it.

Run as `python measurer.py MODULE:FUNCTION`, this file is that process.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import traceback


class Measurer:
    def __init__(self, function, cutoff):
        self.cutoff = cutoff
        self.helper = subprocess.Popen(
            [sys.executable, "-P", __file__, function],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.helper.__exit__(*exception)

    def run(self, config, instance, seed):
        """The target's metrics, with `status`, `runtime` and `memory`."""
        print(json.dumps([config, instance, seed, self.cutoff]), file=self.helper.stdin, flush=True)
        return json.loads(self.helper.stdout.readline())


def measure(target, config, instance, seed, cutoff):
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # lines of progress
            signal.setitimer(signal.ITIMER_PROF, cutoff)  # its signal ends the process
            os.write(writer, json.dumps(target(config, instance, seed, cutoff)).encode())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        reply = pipe.read()
    _, ending, usage = os.wait4(pid, 0)
    timed_out = os.waitstatus_to_exitcode(ending) == -signal.SIGPROF
    result = json.loads(reply) if reply else {"status": "timeout" if timed_out else "crashed"}
    measured = {"runtime": usage.ru_utime + usage.ru_stime, "memory": usage.ru_maxrss / 1024}
    return {"status": "success"} | result | measured


if __name__ == "__main__":
    module, name = sys.argv[1].split(":")
    function = getattr(importlib.import_module(module), name)
    for request in sys.stdin:
        print(json.dumps(measure(function, *json.loads(request))), flush=True)
