import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from paretune.daemon.per_instance.scaling import fit_scaling

tables = arrays(
    float,
    st.tuples(st.integers(4, 12), st.integers(1, 4)),
    elements=st.floats(allow_infinity=False),
)


@settings(max_examples=60)
@given(tables)
def test_any_table_gives_bounded_inputs(features):
    scaling = fit_scaling(features)
    for rows in (features, np.full_like(features, 1e300), np.full_like(features, np.nan)):
        assert (np.abs(scaling(rows)) <= 4).all()
        assert scaling.why_unfamiliar(rows[0]) is not None


def test_a_long_tail_is_taken_on_a_log_scale_and_gaps_become_a_feature():
    sizes = np.exp(np.random.default_rng(0).normal(5, 3, 200))
    features = np.column_stack([sizes, np.full(200, 7.0), np.where(sizes > 100, 1, np.nan)])
    inputs = fit_scaling(features)(features)
    assert np.corrcoef(inputs[:, 0], np.log(sizes))[0, 1] > 0.98
    assert not inputs[:, 1].any()
    assert (inputs[:, 3] == (sizes <= 100)).all()


def test_unfamiliar_instances_are_told_from_those_like_the_training_instances():
    rng = np.random.default_rng(0)
    scaling = fit_scaling(rng.normal(size=(60, 10)))
    assert not any(map(scaling.why_unfamiliar, rng.normal(size=(200, 10))))
    assert "far outside" in scaling.why_unfamiliar(30 * np.eye(10)[0])
    assert "missing" in scaling.why_unfamiliar(np.array([0, 0, 0, *[np.nan] * 7]))


def test_neither_unknown_features_nor_one_failed_extraction_mislead():
    features = np.full((60, 10), np.nan)
    features[1:, :3] = np.random.default_rng(0).normal(size=(59, 3))
    scaling = fit_scaling(features)
    assert not scaling.why_unfamiliar(features[1])
    assert not scaling.why_unfamiliar(np.nan_to_num(features[1], nan=1e6))
    assert "missing" in scaling.why_unfamiliar(np.array([0, *[np.nan] * 9]))
