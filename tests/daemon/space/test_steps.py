from decimal import Decimal
from random import Random

import numpy as np
import pytest

from paretune.daemon.space import Space, space_from_table
from paretune.daemon.space.vectors import decode, settle


def stepped(low, high, step, **more):
    table = {"x": {"range": [low, high], "step": step, **more}}
    return Space(space_from_table(table, [], "test", lambda key: None))


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "declared", [(16, 260, 16), (1, 7 * 10**6, 7), (0.05, 1, 0.1), (0.001, 3000, 0.003)]
)
def test_every_value_lies_on_a_step(declared, log):
    (low, high, step), space, rng = declared, stepped(*declared, log=log), Random(0)
    rows, _ = settle(space, np.linspace(0, 1, 101)[:, None])
    configs = [*(decode(space, row) for row in rows), *map(space.sample, [rng] * 100)]
    for [value] in [space.default, *space.neighbours(space.default), *configs]:
        assert type(value) is type(step) and low <= value <= high
        assert (Decimal(str(value)) - Decimal(str(low))) % Decimal(str(step)) == 0


def test_a_few_steps_are_searched_whole():
    assert stepped(0, 0.35, 0.1).all_configs(9) == [(0.0,), (0.1,), (0.2,), (0.3,)]
