import json
import math
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import msgspec
import numpy as np
import pytest

from paretune.daemon.runner.jobs import Termination
from paretune.daemon.runner.local import LocalExecutor
from tests.daemon.runner.support import call, context, eventually, survivors

pytestmark = pytest.mark.anyio

EVALUATE = """
import os, subprocess, sys, tempfile, time
open('imports', 'a').write('once ')
tempfile.gettempdir()
state = []
def run(expression, *given):
    return eval(expression)
"""


def executor_of(folder, source, **options):
    (folder / "target.py").write_text(source)
    return LocalExecutor(context(folder, f"{folder}/target.py:run"), **options)


@pytest.fixture
async def execute(tmp_path):
    (tmp_path / "lazy.py").write_text("")
    async with executor_of(tmp_path, EVALUATE) as executor:
        yield executor.execute
    assert not survivors(tmp_path)
    assert not any((tmp_path / "scratch").iterdir())


async def test_imports_once_and_starts_each_run_afresh(execute, tmp_path):
    folders = set()
    for _ in range(3):
        run = await execute(call("state.append(1), print('hi'), state, tempfile.mkdtemp()"))
        *_, state, folder = json.loads(run.value)
        assert (run.ending, run.code, run.stdout, state) == (Termination.EXITED, 0, "hi\n", [1])
        assert not Path(folder).exists()
        folders.add(Path(folder).parent)
    assert len(folders) == 3
    assert (tmp_path / "imports").read_text() == "once "


async def test_arguments_arrive_as_plain_values(execute):
    run = await execute(call("repr(given)", {"x": np.float64(0.5), "n": np.int64(3)}, math.inf))
    assert json.loads(run.value) == "({'x': 0.5, 'n': 3}, inf)"


@pytest.mark.parametrize(
    ("expression", "ending", "code", "said"),
    [
        ("1 / 0", Termination.EXITED, 1, "ZeroDivisionError"),
        ("sys.exit(3)", Termination.EXITED, 3, ""),
        ("sys.exit('no licence')", Termination.EXITED, 1, "no licence"),
        ("os._exit(0)", Termination.EXITED, 0, ""),
        ("'x' * 2**21", Termination.EXITED, 1, "more than 1 MB"),
        ("os.abort()", Termination.SIGNALLED, signal.SIGABRT, "target.py"),
        ("os.kill(0, 15), time.sleep(60)", Termination.SIGNALLED, signal.SIGTERM, ""),
        ("os.kill(os.getppid(), 9), time.sleep(60)", Termination.SIGNALLED, 9, "supervised"),
        ("bytearray(2**60)", Termination.MEMORY_LIMIT, 1, "MemoryError"),
    ],
)
async def test_a_failure_has_no_value_and_harms_no_later_run(
    execute, expression, ending, code, said
):
    await execute(call("'earlier'"))
    run = await execute(call(expression))
    assert (run.ending, run.code, run.value) == (ending, code, None)
    assert said in run.stderr
    assert (await execute(call("2"))).value == "2"


async def test_limits_and_comparable_memory(execute):
    small = await execute(call("0"))
    assert (
        await execute(call("all(iter(lambda: 1, 0))", cpu_limit=0.02))
    ).ending is Termination.CPU_LIMIT
    assert (await execute(call("time.sleep(60)", wall_limit=0.02))).ending is Termination.WALL_LIMIT
    large = "len(b'x' * (100 << 20))"
    assert (await execute(call(large, memory_limit=60))).ending is Termination.MEMORY_LIMIT
    assert (await execute(call(large))).memory - small.memory == pytest.approx(100, abs=10)
    assert (await execute(call("0"))).memory == pytest.approx(small.memory, abs=3)


async def test_reports_modules_once_also_lazy_ones(execute, tmp_path):
    assert str(tmp_path / "target.py") in (await execute(call("0"))).loaded
    lazy = call("__import__('lazy') and 0")
    assert (await execute(lazy)).loaded == (str(tmp_path / "lazy.py"),)
    assert (await execute(lazy)).loaded == ()


