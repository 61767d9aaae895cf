import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from paretune.daemon.inputs import finite
from paretune.daemon.runner.jobs import Measurement, Termination
from paretune.daemon.space import Space

pytestmark = pytest.mark.anyio

PLAIN = 'command = ["true", "{params}"]\n'
TOLD = 'command = ["true", "{params}", "{cutoff}"]\n'
GAP = '[objectives]\ngap = "mean"\nruntime = "par10"'


class Measured:
    """Stands for a run that went as given, and keeps the jobs that it was asked for."""

    def __init__(self, ending=Termination.EXITED, **measured):
        self.jobs = []
        self._run = Measurement(
            ending=ending, **{"cpu": 1.0, "wall": 1.0, "memory": 5.0} | measured
        )

    async def __call__(self, job):
        self.jobs.append(job)
        return self._run


async def test_a_command_gets_active_parameters_in_their_own_types(project):
    project.script("solver", "print(sys.argv[1:])")
    scenario = project.load(
        'command = ["./solver", "-d{depth}", "{params}", "{seed}", "{cutoff}", "{instance}"]\n'
        'param_format = "-{name} {value}"',
        "[instances]\ntrain = ['= $(id) \"x']",
    )
    result = await project.run(scenario, mode="a b")
    words = ["-d3", "-mode", "a b", "-decay", "1e-05", "7", "10", '= $(id) "x']
    assert (result.status, result.stdout.strip()) == ("success", str(words))
    assert result.metrics.keys() == {"runtime", "wall_time", "memory"}


async def test_a_function_and_the_line_that_repeats_it(project):
    project.write("helper.py", "OFFSET = 1")
    project.write(
        "target.py",
        """\
        from helper import OFFSET
        def run(config, instance, seed, cutoff):
            return {"gap": config["depth"] + OFFSET + seed + cutoff, "answer": instance}
        """,
    )
    scenario = project.load('function = "target.py:run"', f'{GAP}\n[instances]\ntrain = ["it\'s"]')
    result = await project.run(scenario)
    assert (result.metrics["gap"], result.answer) == (21, "it's")
    space = Space(scenario.space)
    runner = scenario.target_runner(space)
    runner.context(sys.executable, {})
    line = runner.command_line(space.default, scenario.train[0], 7, 10)
    assert "'gap': 21" in subprocess.check_output(line, shell=True, text=True, cwd="/")
    assert line.count("""'"'"'""") == 1  # only the instance's own apostrophe is escaped


@pytest.mark.parametrize(
    ("stdout", "cause"),
    [
        ("", "no line with a JSON object"),
        ('{"gap": NaN}', "gap is nan"),
        ('{"gap": -Infinity}', "gap is -inf"),
        ('{"gap": 1e999}', "gap is inf"),
        ('{"gap": -1.7e308}', "not a usable"),
        ('{"gap": "small"}', "gap is 'small'"),
        ('{"gap": null}', "gap is None"),
        ('{"other": 1}', "no gap"),
        ('{"gap": 0}\n{"gap": inf}', "not valid JSON"),
        ('{"gap": ' + "[" * 100_000, "not valid JSON"),
        ('{"gap": 0, "status": "fine"}', "status 'fine'"),
        ('{"gap": 0, "status": "crashed", "cause": "no basis"}', "no basis"),
    ],
    ids=lambda text: text[:20],
)
async def test_a_bad_report_is_a_failure_with_its_cause(project, stdout, cause):
    result = await project.run(project.load(PLAIN, GAP), execute=Measured(stdout=stdout))
    assert result.status == "crashed"
    assert cause in result.cause


async def test_the_last_object_counts_and_measures_are_our_own(project):
    stdout = '{"gap": 9}\r\n{"gap": 2, "runtime": 0, "nodes": 4, "odd": NaN}\r\n{1, 2}\nbye'
    result = await project.run(project.load(PLAIN, GAP), execute=Measured(stdout=stdout))
    assert result.metrics == {"gap": 2, "nodes": 4, "runtime": 1, "wall_time": 1, "memory": 5}


@pytest.mark.parametrize(("gap", "refused"), [(-2, True), (-1e-12, False), (0, False)])
async def test_a_geomean_of_negative_values_ends_the_session(project, gap, refused):
    scenario = project.load(PLAIN, '[objectives]\ngap = "geomean"')
    result = await project.run(scenario, execute=Measured(stdout=json.dumps({"gap": gap})))
    assert result.abort == ("no geomean" in result.cause) == refused


async def test_patterns_and_answers(project):
    scenario = project.load(
        PLAIN + "answer_pattern = '^s (\\w+)$'", "[objectives]\ngap = { pattern = 'gap: (\\S+)' }"
    )
    stdout = "gap: 5\r\ngap: 1.5e-1\r\ns SATISFIABLE\r\n"
    result = await project.run(scenario, execute=Measured(stdout=stdout))
    assert (result.metrics["gap"], result.answer) == (0.15, "SAT")
    assert "matches" in (await project.run(scenario, execute=Measured())).cause


