"""What a target runner gets and what its output means, as irace 4 has it."""

import anyio
import pytest

from tests.daemon.target.test_runner import Measured

pytestmark = pytest.mark.anyio

RECORD = "printf '[%s]' \"$@\" > call; echo 1 1"
ACLIB = """printf '[%s]' "$@" > call
echo 'Result of this algorithm run: {"status": "SUCCESS", "cost": 3, "runtime": 1}'"""


def scenario(project, settings="", line="a", parameters='n "--n " c (4)', runner=RECORD):
    project.write("target-runner", f"#!/bin/sh\n{runner}").chmod(0o755)
    project.write("list.txt", line)
    project.write("parameters.txt", parameters)
    text = f'trainInstancesFile = "list.txt"\nmaxExperiments = 99\n{settings}'
    return project.read(project.write("scenario.txt", text))


def cmdline(text):
    return f"targetCmdline = '{text}'"


@pytest.mark.parametrize(
    ("settings", "line", "parameters", "ending"),
    [
        ("boundMax = 5", "a --best 7#known", 'n "--n " c (4)', "[1][7][a][--best][7][5][--n][4]"),
        ("", "'a b' -t \"c d\" $HOME", 'n "" c ("")', "[7][a b][-t][c d][$HOME]"),
        ("", "a", """n "-n " c ("'a b' c")\nm "-m=" c ('d e')""", "[a][-n][a b][c][-m=d e]"),
        ("", "a", """n "-o '" c (x)\nm "" c ("y'")""", "[a][-o][x y]"),
        ("", "a", 'n "-n " c ("$(id)")\nm "-m " r (0, 2)', "[a][-n][$(id)][-m][1]"),
        (
            cmdline("-i={instance} -b{bound} {targetRunnerArgs}"),
            "a 1",
            'n "" c (4)',
            "[-i=a][1][-b][4]",
        ),
        (
            cmdline('"{instance}" "{targetRunnerArgs}" 2>log'),
            "a 1",
            'n "-n " c (";")',
            "[a 1][-n ;]",
        ),
        (
            'targetRunnerLauncher = "sh"\n' + cmdline("-e {targetRunner} {targetRunnerArgs}"),
            "a",
            'n "" c (4)',
            "[4]",
        ),
    ],
)
async def test_command_lines(project, settings, line, parameters, ending):
    result = await project.run(scenario(project, settings, line, parameters))
    assert result.status == "success"
    assert (project.folder / "call").read_text().endswith(ending)


async def test_aclib_mode(project):
    settings = "aclib = 1; boundMax = 5; deterministic = 1"
    loaded = scenario(project, settings, "a 9", 'x "x" r (0, 0.0001)', ACLIB)
    assert (await project.run(loaded)).metrics["cost"] == 3
    call = "[--cutoff][5][--instance][a][9][--seed][7][--config][-x][0.00005]"
    assert (project.folder / "call").read_text() == call


@pytest.mark.parametrize(
    ("stdout", "stderr", "expected"),
    [
        ("731\n2.5\n", "", (731, 2.5)),
        ("731", "2.5\n", (731, 2.5)),
        ("solving\n731\n\n2.5", "a warning", (731, 2.5)),
        ("731 500000", "", (731, 500000)),  # in a unit of the runner's own
        ("1\n2\n3", "", "not 'COST'"),
        ("Inf 3", "", "rejected"),
        ("-Inf", "", "rejected"),
        ("", "", "not 'COST'"),
    ],
)
async def test_output(project, stdout, stderr, expected):
    execute = Measured(stdout=stdout, stderr=stderr)
    result = await project.run(scenario(project, "targetRunnerTimeout = 9"), execute=execute)
    if isinstance(expected, str):
        assert result.status == "crashed" and expected in result.cause
    else:
        assert (result.status, (result.metrics["cost"], result.runtime)) == ("success", expected)


async def test_the_timeout_is_on_the_wall_clock_only(project):
    jobs = []

    async def execute(job):
        jobs.append(job)
        return await Measured(stdout="1", cpu=12.0)(job)

    result = await project.run(scenario(project, "targetRunnerTimeout = 4"), execute=execute)
    assert (result.status, jobs[0].wall_limit) == ("success", 4)
    assert jobs[0].cpu_limit > 12


@pytest.mark.parametrize(
    ("runner", "status", "calls"),
    [
        ("[ $(wc -l < calls) = 2 ] && echo 1", "success", 2),
        ("exit 1", "crashed", 3),
        ("echo Inf", "crashed", 1),
    ],
)
async def test_retries(project, runner, status, calls):
    loaded = scenario(project, "targetRunnerRetries = 2", runner=f"echo >> calls; {runner}")
    assert (await project.run(loaded)).status == status
    assert len((project.folder / "calls").read_text()) == calls


async def test_overlapping_runs_never_share_both_ids(project):
    loaded, ids = scenario(project), []

    async def execute(job):
        ids.append(job.argv[1:3])
        await anyio.wait_all_tasks_blocked()
        return await Measured(stdout="1")(job)

    async with anyio.create_task_group() as group:
        for _ in range(3):
            group.start_soon(project.run, loaded, None, execute)
    await project.run(loaded, execute=execute)
    assert len(set(ids)) == 3 and ids[-1] == ids[0]
    assert {instance_id for _, instance_id in ids} == {"1"}
