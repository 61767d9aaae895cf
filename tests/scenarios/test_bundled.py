import os
from pathlib import Path

import pytest

from paretune.daemon.scenario.load import load_scenario


@pytest.mark.parametrize("name", ["regions", "queens"])
def test_a_bundled_scenario_loads_by_name_and_tests_on_unseen_instances(name):
    scenario = load_scenario(name, Path.cwd(), env=os.environ)
    assert scenario.test and not set(scenario.train) & set(scenario.test)


def test_a_solver_behind_a_function_of_its_own_brings_its_prior():
    search = load_scenario("regions", Path.cwd(), env=os.environ).search
    assert search.starts and {"mip_rel_gap": 0.5} in search.priors.starts
    assert all(len(each.start_losses) == len(search.starts) for each in search.priors.solver)