@pytest.mark.parametrize("filler", ["c 123456789 é\r\n", "-12345 "], ids=["lines", "one line"])
async def test_a_report_is_found_anywhere_in_a_long_output(project, filler):
    code = f"""
        filler = {filler!r} * 200_000
        print('o 1000\\n{{"size": 1}}', filler, "took 1234 ms", filler)
        print('o 20\\r\\ns SAT\\r\\n{{"size": 2}}\\n', filler)
        print("nodes: 7", filler, file=sys.stderr)
        """
    project.script("solver", code)
    objectives = r"""
        [objectives]
        cost = { pattern = '^o (\d+)$' }
        took = { pattern = '(\d+) ms' }
        nodes = { pattern = '^nodes: (\d+)' }
        size = "mean"
        """
    scenario = project.load("command = ['./solver']\nanswer_pattern = '^s (.*)'", objectives)
    result = await project.run(scenario)
    assert result.metrics.items() >= {"cost": 20, "took": 1234, "nodes": 7, "size": 2}.items()
    assert result.answer == "SAT"


async def test_a_failed_run_shows_its_files_and_its_command_keeps_them(project, tmp_path):
    project.write(
        "s.sh",
        "cd $TMPDIR; mkdir a; seq 9999 > a/log; head -c 9 /dev/zero > core; mkfifo f; exit 3",
    )
    scenario = project.load('command = ["sh", "s.sh"]')
    files = {file.name: file for file in (await project.run(scenario)).files}
    assert files.keys() == {"a/log", "core"}
    assert (files["core"].size, files["core"].end, files["a/log"].end[-5:]) == (9, "", "9999\n")
    space = Space(scenario.space)
    line = scenario.target_runner(space).command_line(space.default, scenario.train[0], 7, 10, True)
    env = os.environ | {"TMPDIR": str(tmp_path)}
    again = subprocess.run(line, shell=True, capture_output=True, text=True, env=env)
    assert again.returncode == 3
    assert Path(again.stderr.split()[-1], "a/log").stat().st_size == files["a/log"].size


@pytest.mark.parametrize(
    ("target", "limit", "measured", "status", "paid"),
    [
        (PLAIN, 2, {"ending": Termination.CPU_LIMIT, "cpu": 2.1}, "capped", 2.1),
        (PLAIN, 10, {"ending": Termination.CPU_LIMIT, "cpu": 10.1}, "timeout", 10.1),
        (PLAIN, 10, {"cpu": 10.1}, "timeout", 10.1),
        (PLAIN, 10, {"ending": Termination.WALL_LIMIT, "cpu": 0.0}, "timeout", 10),
        (PLAIN, 2, {"stdout": '{"status": "timeout"}'}, "timeout", 1),
        (PLAIN, 10, {"ending": Termination.MEMORY_LIMIT}, "memout", 1),
        (PLAIN + "memory_limit = 4", 10, {}, "memout", 1),
        (PLAIN, 10, {"code": 1, "stderr": "Traceback\nMemoryError"}, "memout", 1),
        (PLAIN, 10, {"ending": Termination.SIGNALLED, "code": 11}, "crashed", 1),
        (PLAIN, 10, {"ending": Termination.NOT_STARTED}, "crashed", 1),
        (PLAIN, 10, {"code": 10}, "crashed", 1),
        (PLAIN + "success_codes = [10, 20]", 10, {"code": 10}, "success", 1),
        (PLAIN + "answer_codes = { 10 = 'SAT' }", 10, {"code": 0}, "crashed", 1),
        (PLAIN + "answer_pattern = '^s (.*)'", 10, {"stdout": "s UNKNOWN"}, "crashed", 1),
        (TOLD, 10, {"cpu": 9.8, "wall": 10.01}, "timeout", 9.8),
        (TOLD + "success_codes = [10]", 10, {"cpu": 9.8}, "timeout", 9.8),
    ],
)
async def test_how_a_run_ends(project, target, limit, measured, status, paid):
    result = await project.run(project.load(target), limit, Measured(**measured))
    assert (result.status, result.runtime) == (status, paid)
    assert bool(result.cause) == (status != "success")


@pytest.mark.parametrize(("seconds", "cause"), [(1.0, "it reported"), (9.9, "not done within")])
async def test_a_timeout_is_blamed_on_the_cutoff_only_near_it(project, seconds, cause):
    run = Measured(cpu=seconds, stdout='{"status": "timeout"}')
    assert (await project.run(project.load(PLAIN), 10, run)).cause.startswith(cause)


