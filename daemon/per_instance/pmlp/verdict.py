"""What a learning session's results mean, in plain words."""

from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.protocol.learning import BASELINES, Learning


def verdict_for(found: Learning) -> str:
    compared, rival = found.validation, BASELINES[found.fallback]
    if compared is None:
        return f"The budget left too few runs to judge the model, so the advice is {rival}."
    if compared.confidence is None:
        return (
            f"Judging the model takes {MIN_UNITS} distinct instances, and the training set and the "
            f"budget gave {compared.instances}, so the advice is {rival}."
        )
    odds = (
        f"it did better in {compared.confidence:.0%} of resamples of {compared.runs:,} unseen runs"
    )
    if found.policy == "model":
        return f"The advice follows the model. Against {rival}, {odds}."
    return f"The advice is {rival}, which the model was not shown to beat: {odds}."
