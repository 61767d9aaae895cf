import os
import resource
import signal
from pathlib import Path

import anyio
import psutil
import pytest

from paretune.daemon.runner.jobs import Termination
from paretune.daemon.runner.local import LocalExecutor
from tests.daemon.runner.support import SPIN, context, job, python, shell, survivors

pytestmark = pytest.mark.anyio

BURN = "import time\nwhile time.process_time() < 0.15: pass"


@pytest.fixture
async def execute(tmp_path):
    async with LocalExecutor(context(tmp_path, SECRET="s3")) as executor:
        yield executor.execute
    assert not survivors(tmp_path)
    assert not any((tmp_path / "scratch").iterdir())


async def test_reports_output_and_exit_code(execute, tmp_path):
    run = await execute(shell("cat; pwd; echo $SECRET >&2; exit 20", stdin="in\n"))
    assert (run.ending, run.code) == (Termination.EXITED, 20)
    assert (run.stdout, run.stderr) == (f"in\n{tmp_path}\n", "s3\n")


async def test_arguments_stay_text(execute):
    words = ["a b", "$(false)", "'\"", "", "é"]
    run = await execute(job("printf", "%s\n", *words))
    assert run.stdout.splitlines() == words


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("no-such-solver", "not found on PATH"),
        ("./plain", "chmod +x"),
        ("./bare", "#!/bin/sh"),
        ("./windows", "Windows line ends"),
        ("a\0b", "null"),
    ],
)
async def test_says_why_a_program_cannot_start(execute, tmp_path, program, cause):
    for name, text in {"plain": "", "bare": "true\n", "windows": "#!/bin/sh\r\n"}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o644 if name == "plain" else 0o755)
    run = await execute(job(program))
    assert run.ending is Termination.NOT_STARTED
    assert cause in run.stderr
    assert (await execute(job("true"))).ending is Termination.EXITED