@pytest.mark.parametrize(
    ("target", "rest", "limit", "allowed"),
    [(TOLD, GAP, 10, 11), (TOLD, GAP, 2, 2), (TOLD, "", 10, 10), (PLAIN, GAP, 10, 10)],
)
async def test_only_an_anytime_solver_gets_grace(project, target, rest, limit, allowed):
    run = Measured(cpu=10.2, stdout='{"gap": 3}')
    result = await project.run(project.load(target, rest), limit, run)
    assert run.jobs[0].cpu_limit == allowed < run.jobs[0].wall_limit
    assert target == PLAIN or run.jobs[0].argv[-1] == "10"
    assert limit < 10 or result.status == ("success" if allowed > 10 else "timeout")


@pytest.mark.parametrize(
    ("report", "limit", "status", "paid"),
    [
        ({"runtime": 7, "gap": 1}, 10, "success", 7),
        ({"runtime": 7, "gap": 1}, 0.5, "capped", 0.5),
        ({"status": "timeout"}, 0.5, "capped", 0.5),
        ({"status": "timeout"}, 10, "timeout", 10),
        ({"runtime": 70, "gap": 1}, 10, "timeout", 10),
        ({"status": "crashed", "runtime": 2}, 10, "crashed", 2),
        ({"gap": 1}, 10, "crashed", 0),
        ({"runtime": -1, "gap": 1}, 10, "crashed", 0),
    ],
)
async def test_a_simulated_target(project, report, limit, status, paid):
    run = Measured(stdout=json.dumps(report))
    result = await project.run(project.load(TOLD + "simulated = true", GAP), limit, run)
    assert (result.status, result.runtime) == (status, paid)
    assert float(run.jobs[0].argv[-1]) == limit < run.jobs[0].cpu_limit


async def test_a_checker_reads_all_output_and_can_reject(project):
    project.script("solver", "print('v 1\\n' * 200_000, sys.argv[1])")
    project.script(
        "check",
        """
        text = sys.stdin.read()
        sys.exit(0 if text.count("v") == 200_000 and "safe" in text else "bad " + sys.argv[1])
        """,
    )
    scenario = project.load(
        'command = ["./solver", "{mode}"]\nchecker = ["./check", "{instance}"]',
        '[instances]\ntrain = ["i1"]',
    )
    assert (await project.run(scenario)).status == "success"
    result = await project.run(scenario, mode="fast")
    assert (result.status, result.cause) == ("wrong", "the checker rejected it: bad i1")


async def test_a_passing_failure_is_tried_again_until_it_lasts(project):
    project.write("s.sh", 'echo >> tries; [ "$(wc -l < tries)" = 3 ] || exit 75')
    scenario = project.load(
        'command = ["sh", "s.sh"]\nretry_codes = [75]\nretries = 2\nretry_delay = 0.001'
    )
    assert (await project.run(scenario)).status == "success"
    result = await project.run(scenario)
    assert (result.abort, result.runtime) == (True, 0)
    assert (project.folder / "tries").read_text() == "\n" * 6


async def test_identity_holds_what_changes_a_result_and_no_more(project):
    def identity(*parts, **options):
        scenario = project.load(*parts, **options)
        return scenario.target_runner(Space(scenario.space)).identity()

    plain = identity(PLAIN)
    assert plain == identity(PLAIN, cutoff=5) == identity(PLAIN + "pin = true")
    assert plain == identity(PLAIN, '[objectives]\nmemory = "q90"\n[budget]\nruns = 5')
    assert identity(TOLD + "simulated = true") == identity(TOLD + "simulated = true", cutoff=5)
    changes = ["memory_limit = 9", "cores = 2", "success_codes = [1]", 'checker = ["true"]']
    changes += ['answer_codes = { 0 = "SAT" }', 'answer_codes = { 0 = "UNSAT" }']
    others = [identity(PLAIN + change) for change in changes]
    others += [plain, identity(TOLD), identity(TOLD, cutoff=5), identity(PLAIN, GAP)]
    others.append(identity(PLAIN, "[objectives]\ngap = { pattern = 'x' }"))
    others.append(identity(PLAIN, GAP.replace("mean", "geomean")))
    assert len(set(others)) == len(others)


PIECES = [
    *(
        "Result: ",
        "Result for SMAC: ",
        "Result of this algorithm run: ",
        "SUCCESS",
        "TIMEOUT",
        ", ",
    ),
    *("[", "]", "{", "}", '"cost": ', '"gap": ', '"status": ', '"\\ud800"', '"runtime": ', "cost="),
    *("1", "-1", "nan", "NaN", "1e999", "9" * 400, "null", ";", " ", "\n", '"answer": ', ": "),
]


@pytest.mark.parametrize("protocol", ["plain", "smac2", "moparamils", "aclib", "smac3", "irace"])
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=14))
async def test_any_output_gives_a_sound_result(project, protocol, pieces):
    scenario = project.load(PLAIN, GAP)
    scenario = replace(scenario, target=replace(scenario.target, protocol=protocol))
    result = await project.run(scenario, execute=Measured(stdout="".join(pieces)))
    assert all(finite(value) is not None for value in (*result.metrics.values(), result.runtime))
    assert "gap" in result.metrics if result.status == "success" else result.cause.encode()
