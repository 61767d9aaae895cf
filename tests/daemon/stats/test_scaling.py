import numpy as np

from paretune.daemon.stats.objectives import Objective
from paretune.daemon.stats.scaling import difference_with_unseen

BASE = np.geomspace(0.1, 4, 8)


def difference(times):
    assert times.mean() < BASE.mean()  # a gain on those that ran
    return difference_with_unseen(Objective("runtime", "par10"), times, BASE, 10, 300)


def test_a_steady_gain_holds_on_the_instances_that_did_not_run():
    assert difference(BASE / 2) < 0


def test_a_gain_that_grows_with_hardness_holds_too():
    assert difference(BASE**0.8 / 2) < difference(BASE / 2)


def test_a_gain_that_shrinks_with_hardness_is_a_loss_on_the_harder_ones():
    assert difference(BASE**1.4 / 2) > 0
