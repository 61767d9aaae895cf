import signal

import pytest

from paretune.daemon.runner.helper.curve import MOST_POINTS
from paretune.daemon.runner.jobs import ProgressSource, Termination
from paretune.daemon.runner.local import LocalExecutor
from tests.daemon.runner.support import SPIN, call, context, python, shell, survivors
from tests.daemon.runner.test_functions import executor_of

pytestmark = pytest.mark.anyio

JSON = ProgressSource()
COST = ProgressSource(r"^o (?P<cost>\d+)", declared=True)


@pytest.fixture
async def execute(tmp_path):
    async with LocalExecutor(context(tmp_path)) as executor:
        yield executor.execute
    assert not survivors(tmp_path)


def values(run):
    return [point.values for point in run.curve]


async def test_points_are_stamped_with_cpu_and_wall_time_as_they_come(execute):
    source = """
import time
print('{"gap": 9, "note": "first", "bound": -Infinity}', flush=True)
while time.process_time() < 0.15: pass
print('log\\r{"bound": 2}\\r\\n{"gap": broken', flush=True)
time.sleep(0.6)
print('{"gap": 1}', end='')
"""
    live = []
    run = await execute(python(source, progress=JSON), on_curve=live.append)
    assert values(run) == [{"gap": 9}, {"gap": 9, "bound": 2}, {"gap": 1, "bound": 2}]
    first, second, third = run.curve
    assert first.cpu < 0.15 <= second.cpu <= third.cpu < 0.3
    assert third.wall - second.wall > 0.3
    assert live[0] == run.curve[:2]


async def test_one_json_line_is_a_curve_only_if_the_run_is_stopped(execute):
    line = """echo '{"gap": 3}'"""
    assert (await execute(shell(line, progress=JSON))).curve == ()
    stopped = await execute(shell(f"{line}; {SPIN}", progress=JSON, cpu_limit=0.02))
    assert values(stopped) == [{"gap": 3}]


async def test_a_flood_is_thinned_and_keeps_every_latest_value(execute):
    script = """seq 100000 | sed 's/^/o /; 777s/.*/{"bound": 5}/'; sleep 0.1; echo o 7 >&2"""
    run = await execute(shell(script, progress=COST))
    *flood, last = values(run)
    assert 20 < len(flood) < MOST_POINTS
    costs = [point.get("cost", 0) for point in flood]
    assert costs == sorted(costs)
    assert costs[-1] > 50_000
    assert last == {"cost": 7, "bound": 5}


@pytest.mark.parametrize(
    ("script", "number", "costs"),
    [
        ("trap 'echo o 1; exit' TERM; echo o 2; SPIN", signal.SIGTERM, [2, 1]),
        ("trap 'echo o 1; exit' USR1; echo o 2; SPIN", signal.SIGUSR1, [2, 1]),
        ("trap 'echo o 1; exit' TERM; echo o 2; SPIN", signal.SIGKILL, [2]),
        ("(trap 'sleep 0.05; echo o 1; exit' TERM; SPIN) & wait", signal.SIGTERM, [1]),
        ("echo o 22; printf 'o 1'; SPIN", signal.SIGTERM, [22]),
    ],
)
async def test_whole_lines_of_last_words_count(execute, script, number, costs):
    job = shell(script.replace("SPIN", SPIN), progress=COST, stop_signal=number, cpu_limit=0.05)
    run = await execute(job)
    assert run.ending is Termination.CPU_LIMIT
    assert [each["cost"] for each in values(run)] == costs


async def test_a_run_that_ignores_the_signal_pays_for_its_grace(execute):
    run = await execute(shell(f"trap '' TERM; {SPIN}", stop_signal=signal.SIGTERM, cpu_limit=0.02))
    assert run.ending is Termination.CPU_LIMIT
    assert 0.03 < run.cpu < 1


async def test_a_generator_reports_by_yield(tmp_path):
    source = """
def run(ending):
    yield {"loss": 2, "epoch": 1}
    yield {"loss": 1}
    while ending == "never": pass
    if ending == "badly": yield 3
    return {"loss": 0} if ending == "returning" else None
"""
    async with executor_of(tmp_path, source) as executor:
        never, last, returning, badly = [
            await executor.execute(call(ending, progress=JSON, cpu_limit=0.1))
            for ending in ("never", "last", "returning", "badly")
        ]
    assert values(never) == values(last) == [{"loss": 2, "epoch": 1}, {"loss": 1, "epoch": 1}]
    assert (never.value, last.value, returning.value) == (None, '{"loss": 1}', '{"loss": 0}')
    assert "yielded 3" in badly.stderr
