import msgspec
import pytest

from paretune.daemon.evaluation.bound_scenario import problem_of
from paretune.daemon.evaluation.imported import imported_outcomes
from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.run_tables.new_runs import new_runs
from paretune.daemon.scenario.run_tables.read import read_run_table
from paretune.daemon.space import Space

SCENARIO = """\
space = "space.pcs"
[target]
cutoff = 10
[instances]
train = ["easy/a.cnf", "easy/b.cnf", "hard/b.cnf"]
[objectives]
runtime = {}
score = { maximize = true }
"""
TABLE = """\
instance,mode,depth,decay,boost,status,runtime,score
easy/a.cnf,fast,3,0.5,on,success,1.25,7
easy/b.cnf,a b,40,0.001,,timeout,10,
hard/b.cnf,safe,1,1,,success,2,-0.5
"""


@pytest.fixture
def scenario(project):
    project.write("scenario.toml", SCENARIO)
    return project.read()


def outcomes(scenario, table):
    problem = problem_of(scenario, space := Space(scenario.space))
    names = [instance.name for instance in scenario.instances]
    found = imported_outcomes([msgspec.json.encode(table)], problem, names)
    return [
        (space.values(config), case.instance, run.status, run.runtime, run.costs)
        for config, case, run in found
    ]


@pytest.fixture
def read(project, scenario):
    return lambda text: read_run_table(project.write("runs.csv", text), scenario)


EXPECTED = [
    ({"mode": "fast", "depth": 3, "decay": 0.5, "boost": "on"}, 0, "success", 1.25, (1.25, -7)),
    ({"mode": "a b", "depth": 40, "decay": 0.001}, 1, "timeout", 10, ()),
    ({"mode": "safe", "depth": 1, "decay": 1}, 2, "success", 2, (2, 0.5)),
]
OPTUNA = """\
,number,values_0,values_1,datetime_start,duration,params_boost,params_decay,params_depth,params_mode,user_attrs_instance,state
0,0,1.25,7.0,2027-01-04 10:00:00.1,0 days 00:00:01.5,on,0.5,3.0,fast,/far/away/easy/a.cnf,COMPLETE
1,1,,,2027-01-04 10:00:01.1,0 days 00:00:00.1,,0.5,,,,FAIL
2,2,11,0,2027-01-04 10:00:02.1,0 days 00:00:11,,0.001,40.0,a b,easy/b.cnf,COMPLETE
3,3,2,-0.5,2027-01-04 10:00:03.1,0 days 00:00:02,,1.0,1.0,safe,hard/b.cnf,COMPLETE
4,4,3,1,2027-01-04 10:00:04.1,0 days 00:00:02,,1.0,2.0,safe,hard/b.cnf,PRUNED
5,5,,,2027-01-04 10:00:05.1,,,,,,,RUNNING
"""


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        OPTUNA,
        "\ufeffRuns, by mode\r\n\r\n" + TABLE.title().split("\n")[0] + TABLE[TABLE.index("\n") :],
        TABLE.replace(",", ";").replace("1.25", "1,25").replace("0.", "0,") + "Total;;;;;;13;\n",
        TABLE.replace(",", "\t").replace("easy/a", "a").replace("\t\t", "\tNA\t"),
        "".join(f"{at or '#'},{line}\n" for at, line in enumerate(TABLE.splitlines())),
        "".join(f"{f'{at},' if at else ''}{line}\n" for at, line in enumerate(TABLE.splitlines())),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(scenario, read, text):
    assert outcomes(scenario, read(text).table) == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (",40,", ",400,", 3, "outside the range of 'depth'"),
        (",40,", ",,", 3, "no value for 'depth'"),
        ("safe", "slow", 4, "not a value of 'mode'"),
        ("hard/b", "b", 4, "several instances end in"),
        ("hard/b", "hard/a", 4, "no instance of the scenario"),
        ("timeout", "success", 3, "its score is blank"),
        ("timeout", "done", 3, "the status 'done'"),
        ("1.25", "fast", 2, "no number"),
        ("1.25", "-1", 2, "negative"),
        ("1.25", '"1,250"', 2, "the comma in '1,250' is unclear"),
        ("1.25", '"1,25"', 2, "the point in '0.5' is unclear"),
        (",-0.5", "", 4, "7 values under 8 headings"),
        ("depth", "deptth", 1, "rename it to 'depth'"),
        ("depth", "params_width", 1, "unknown parameter 'width'"),
        ("score", "points", 1, "the objective 'score'"),
        ("status", "score", 1, "two columns are named 'score'"),
        ("instance", "file", 1, "no column is named 'instance'"),
    ],
)
def test_a_bad_table_is_refused_by_line_and_cause(read, old, new, line, cause):
    with pytest.raises(InputError, match=f"runs.csv:{line}: .*{cause}"):
        read(TABLE.replace(old, new))


def test_columns_that_are_missing_or_unknown_are_named(read):
    notes = read("instance,depth,who,runtime,score\na.cnf,2,me,1,1\n").notes
    assert "who" in notes[0] and "mode, decay, boost" in notes[1]


def test_only_what_a_table_has_gained_is_new(project, scenario):
    first = new_runs(project.write("runs.csv", TABLE), scenario, b"")
    longer = project.write("runs.csv", TABLE + TABLE.splitlines()[1])
    report = new_runs(longer, scenario, first.digests).report
    assert (report.added, report.known, report.total) == (1, 3, 4)


def test_runs_follow_edits_of_the_scenario(project, read):
    table = read("instance,depth,runtime,score\na.cnf,2,1,1\na.cnf,3,6,1\na.cnf,90,1,1\n").table
    space = (project.folder / "space.pcs").read_text()
    project.write("space.pcs", space.replace("[safe]", "[a b]").replace("100]", "50]"))
    project.write("scenario.toml", SCENARIO.replace("cutoff = 10", "cutoff = 5"))
    found = outcomes(project.read(), table)
    assert [(values["mode"], values["depth"], status) for values, _, status, *_ in found] == [
        ("safe", 2, "success"),
        ("safe", 3, "timeout"),
    ]


def test_a_time_to_minimise_needs_a_cutoff_also_with_nothing_to_run(project):
    project.write("scenario.toml", SCENARIO.replace("[target]\ncutoff = 10\n", ""))
    with pytest.raises(InputError, match="needs 'cutoff'"):
        project.read()
