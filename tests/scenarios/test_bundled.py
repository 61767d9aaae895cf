import os
from pathlib import Path

import pytest

from paretune.daemon.scenario.load import load_scenario
from tests.benchmarks.real.problem import Problem


@pytest.mark.parametrize("name", ["regions", "queens"])
def test_a_bundled_scenario_loads_by_name_and_tests_on_unseen_instances(name):
    problem = Problem(name)
    assert not set(problem.train) & set(problem.test)
    assert load_scenario(name, Path.cwd(), env=os.environ)
