"""The built-in features of MPS and LP files, as HiGHS reads them."""

from paretune.scenarios.solvers.highs.model import read_model, silent
from paretune.scenarios.solvers.linear_features import features_of
from paretune.scenarios.solvers.summaries import Features


def features(instance: str) -> Features:
    return features_of(read_model(silent(), instance))
