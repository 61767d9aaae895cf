"""Each protocol from its own scenario file to a real wrapper's result."""

import os
import sys

import pytest

from paretune.daemon.scenario.objective_count import with_counted_costs
from tests.daemon.target.test_runner import Measured

pytestmark = pytest.mark.anyio

RECORD = "open('call', 'w').write('|'.join(sys.argv[1:]))\n"
PARAMS = "-mode|safe|-depth|3|-decay|1e-05"
CLASSIC = "algo = ./wrapper\nparamfile = space.pcs\ninstance_file = train.txt\ncutoff_time = 5\n"


def wrap(project, scenario, code, instances="a.cnf", name="scenario.txt"):
    project.script("wrapper", RECORD + code)
    project.write("a.cnf")
    project.write("train.txt", instances)
    project.write(name, scenario)
    return project.read(name)


def call(project):
    return (project.folder / "call").read_text()


async def test_paramils(project):
    code = "print('c hello\\nResult for ParamILS: SAT, 0.25, 17, 0,', sys.argv[5]); sys.exit(10)"
    scenario = wrap(project, CLASSIC + "tunerTimeout = 30\ncutoff_length = 900", code)
    result = await project.run(scenario, limit=1.5)
    assert call(project) == f"a.cnf||1.5|900|7|{PARAMS}"
    assert (result.status, result.runtime, result.answer) == ("success", 0.25, "SAT")
    assert result.metrics["runlength"] == 17


async def test_paramils_splits_values_and_takes_the_first_result(project):
    code = "print('Result for ParamILS: SAT, 2, 17, 4\\nResult for ParamILS: CRASHED, 0, 0, 0, 1')"
    scenario = wrap(project, CLASSIC + "tunerTimeout = 30\nrun_obj = quality", code)
    result = await project.run(scenario, mode="a b")
    assert "|-mode|a|b|" in call(project)
    assert (result.status, result.metrics["quality"]) == ("success", 4)


async def test_smac2(project):
    code = "print('Result of algorithm run: SUCCESS, 0, 0, -4.5, -1, some, remark')"
    scenario = wrap(project, CLASSIC + "runObj = QUALITY", code)
    result = await project.run(scenario, limit=1.5)
    assert call(project) == f"a.cnf|0|5|2147483647|-1|{PARAMS}"
    assert result.metrics["quality"] == -4.5
    assert result.runtime > 0


async def test_moparamils_with_three_costs(project):
    code = "print('Result for SMAC: SUCCESS, 1, 0, 9, 0\\nResult: TIMEOUT, 5, [0.5, 1e-05, 3], 0')"
    scenario = wrap(project, CLASSIC + "MO = true\ndeterministic = 0", code, "a.cnf best 12")
    scenario = await with_counted_costs(scenario, sys.executable, os.environ)
    result = await project.run(scenario)
    assert call(project) == f"a.cnf|best 12|5|2147483647|7|{PARAMS}"
    assert [result.metrics[goal.name] for goal in scenario.objectives] == [0.5, 1e-05, 3]
    assert result.status == "success"


def in_toml(protocol):
    return f"""
        space = "space.pcs"
        target = {{ command = ["./wrapper"], protocol = "{protocol}", cutoff = 5 }}
        instances.train = "train.txt"
        [objectives]
        error = "mean"
        size = "mean"
        """


async def test_aclib(project):
    code = (
        "print('Result of this algorithm run:',"
        """ '{"status": "SUCCESS", "cost": [2, 3], "runtime": 4}')\n"""
        "print('Result for ParamILS: SUCCESS, 1, -1, 0, 7')"
    )
    result = await project.run(wrap(project, in_toml("aclib"), code, name="s.toml"))
    assert call(project) == f"--instance|a.cnf|--cutoff|5|--seed|7|--config|{PARAMS}"
    assert (result.metrics["error"], result.metrics["size"], result.runtime) == (2, 3, 4)


async def test_smac3(project):
    code = "print('cost=0.5,2; runtime=0.01; status=SUCCESS; additional_info=x')"
    result = await project.run(wrap(project, in_toml("smac3"), code, name="s.toml"))
    assert call(project) == "--seed=7|--instance=a.cnf|--mode=safe|--depth=3|--decay=1e-05"
    assert (result.metrics["error"], result.metrics["size"], result.runtime) == (0.5, 2, 0.01)


