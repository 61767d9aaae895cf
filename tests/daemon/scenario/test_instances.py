import pytest

from paretune.daemon.inputs import InputError

WRAPPER = 'command = ["true"]\nprotocol = "smac2"'


@pytest.fixture
def files(project):
    names = ["data/a.cnf", "data/b c.cnf", "data/deep/d.cnf.gz"]
    return [str(project.write(name)) for name in names]


def load(project, keys, **target):
    return project.load(**target, rest=f"[instances]\n{keys}")


def names(instances):
    return [instance.name for instance in instances]


@pytest.mark.parametrize(
    "source",
    ['"data"', '"data/**/*.cnf*"', '"list"', '"data/list.txt"', '["data/*.cnf", "data/*/*"]'],
)
def test_every_source_gives_absolute_paths(project, files, source):
    project.write("data/.hidden")
    project.write("data/README")
    project.write("data/list.txt", 'a.cnf;\n"b c.cnf"\ndeep/d.cnf.gz  # hard\n;\n')
    project.write("list", "\ufeff# mine\r\n data/a.cnf\r\n\r\ndata/b c.cnf\r\n./data/deep/d.cnf.gz")
    assert names(load(project, f"train = {source}").train) == files


def test_names_that_are_no_files_stay_as_they_are(project, files):
    listed = ["7 dwarfs", "$(touch a/b)", '"quoted"', "=1,2", "data", "[red]<b>"]
    project.write("list", "\n".join(listed))
    assert names(load(project, 'train = "list"').train) == listed


def test_a_missing_test_file_is_refused_by_line(project, files):
    path = project.write("test.txt", "\nlost")
    with pytest.raises(InputError, match="'lost' does not exist") as caught:
        load(project, 'train = "data"\ntest = "test.txt"')
    assert (caught.value.file, caught.value.line) == (path, 2)


def test_names_that_look_like_files(project):
    with pytest.raises(InputError, match=r"'x\.mps' does not exist.*must_exist = false"):
        load(project, 'train = ["plain"]\ntest = ["x.mps"]')
    assert names(load(project, 'train = ["x.mps"]\nmust_exist = false').train) == ["x.mps"]


@pytest.mark.parametrize(
    "text", ["5 data/a.cnf SAT\n6\tdata/a.cnf", '"5","data/a.cnf","SAT"\n6;data/a.cnf;']
)
def test_seeds_and_information(project, files, text):
    project.write("list", text)
    train = load(project, 'train = "list"', target=WRAPPER).train
    assert [(i.name, i.seed, i.info) for i in train] == [(files[0], 5, "SAT"), (files[0], 6, "")]


def test_repeats_and_overlap_are_noted(project):
    scenario = load(project, 'train = ["a", "b", "a"]\ntest = ["b"]')
    assert names(scenario.train) == ["a", "b"]
    assert "1 repeated" in scenario.notes[0]
    assert "also trained on (b)" in scenario.notes[1]


def test_a_split_is_seeded_and_ignores_order(project):
    def sets(listed, seed=0):
        scenario = load(project, f"train = {listed}\ntest = 0.3\nsplit_seed = {seed}")
        return set(names(scenario.train)), set(names(scenario.test))

    listed = [f"i{k}" for k in range(20)]
    train, test = sets(listed)
    assert (len(test), train | test, train & test) == (6, set(listed), set())
    assert sets(listed[::-1]) == (train, test) != sets(listed, seed=1)
    with pytest.raises(InputError, match="at least two"):
        sets(["i"])


def test_known_answers(project, files):
    project.write("known", "Answers\ninstance,answer\nx,\na.cnf UNSATISFIABLE\ndata/b c.cnf,12.5\n")
    scenario = load(project, 'train = "data"\nanswers = "known"')
    assert [instance.answer for instance in scenario.train] == ["UNSAT", 12.5, None]
    assert "no answer for d.cnf.gz" in scenario.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("z 1", "names none"), ("a.cnf 1\na.cnf 2", "another answer"), ("a.cnf;1,5", "a point")],
)
def test_unusable_answers(project, files, text, cause):
    project.write("known", text)
    with pytest.raises(InputError, match=cause):
        load(project, 'train = "data"\nanswers = "known"')


@pytest.mark.parametrize(
    ("text", "cause"),
    [("\n# none", "no instances"), ("x" * 5000, "limit of 4096"), ("x\n" * 200_001, "200,000")],
    ids=["empty", "long", "many"],
)
def test_limits_of_a_list(project, text, cause):
    (project.folder / "list").write_text(text)
    with pytest.raises(InputError, match=cause):
        load(project, 'train = "list"')


@pytest.mark.parametrize(
    "header", ["instance", "Instances:", '"Instance name"', "ID;", "file_name"]
)
def test_a_header_is_no_instance(project, files, header):
    project.write("names", f"{header}\ni1\ni2")
    project.write("paths", f"{header}\n" + "\n".join(files))
    assert names(load(project, 'train = "names"').train) == ["i1", "i2"]
    assert names(load(project, 'train = "paths"').train) == files


@pytest.mark.parametrize(
    "text",
    [
        "March report\n\ni1\ni2",
        "training set of 2026\nsaved by hand\nberlin\nparis",
        "Benchmarks\ni1\ni2\ni3",
        "March report\n\nrun 1\nrun 2",
        "March report\ninstance\nrun 1\nrun 2",
    ],
)
def test_what_may_be_a_title_is_refused(project, text):
    path = project.write("list", text)
    with pytest.raises(InputError, match="looks like a title") as caught:
        load(project, 'train = "list"')
    assert (caught.value.file, caught.value.line) == (path, 1)


@pytest.mark.parametrize(
    "listed",
    [
        ["name"],
        ["i1", "March report", "i2"],
        ["Berlin", "paris", "rome"],
        ["base", "i1", "i2", "i3"],
    ],
)
def test_odd_names_are_no_titles(project, listed):
    project.write("list", "\n".join(listed))
    assert names(load(project, 'train = "list"').train) == listed


@pytest.mark.parametrize(
    "text",
    [
        'g-1\n"g,2"\ng 3',
        'instance\ng-1\n"g,2"\ng 3\nTotal',
        'instance,\ng-1,\n"g,2",\n,\ng 3,',
        'size,Instance\n10,g-1\n20,"g,2"\n30,g 3\nSum,',
        "BENCHMARKS;\nid;name\n1;g-1\n2;g,2\n3;g 3",
        '"","x"\n"1","g-1"\n"2","g,2"\n"3","g 3"',
        "graph\tnodes\ng-1\t10\ng,2\t20\ng 3\t30",
        'g-1,10\n"g,2",20\ng 3,30',
    ],
)
def test_a_list_saved_as_csv(project, text):
    project.write("list.csv", text)
    assert names(load(project, 'train = "list.csv"').train) == ["g-1", "g,2", "g 3"]


def test_csv_columns_for_a_wrapper(project, files):
    project.write("list", "file;seed;info;size\ndata/a.cnf;5;SAT;1")
    [instance] = load(project, 'train = "list"', target=WRAPPER).train
    assert (instance.name, instance.seed, instance.info) == (files[0], 5, "SAT")


@pytest.mark.parametrize(
    ("text", "line"), [("n=1,k=1\nn=1,k=2", 2), ("name,size\na,1\n,2", 3), ("name,size\na,1,2", 2)]
)
def test_unclear_csv_is_refused_by_line(project, text, line):
    project.write("list.csv", text)
    with pytest.raises(InputError) as caught:
        load(project, 'train = "list.csv"')
    assert caught.value.line == line