async def test_programs_are_found_on_the_submitters_path(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/solver").symlink_to("/bin/sh")
    async with LocalExecutor(context(tmp_path, PATH=str(tmp_path / "bin"))) as executor:
        assert (await executor.execute(job("solver", "-c", "echo mine"))).stdout == "mine\n"


@pytest.mark.parametrize(
    "script",
    [
        SPIN,
        f"({SPIN}) & wait",
        f"trap '' TERM; ({SPIN}) & ({SPIN}) & wait",
        f"setsid sh -c '{SPIN}' & sleep 60",
        f"( ({SPIN}) & ); sleep 60",
        "while :; do /bin/true; done",
        "while :; do (/bin/true &); done",
    ],
)
async def test_cpu_limit_covers_the_tree(execute, tmp_path, script):
    run = await execute(shell(script, cpu_limit=0.1))
    assert run.ending is Termination.CPU_LIMIT
    assert 0.1 <= run.cpu < 1
    assert not survivors(tmp_path)


async def test_wall_limit_ends_a_sleeper(execute):
    run = await execute(shell("echo before; sleep 60", wall_limit=0.3))
    assert (run.ending, run.stdout) == (Termination.WALL_LIMIT, "before\n")
    assert run.cpu < 0.1 < 0.3 <= run.wall < 30


@pytest.mark.parametrize(
    "source",
    [
        "x = b'x' * (100 << 20)",
        "import time; x = b'x' * (100 << 20); time.sleep(60)",
        "import os, time; os.fork(); os.fork(); x = b'x' * (25 << 20); time.sleep(60)",
    ],
)
async def test_memory_limit(execute, source):
    run = await execute(python(source, memory_limit=70))
    assert run.ending is Termination.MEMORY_LIMIT
    assert run.memory > 70


async def test_pages_shared_by_forks_count_once(execute):
    source = "import os, time; x = b'x' * (60 << 20); os.fork(); os.fork(); time.sleep(0.3)"
    assert 60 < (await execute(python(source))).memory < 110


async def test_memory_is_the_targets_own(execute):
    await execute(shell("cat", stdin="x" * 2**24, keep_stdout=2**26))
    assert (await execute(job("true", stdin="x" * 10**7))).memory < 10


async def test_tiny_targets_tie_on_memory_however_long_the_helper_has_served(execute):
    assert len({(await execute(shell(f"seq {100 * n}"))).memory for n in range(30)}) == 1


@pytest.mark.parametrize("script", ["$0 | cat", "($0 &) | cat"])
async def test_cpu_of_children_and_orphans_counts(execute, tmp_path, script):
    (tmp_path / "burn.py").write_text(BURN)
    burn = " ".join(python("").argv[:3]) + " burn.py"
    assert 0.15 <= (await execute(job("sh", "-c", script, burn))).cpu < 0.29


async def test_cpu_counts_under_a_parent_that_ignores_its_children(execute):
    source = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
while True:
    if not os.fork():
        while time.process_time() < 0.15: pass
        os._exit(0)
    try: os.wait()
    except ChildProcessError: pass
"""
    assert (await execute(python(source, cpu_limit=0.25))).ending is Termination.CPU_LIMIT


@pytest.mark.parametrize(
    "script", ["sleep 60 &", "setsid sleep 60 &", "(trap '' TERM; setsid sleep 60 &) &"]
)
async def test_leftovers_die_and_do_not_stall_the_run(execute, tmp_path, script):
    run = await execute(shell(f"{script} sleep 0.05; echo done"))
    assert (run.ending, run.stdout) == (Termination.EXITED, "done\n")
    assert run.wall < 30
    assert not survivors(tmp_path)


async def test_a_process_that_keeps_changing_its_pid_is_caught(execute, tmp_path):
    source = """
import os, time
if os.fork(): time.sleep(60)
end = time.time() + 20
while time.time() < end:
    if os.fork(): os._exit(0)
    os.setsid()
open('escaped', 'w')
"""
    assert (await execute(python(source, cpu_limit=0.1))).ending is Termination.CPU_LIMIT
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("blow", ["kill 0", "kill -9 0", "kill -9 $PPID", "kill -STOP $PPID"])
async def test_signalling_the_group_or_the_helper_fails_the_run(execute, tmp_path, blow):
    run = await execute(shell(f"touch $TMPDIR/x; setsid sleep 60 & {blow}; sleep 60"))
    assert run.ending is Termination.SIGNALLED
    assert not survivors(tmp_path)
    assert not list((tmp_path / "scratch").rglob("x"))
    assert (await execute(shell("echo fine"))).stdout == "fine\n"


async def test_cancelling_returns_when_the_tree_is_dead(execute, tmp_path):
    async with anyio.create_task_group() as group:
        group.start_soon(execute, shell(f"setsid sleep 60 & touch up; {SPIN}"))
        while not (tmp_path / "up").exists():
            await anyio.sleep(0.01)
        group.cancel_scope.cancel()
    assert not survivors(tmp_path)
    assert (await execute(shell("echo next"))).stdout == "next\n"


async def test_cancelling_at_any_moment_never_mixes_up_answers(execute):
    for step in range(30):
        with anyio.move_on_after(step / 10_000):
            await execute(shell("echo cancelled"))
        assert (await execute(shell(f"echo {step}"))).stdout == f"{step}\n"


async def test_huge_output_keeps_whole_lines_of_both_ends(execute):
    script = "echo first; yes 123456 | head -n 1000000 | tee /dev/stderr; printf 'last\\377'"
    run = await execute(shell(script))
    lines = run.stdout.splitlines()
    assert (lines[0], lines[-1]) == ("first", "last\ufffd")
    assert set(lines[1:-1]) == {"123456", "[output left out]"}
    assert len(run.stdout) < 300_000
    assert len(run.stderr) < 17_000


async def test_more_output_is_kept_on_request(execute):
    text = "line\n" * 500_000
    assert (await execute(job("cat", stdin=text, keep_stdout=2**22))).stdout == text


async def test_each_run_has_its_own_temporary_folder(execute, tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/file").touch()
    script = "cd $TMPDIR; ls -A; pwd; mkdir -p a/b; chmod 0 a; ln -s $MARK/kept link"
    first, second = [Path((await execute(shell(script))).stdout.strip()) for _ in range(2)]
    assert first != second
    assert first.is_relative_to(tmp_path)
    assert not first.exists()
    assert (tmp_path / "kept/file").exists()
    untouched = Path((await execute(shell("echo $TMPDIR"))).stdout.strip())
    assert not untouched.exists()
    await execute(shell("rm -r $(dirname $TMPDIR)"))
    assert (await execute(shell("cd $TMPDIR"))).code == 0


async def test_signals_and_descriptors_are_clean(execute):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        run = await execute(job("grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"))
    finally:
        signal.signal(signal.SIGHUP, before)
    # The C library keeps signals 32 and 33 to itself.
    assert [int(mask, 16) % 2**31 for mask in run.stdout.split()[1::2]] == [0, 0]
    assert (await execute(job("ls", "/proc/self/fd"))).stdout.split() == ["0", "1", "2", "3"]
    files = int((await execute(shell("ulimit -n"))).stdout)
    assert files <= resource.getrlimit(resource.RLIMIT_NOFILE)[0]


async def test_pinning_lasts_one_run(execute):
    mine = sorted(os.sched_getaffinity(0))
    where = python("import os; print(sorted(os.sched_getaffinity(0)))")
    assert (await execute(where, mine[-1:])).stdout == f"{mine[-1:]}\n"
    assert (await execute(where)).stdout == f"{mine}\n"


async def test_the_pool_grows_and_leaks_nothing(tmp_path):
    me = psutil.Process()
    before = me.num_fds(), set(me.children())
    meeting = shell("touch $$.here; until [ $(ls *.here | wc -l) = 3 ]; do sleep 0.01; done")
    async with LocalExecutor(context(tmp_path)) as executor, anyio.create_task_group() as group:
        for _ in range(3):
            group.start_soon(executor.execute, meeting)
    assert len(list(tmp_path.glob("*.here"))) == 3
    assert me.num_fds() <= before[0]
    assert set(me.children()) <= before[1]


async def test_reports_loaded_programs_once_and_never_products(execute, tmp_path):
    script = "cp /bin/sleep $TMPDIR/sleep; cp /bin/sleep sleep; $TMPDIR/sleep 1 & ./sleep 1 &"
    first = await execute(shell(script + " sleep 0.3"))
    assert os.path.realpath("/bin/sleep") in first.loaded
    assert not [path for path in first.loaded if path.startswith(str(tmp_path))]
    assert not set(first.loaded) & set((await execute(shell("sleep 0.05"))).loaded)
