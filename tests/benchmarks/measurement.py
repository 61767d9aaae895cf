"""How true the runner's numbers are, and what a run costs. Needs a quiet machine; about 10 s.

python tests/benchmarks/measurement.py
"""

import os
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import anyio

from paretune.daemon.runner.jobs import Job, RunContext
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.scheduler import Scheduler

# Each process prints its own peak memory and CPU time, as the kernel tells it, when it is done.
TARGET = """
import os, sys, time
def run(megabytes, seconds, linger=0):
    held = b"x" * (megabytes << 20)
    while time.process_time() < seconds: pass
    time.sleep(linger)
    peak = [line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line][0]
    del held
    os.write(1, f"{int(peak) / 1024} {time.process_time()}\\n".encode())
if __name__ == "__main__":
    run(int(sys.argv[1]), *map(float, sys.argv[2:]))
    os._exit(0)
"""
PYTHON = f"{sys.executable} -I -S target.py"
TRIVIAL = (shutil.which("sh"), "-c", "echo 1")
RUNS, ROUNDS = 400, 5


def job(**options):
    return Job(**{"cpu_limit": 30, "wall_limit": 60} | options)


def shell(script, **options):
    return job(argv=("sh", "-c", script), **options)


def show(name, run):
    rows = [map(float, line.split()) for line in run.stdout.splitlines()]
    memory, cpu = map(sum, zip(*rows, strict=True))
    print(f"{name:34}{run.memory:9.1f}{memory:9.1f}{run.cpu * 1000:11.1f}{cpu * 1000:9.1f}")


async def accuracy(context, function):
    print(f"{'under a 400 MB parent':34}{'MB':>9}{'true':>9}{'CPU ms':>11}{'true':>9}")
    async with LocalExecutor(context) as executor:
        tiny = "/VmHWM/ { print $2 / 1024 } FILENAME ~ /sched/ { print $1 / 1e9 }"
        argv = ("awk", "-v", "ORS= ", tiny, "/proc/self/status", "/proc/self/schedstat")
        show("tiny program", await executor.execute(job(argv=argv)))
        for name, script in {
            "small, 0.3 s": f"{PYTHON} 0 0.3",
            "200 MB, 0.5 s": f"{PYTHON} 200 0.5",
            "200 MB in a child": f"{PYTHON} 200 0.5; true",
            "two children of 100 MB": f"{PYTHON} 100 0.3 0.4 & {PYTHON} 100 0.3 0.4; wait",
            "200 MB in an orphan": f"({PYTHON} 200 0.5 &) | cat",
        }.items():
            show(name, await executor.execute(shell(script)))
        async with LocalExecutor(function) as calls:
            show("function, small", await calls.execute(job(call=(0, 0.1))))
            show("function, 200 MB", await calls.execute(job(call=(200, 0.5))))
        capped = [
            await executor.execute(shell("while :; do :; done", cpu_limit=0.02)) for _ in range(20)
        ]
        print(f"\ncapped at 20 ms: used at most {max(run.cpu for run in capped) * 1000:.1f} ms")
        await executor.execute(shell("yes | head -c 1000000000"))
        after = await executor.execute(job(argv=("true",)))
        print(f"a tiny program after 1 GB of output: {after.memory:.1f} MB")


def cpu_so_far():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


async def bare_loop(context, runs):
    for _ in range(runs):
        reader, writer = os.pipe()
        actions = [(os.POSIX_SPAWN_DUP2, writer, 1)]
        pid = os.posix_spawn(TRIVIAL[0], TRIVIAL, context.env, file_actions=actions)
        os.close(writer)
        os.waitpid(pid, 0)
        os.read(reader, 4096)
        os.close(reader)


async def runner_loop(context, runs):
    scheduler = Scheduler(1)
    async with LocalExecutor(context) as executor:
        for _ in range(runs):
            async with scheduler.slot(1):
                await executor.execute(job(argv=TRIVIAL))


async def cost(loop, context):
    """CPU milliseconds of all processes for one more run, so without the helper's start."""
    marks = [cpu_so_far()]
    for runs in (1, 1 + RUNS):
        await loop(context, runs)
        marks.append(cpu_so_far())
    return (marks[2] - 2 * marks[1] + marks[0]) / RUNS * 1000


async def main(folder):
    started = time.monotonic()
    Path(folder, "target.py").write_text(TARGET)
    shared = {"python": sys.executable, "env": dict(os.environ), "folder": folder}
    context = RunContext(**shared)
    ballast = b"x" * (400 << 20)
    await accuracy(context, RunContext(**shared, function="target:run"))
    del ballast
    rounds = [
        [await cost(loop, context) for loop in (bare_loop, runner_loop)] for _ in range(ROUNDS)
    ]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"CPU a trivial run: bare spawn loop {bare:.2f} ms, runner {ours:.2f} ms")
    print(f"overhead: {ours - bare:.2f} ms, ratio {ours / bare:.2f}")
    print(f"({time.monotonic() - started:.0f} s)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        anyio.run(main, temporary)
