import numpy as np
import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.instances.features import read_features
from paretune.daemon.target.spec import Instance


@pytest.mark.parametrize(
    "text",
    [
        "instance,size,same\na,1.5,7\nb,-512,7",
        "\ufeffID, size, same\r\n\r\na, 1.5 ,7\r\nb,NA,7\r\n,,\r\n",
        "Features, March\n\ninstance,size,same,\na,1.5,7,\nb,,7,",
        "sep=;\nMy features;;\ninstance;size;same\na;1,5;7\nb;-1024;7",
        '\tsize\tsame\n"a"\t1.5\t7\nb\t?\t7\n# the end',
        ',instance,size,same\n,a,"1,5",7\n,b,nan,7\n,a,"1,5",7',
        "Group,base,base\nName,size,same\nTool,t,t\nInstance,,\na,1.5,7\nb,,7",
    ],
)
def test_one_table_as_people_save_it(project, text):
    table = read_features(project.write("f.csv", text))
    assert (table.names, table.instances) == (("size", "same"), ("a", "b"))
    np.testing.assert_array_equal(table.values, [[1.5, 7], [np.nan, 7]])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("i,f\na,x1\nb,2", 2, "'x1' in column 'f' is no number"),
        ("i,f,g\na,1\nb,1,2", 2, "1 values, but the header names 2"),
        ("f,i\n1,a", 2, "first column"),
        ("i,f\na,1,5", 2, "2 values"),
        ("a,3,4\nb,5,6", 1, "must name the columns"),
        ("i,f\na,1\na,2", 3, "other values"),
        ('i,f\na,"1,234"', 2, "decimal point only"),
        ("i f\na 1", None, "commas, semicolons or tabs"),
        ("i,f", None, "no rows"),
    ],
)
def test_refusals(project, text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_features(project.write("f.csv", text))
    assert caught.value.line == line


def test_rows_are_found_however_the_path_is_spelled(project):
    table = read_features(project.write("f.csv", "i,f\nx/a.lp,1\nb.lp,2\ne\u0301,3\ny/a.lp,4"))
    wanted = [Instance("/d/y/a.lp"), Instance("/d/b.lp"), Instance("\u00e9")]
    assert table.of(wanted).tolist() == [[4], [2], [3]]
    with pytest.raises(InputError, match=r"no row for /d/z/a\.lp"):
        table.of([Instance("/d/z/a.lp")])


def test_a_scenario_checks_its_table(project):
    project.write("f.csv", "i,f\na,-512")
    notes = project.load(rest='[instances]\ntrain = ["a", "b"]\nfeatures = "f.csv"').notes
    assert "no row for b" in notes[0]
    assert "1 values" in notes[1]


@pytest.mark.parametrize("below", ["Total,4,10", "SUM:,4,", "Grand total,4,10\n\nAverage,2,5"])
def test_a_row_that_sums_up_is_no_instance(project, below):
    table = read_features(project.write("f.csv", f"i,f,g\na,1,3\nb,3,7\n{below}"))
    assert table.instances == ("a", "b")
    assert table.values.tolist() == [[1, 3], [3, 7]]


def test_a_row_that_is_only_named_like_a_sum_must_be_asked_for(project):
    table = read_features(project.write("f.csv", "i,f\na,1\nb,3\ntotal,9"))
    assert table.of([Instance("total")]).tolist() == [[9]]
    with pytest.raises(InputError, match="neither the sum nor the mean") as caught:
        table.require_only_instances()
    assert caught.value.line == 4
