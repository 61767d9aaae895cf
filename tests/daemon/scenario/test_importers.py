import pytest
from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.convert import convert
from paretune.protocol.sessions import Budget

SMAC = """\
# written from the root
algo-exec = ./wrapper --note "a # b" {x}   # the wrapper
execDir = bin
pcs-file = space.pcs
runObj = RUNTIME
overall_obj = MEAN10
cutoffTime = 5
target_run_cputime_limit = 5.0
instances = sets/train.txt
test-instance-dir = data
test-instance-suffix = .cnf
wallclock-limit 60
ta_run_limit = 20.0
algo_runs_timelimit = inf
outdir = out
inter-instance-obj = mean
approach = BASIC
N = 7
initial-incumbent = -mode 'a b'
"""
IRACE = """\
## A comment
parameterFile <- "../space.pcs"  # beside
execDir = '..'
targetRunnerLauncher = "sh"
targetRunner = "../bin/wrapper"
trainInstancesDir = "../data"
trainInstancesFile = "../sets/bare.txt"
testInstancesDir = ""
maxExperiments = 1e3; deterministic = TRUE
targetEvaluator = NULL
firstTest = 5L
"""


@pytest.fixture(autouse=True)
def files(project):
    project.script("bin/wrapper", "")
    project.write("data/a.cnf")
    project.write("data/b.txt")
    project.write("sets/train.txt", "../data/a.cnf")
    project.write("sets/bare.txt", "a.cnf")


def read(project, text, **options):
    return project.read(project.write("old/scenario.txt", text), **options)


def test_a_smac_scenario_with_aliases(project):
    scenario = read(project, SMAC)
    target = scenario.target
    assert target.command == (f"{project.folder}/bin/wrapper", "--note", "a # b", "{{x}}")
    assert (target.protocol, target.cutoff, target.deterministic) == ("smac2", 5, True)
    assert scenario.budget == Budget(wall_time=60, runs=20)
    assert scenario.objectives[0].statistic == "par10"
    assert [i.name for i in (*scenario.train, *scenario.test)] == [
        f"{project.folder}/data/a.cnf"
    ] * 2
    assert (scenario.search.strategy, scenario.search.basic_runs) == ("basic", 7)
    assert scenario.search.initial[0]["mode"] == "a b"
    assert scenario.notes[0].endswith("ignored: outdir.")


def test_the_launch_folder_is_found_from_elsewhere(project):
    scenario = read(project, SMAC, cwd=project.folder / "sets")
    assert scenario.target.folder == f"{project.folder}/bin"
    assert f"read from {project.folder}" in scenario.notes[0]


def test_paramils_has_its_own_defaults(project):
    scenario = read(project, "algo = true\nparamfile = space.pcs\ntunerTimeout = 30")
    target = scenario.target
    assert (target.protocol, target.cutoff, target.deterministic) == ("paramils", 10, False)


def test_no_cutoff_and_no_budget_are_noted(project):
    scenario = read(project, "algo = true\npcs-file = space.pcs\nrun_obj = quality")
    assert (scenario.target.cutoff, scenario.target.anytime) == (86400, True)
    assert ["one day" in scenario.notes[0], "no budget" in scenario.notes[1]] == [True, True]


def test_an_irace_scenario(project):
    scenario = read(project, IRACE, cwd=project.folder / "sets")
    assert scenario.target.command[:3] == ("sh", f"{project.folder}/bin/wrapper", "{config_id}")
    assert (scenario.target.folder, scenario.target.deterministic) == (str(project.folder), True)
    assert [instance.name for instance in scenario.train] == [f"{project.folder}/data/a.cnf"]
    assert (scenario.budget, scenario.objectives[0].name) == (Budget(runs=1000), "cost")
    assert scenario.notes[1].endswith("ignored: firstTest.")


def test_r_expressions_in_an_irace_scenario(project):
    more = """
        .hours <- 2L
        maxTime = .hours * 60^2 +  # goes on
          1e2
        parallel = parallel::detectCores(); testType = c("t-test", "#;)")[1]
        targetRunnerParallel <- function(runs, ...)
        {
          lapply(runs, identity)
        }
        targetRunnerRetries = 2
        """
    scenario = read(project, IRACE.replace("1e3", "0") + more)
    assert (scenario.budget, scenario.target.crash_retries) == (Budget(target_time=7300), 2)
    assert scenario.notes[1].endswith("firstTest, parallel, testType, targetRunnerParallel.")
    assert scenario.target.max_parallel is None
    assert read(project, IRACE + "parallel = 1").target.max_parallel == 1


def test_paramils_takes_seeds_from_a_seed_file_only(project):
    project.write("list", "5 12")
    text = "algo = true\nparamfile = space.pcs\ntunerTimeout = 30\ninstance_{}file = list"
    plain, seeded = (read(project, text.format(key)).train[0] for key in ("", "seed_"))
    assert (plain.name, plain.info, plain.seed) == ("5", "12", None)
    assert (seeded.name, seeded.info, seeded.seed) == ("12", "", 5)


@pytest.mark.parametrize(
    ("text", "old", "new", "line", "cause"),
    [
        (SMAC, "5.0", "6", 8, "contradicts cutoffTime on line 7"),
        (SMAC, "wallclock-limit", "walclock-limit", 12, "did you mean 'wallclock_limit'"),
        (SMAC, "20.0", "20,5", 13, "expected a number"),
        (SMAC, "RUNTIME", "speedup", 5, "only runtime, quality and runlength"),
        (SMAC, "space.pcs", "gone.pcs", 4, "does not exist"),
        (SMAC, "./wrapper", "./gone", 2, "does not exist"),
        (SMAC, "outdir = out", "= out", 15, "expected 'key = value'"),
        (SMAC, "algo-exec", "#", None, "no line 'algo = ...'"),
        (IRACE, "1e3", 'system("id")', 9, "R code is not run"),
        (IRACE, "1e3", "10 * .unknown", 9, "R code is not run"),
        (IRACE, "firstTest = 5L", 'source("more.R")', 11, "R code is not run"),
        (IRACE, "firstTest = 5L", 'instances = c("a",\n"b")', 11, "use trainInstancesFile"),
        (IRACE, "5L", "c(1,\n2", 11, "does not end"),
        (IRACE, "firstTest = 5L", 'targetCmdline = "{seed}"', 11, "must contain"),
        (IRACE, "NULL", '"./evaluate"', 10, "no races"),
        (IRACE, "bin/wrapper", "gone", 5, "does not exist"),
        ("# nothing", "", "", None, "no settings"),
    ],
    ids=lambda part: str(part)[:16],
)
def test_refusals(project, text, old, new, line, cause):
    with pytest.raises(InputError) as caught:
        read(project, text.replace(old, new))
    assert cause in caught.value.cause
    assert caught.value.line == line


@pytest.mark.parametrize("destination", ["old/new.toml", "new.toml", "data/.deep/new.toml"])
@pytest.mark.parametrize("text", [SMAC, SMAC + "MO = true", IRACE], ids=["smac", "mo", "irace"])
def test_a_converted_scenario_is_the_same(project, text, destination):
    old = read(project, text, objectives=["memory"])
    toml = convert(old.source, project.folder, ["memory"], project.folder / destination)
    new = project.read(project.write(destination, toml))
    assert new.objectives[-1].name == "memory"
    assert replace(new, name=old.name, source=old.source, notes=old.notes) == old
    assert f'space = "{project.folder}' not in toml
