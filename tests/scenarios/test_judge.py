import json

import numpy as np
import pytest

from tests.benchmarks.real.judge import scorer, thinned


def test_thinning_keeps_both_ends():
    front = [{"config": {"n": n}, "costs": {"a": n, "b": -n}} for n in reversed(range(9))]
    assert [json.loads(text)["n"] for text in thinned(front, ["a", "b"])] == list(range(0, 9, 2))
    assert thinned([], ["a", "b"]) == []


def test_scores_are_shares_of_the_merged_hypervolume():
    points = np.array([[0.0, 5.0], [1.0, 0.0], [2.0, 10.0], [9.0, 99.0]])
    score = scorer(points, default=points[2])
    merged = 1.1 * 0.6 + 0.6 * 0.5
    assert score(points[:1]) == pytest.approx(1.1 * 0.6 / merged)
    assert score(points[2:]) == pytest.approx(0.1 * 0.1 / merged)
    assert (score(points), score([])) == (1, 0)