IRACE = """
targetRunner = "./wrapper"
trainInstancesFile = "train.txt"
configurationsFile = "default.txt"
"""


def irace(project, more, code):
    project.write(
        "parameters.txt", 'kind "--" c (as, mmas)\nrho "--rho " r (0, 1)\n[global]\ndigits=6'
    )
    project.write("default.txt", "kind rho\nmmas 0.00001")
    return wrap(project, IRACE + more, code, "a.cnf --optimum 12")


async def test_irace(project):
    result = await project.run(irace(project, "maxExperiments = 100", "print(' 21.5 ')"))
    config_id, rest = call(project).split("|", 1)
    assert int(config_id) > 0
    assert rest == "1|7|a.cnf|--optimum|12|--mmas|--rho|0.00001"
    assert (result.status, result.metrics["cost"]) == ("success", 21.5)


@pytest.mark.parametrize(("limit", "status"), [(1.2, "capped"), (3, "timeout")])
async def test_an_irace_runner_that_reaches_its_bound(project, limit, status):
    more = "maxTime = 100; boundMax = 3; boundPar = 10"
    scenario = irace(project, more, "print(sys.argv[7], sys.argv[7])")
    result = await project.run(scenario, limit)
    assert (result.status, result.runtime) == (status, 2 if status == "capped" else 3)
    assert scenario.objectives[0].statistic == "par10"


@pytest.mark.parametrize(
    ("line", "limit", "status", "paid"),
    [
        ("Result for SMAC: unsat, 1, 0, 0, 1", 5, "success", 1),
        ("Final Result for this wrapper: SUCCESS, 5, 0, 0, 1", 5, "timeout", 5),
        ("Result for SMAC: TIMEOUT, 0, 0, 0, 1", 2, "capped", 2),
        ("Result for SMAC: TIMEOUT, 50, 0, 0, 1", 5, "timeout", 5),
        ("Result for SMAC: MEMOUT, 1, 0, 0, 1", 5, "memout", 1),
        ("Result for SMAC: WRONG ANSWER, 1, 0, 0, 1", 5, "wrong", 1),
        ("Result for SMAC: KILLED, 1, 0, 0, 1", 5, "crashed", 1),
        ("Result for SMAC: SAT, nan, 0, 0, 1", 5, "crashed", 1),
        ("Result for SMAC: SAT, 1", 5, "crashed", 1),
        ("Result for SMAC: ABORT, 1, 0, 0, 1", 5, "crashed", 1),
        ("solved", 5, "crashed", 1),
    ],
)
async def test_statuses(project, line, limit, status, paid):
    result = await project.run(wrap(project, CLASSIC, ""), limit, Measured(stdout=line))
    assert (result.status, result.runtime, result.abort) == (status, paid, "ABORT" in line)


@pytest.mark.parametrize(
    ("protocol", "line"), [("moparamils", "Result: SAT, 1, [2, 3], 0"), ("smac3", "cost=2,3")]
)
async def test_a_result_line_is_found_amid_a_long_log(project, protocol, line):
    code = f"log = 'c step\\n' * 50_000; print(log + {line!r} + '\\n' + log)"
    result = await project.run(wrap(project, in_toml(protocol), code, name="s.toml"))
    assert (result.metrics["error"], result.metrics["size"]) == (2, 3)


async def test_too_few_costs(project):
    scenario = wrap(project, in_toml("moparamils"), "", name="s.toml")
    result = await project.run(scenario, execute=Measured(stdout="Result: SUCCESS, 1, [2], 0"))
    assert result.cause == "it reported 1 costs where the scenario has error, size"


async def test_paramils_commands_may_need_a_shell(project):
    text = CLASSIC.replace("./wrapper", "SAY=3 ./wrapper $PWD") + "tunerTimeout = 9"
    code = "import os; print(f'Result for ParamILS: SAT, {os.environ[\"SAY\"]}, 0, 0, 1')"
    result = await project.run(wrap(project, text, code, "$(id)"))
    assert result.runtime == 3
    assert call(project).startswith(f"{project.folder}|$(id)||5|")