async def test_numpy_values_convert_and_only_unseeded_generators_vary(tmp_path):
    source = """
import random, numpy as np
free, seeded = np.random.default_rng(), np.random.default_rng(1)
def run():
    return {'plain': [np.float32(0.5), np.int64(2), np.True_, np.float64('inf')],
            'free': [random.random(), np.random.rand(), free.random()], 'seeded': seeded.random()}
"""
    async with executor_of(tmp_path, source) as executor:
        first, second = [json.loads((await executor.execute(call())).value) for _ in range(2)]
    assert first["plain"] == [0.5, 2, True, math.inf]
    assert not set(first["free"]) & set(second["free"])
    assert first["seeded"] == second["seeded"]


async def test_a_python_without_paretune_sees_only_its_own_modules(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (tmp_path / "tree.py").write_text("import sys\ndef run(): return sys.prefix, sys.path")
    own = context(tmp_path, "tree:run", PYTHONPATH="")
    own = msgspec.structs.replace(own, python=str(tmp_path / "venv/bin/python"))
    async with LocalExecutor(own) as executor:
        prefix, path = json.loads((await executor.execute(call())).value)
    assert (prefix, path[0]) == (str(tmp_path / "venv"), str(tmp_path))
    assert not [folder for folder in path if "daemon/runner" in folder]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import missing_module", "ModuleNotFoundError"),
        ("def run(:", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("import os; os._exit(0)", "exit code 0"),
        ("import os; os.abort()", "line 1"),
        ("other = 1", "no attribute 'run'"),
        ("run = 1", "not a function"),
    ],
)
async def test_a_failed_import_says_why(tmp_path, source, said):
    async with executor_of(tmp_path, source) as executor:
        run = await executor.execute(call())
    assert run.ending is Termination.NOT_STARTED
    assert said in run.stderr


async def test_an_import_that_hangs_is_given_up(tmp_path):
    async with executor_of(tmp_path, "import time\ntime.sleep(60)", import_timeout=0.5) as executor:
        run = await executor.execute(call())
        assert not survivors(tmp_path)
    assert run.ending is Termination.NOT_STARTED
    assert "within 0.5 s" in run.stderr
    assert 'target.py", line 2' in run.stderr


async def test_cancelling_during_the_import(tmp_path):
    async with executor_of(tmp_path, "import os\nos.system('sleep 60')") as executor:
        with anyio.move_on_after(0.2):
            await executor.execute(call())
        assert not survivors(tmp_path)


async def test_a_process_started_by_the_import_serves_all_runs(tmp_path):
    source = """
import os, subprocess
server = subprocess.Popen(['sleep', '60'])
def run():
    subprocess.Popen(['sleep', '61'], start_new_session=True)
    os.kill(server.pid, 0)
"""
    async with executor_of(tmp_path, source) as executor:
        assert [(await executor.execute(call())).code for _ in range(2)] == [0, 0]
        assert ["sleep", "61"] not in survivors(tmp_path)
    assert not survivors(tmp_path)


DAEMON = """
import anyio, pathlib, sys
from paretune.daemon.runner.local import LocalExecutor
from tests.daemon.runner.support import call, context, shell
folder, script = pathlib.Path(sys.argv[1]), sys.argv[2]
async def use(function, job):
    async with LocalExecutor(context(folder, function)) as executor:
        await executor.execute(job)
async def main():
    async with anyio.create_task_group() as group:
        group.start_soon(use, None, shell(script))
        group.start_soon(use, 'os:system', call(script))
        group.start_soon(use, 'hanging:run', call())
anyio.run(main)
"""


def test_killing_the_daemon_leaves_nothing(tmp_path):
    script = "trap '' TERM HUP; setsid sleep 60 & touch $TMPDIR/file $$.up; sleep 60"
    (tmp_path / "hanging.py").write_text(f"import os\nos.system({script!r})")
    argv = [sys.executable, "-c", DAEMON, tmp_path, script]
    with subprocess.Popen(argv, cwd=Path(__file__).parents[3]) as daemon:
        try:
            eventually(lambda: len(list(tmp_path.glob("*.up"))) == 3)
        finally:
            daemon.kill()
    eventually(lambda: not survivors(tmp_path) and not any((tmp_path / "scratch").iterdir()))
