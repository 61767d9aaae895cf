"""One suite for every bundled plug-in."""

from random import Random

import pytest

from tests.scenarios.solvers.rig import Rig
from tests.scenarios.targets import NAMES, where_installed

# An option that none of our spaces has, as a user would write it, and as it is read.
OUTSIDE = {
    "highs": ("# mine\nmip_abs_gap=0.5\n", {"mip_abs_gap": 0.5}),
    "scip": ("limits/absgap = 0.5 # mine\n", {"limits/absgap": 0.5}),
    "cplex": (
        "CPLEX Parameter File Version 12.6.0.0\nCPX_PARAM_EPAGAP 0.5\n",
        {"mip.tolerances.absmipgap": 0.5},
    ),
    "gurobi": ("# mine\n\nmipgapabs  0.5\nThreads 2\n", {"MIPGapAbs": 0.5, "threads": 2}),
    "cpsat": (
        'num_workers: 2 subsolvers: "core"\nsubsolvers: "no_lp"\n',
        {"threads": 2, "subsolvers": '["core", "no_lp"]'},
    ),
    "clasp": ("# mine\n[a](trendy): --loops=shared\n", {"loops": "shared"}),
    "cadical": ("c --profile=1\n", {"profile": 1}),
}


@pytest.fixture(scope="module", params=where_installed(NAMES))
def rig(request, tmp_path_factory):
    with Rig(request.param, tmp_path_factory.mktemp(request.param)) as rig:
        yield rig


def test_our_default_is_its_own(rig):
    own = pytest.approx(rig.own_default_work(3))
    assert rig.work(rig.default, 3) == own
    assert rig.work_alone(rig.solver.option_file(rig.default), 3) == own
    assert len(rig.solver.settings(rig.default)) <= 1


def test_random_configurations_give_the_same_answer(rig):
    random, [instance, *_] = Random(1), rig.instances
    answer = rig.target.run({}, instance, 1)["answer"]
    for seed in range(4):
        config = rig.space.values(rig.space.sample(random))
        found = rig.target.run(config, instance, seed).get("answer")
        assert found == pytest.approx(answer, rel=1e-4), config


def test_its_file_does_the_same_work_alone_and_read_back(rig):
    config = rig.space.values(rig.space.sample(Random(2)))
    work, text = rig.work(config, 3), rig.solver.option_file(config)
    assert len(rig.solver.settings(config)) > 10
    assert rig.work_alone(text, 3) == pytest.approx(work)
    assert rig.work(rig.solver.read(rig.saved(text)), 3) == work


def test_a_users_file_may_go_beyond_the_space(rig):
    text, expected = OUTSIDE[rig.name]
    config = rig.solver.read(rig.saved("\ufeff" + text.replace("\n", "\r\n")))
    assert config == expected
    assert rig.target.run(config, rig.instances[0], 1)["status"] == "success"


def test_nonsense_is_refused(rig):
    with pytest.raises(ValueError):
        rig.solver.read(rig.saved("nonsense = 1\n"))
    assert rig.target.run({"nonsense": 1}, rig.instances[0], 1)["status"] == "crashed"


def test_it_recognises_its_instances(rig):
    assert all(map(rig.solver.reads, rig.instances))
    assert not rig.solver.reads(__file__)
