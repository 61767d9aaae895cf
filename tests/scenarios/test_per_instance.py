import gzip
import math
from pathlib import Path

import pytest
from msgspec.structs import replace

from paretune.daemon.per_instance.features import source_of, with_feature_source
from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.target.spec import Instance
from paretune.protocol import learning
from paretune.protocol.runs import RunStatus
from paretune.scenarios.hydro import table
from paretune.scenarios.hydro import target as hydro
from paretune.scenarios.mixed import target as mixed
from paretune.scenarios.mixed.families import FAMILIES
from paretune.scenarios.solvers import cnf_features, mip_features
from tests.scenarios.targets import needs_cplex


def loaded(name):
    return load_scenario(name, Path.cwd(), env={})


@pytest.mark.parametrize("name", ["hydro", "hydro-cplex", "mixed"])
def test_they_have_eleven_parameters_and_unseen_test_instances(name):
    scenario = loaded(name)
    assert len(scenario.space.parameters) == 11
    assert scenario.test and not set(scenario.train) & set(scenario.test)


@pytest.mark.parametrize("name", ["hydro", pytest.param("hydro-cplex", marks=needs_cplex)])
def test_a_plant_gets_a_gap_that_follows_from_its_bounds(daemon, name):
    report = daemon.call("scenario.check", scenario=name)
    assert report["ok"], report["trial"]
    metrics = report["trial"]["metrics"]
    primal, dual = metrics.get("primal", 0), metrics.get("dual", math.inf)
    assert metrics["gap"] == pytest.approx(min(100, 100 * (1 - primal / dual)), abs=0.011)


def test_a_plant_has_54_features():
    assert len(hydro.features("hydro-1")) == 54
    assert hydro.features("hydro-1") != hydro.features("hydro-2")


def test_the_table_shows_a_missing_schedule_as_none():
    runs = {
        "default": learning.TestRun(RunStatus.SUCCESS, {"gap": 100, "dual": 130}),
        "model": learning.TestRun(RunStatus.SUCCESS, {"gap": 25, "primal": 90, "dual": 120}),
    }
    lines = table.table([learning.TestedInstance("hydro-1", runs)]).splitlines()
    assert lines[2] == "| hydro-1 | 90 | none | 90 | 130 | 120 | 100.00% | 25.00% |"


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_can_be_described_and_solved(family):
    assert all(map(math.isfinite, mixed.features(f"{family}-1").values()))
    assert mixed.run({"separating": "fast"}, f"{family}-1", 1, 10)["answer"] > 0


def test_built_in_mip_features_count_what_is_in_the_file(tmp_path):
    text = (
        "Minimize\n v: x + 2 y\nSubject To\n a: x + y >= 1\n b: z - 5 x <= 0\nBinary\n x y\nEnd\n"
    )
    (tmp_path / "m.LP.gz").write_bytes(gzip.compress(text.encode()))
    found = mip_features.features(str(tmp_path / "m.LP.gz"))
    assert found["binary_variables"] == found["variables_with_cost"] == 2 / 3
    assert found["covering_constraints"] == found["variable_bound_constraints"] == 0.5
    assert found["log_nonzeros"] == pytest.approx(math.log(5))


def test_built_in_cnf_features_do_not_depend_on_how_the_file_was_saved(tmp_path):
    (tmp_path / "a.cnf").write_text("p cnf 3 2\n1 -2 0\n1 2 3 0\n")
    (tmp_path / "b.cnf").write_text(
        "\ufeffc hi\r\np cnf 3 2\r\n\r\n1\t-2 0 1\r\n2 3 0\r\n%\r\n0\r\n"
    )
    found = cnf_features.features(str(tmp_path / "a.cnf"))
    assert found == cnf_features.features(str(tmp_path / "b.cnf"))
    assert found["binary_clauses"] == found["horn_clauses"] == 0.5
    assert found["positive_literals"] == 0.8
    (tmp_path / "c.cnf").write_text("1 x 0\n")
    with pytest.raises(ValueError, match="no DIMACS CNF file"):
        cnf_features.features(str(tmp_path / "c.cnf"))


@pytest.mark.parametrize("name", ["a.MPS.gz", "a.lp", "a.cnf.xz"])
def test_known_file_types_need_no_feature_source(name):
    scenario = replace(loaded("regions"), train=(Instance(name),))
    assert source_of(with_feature_source(scenario)) == "built-in"
