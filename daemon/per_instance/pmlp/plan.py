"""What cross-validation leaves to be run for real. A session keeps it as its checkpoint."""

from msgspec import Struct

from paretune.protocol.learning import Accuracy


class Trial(Struct, frozen=True, array_like=True):
    """The codes that were chosen for an instance by a map, and for all, without knowing it."""

    instance: int
    choice: list[int]
    single: list[int]


class Examination(Struct, frozen=True):
    setting: int  # which hyperparameters did best
    trials: list[Trial]
    accuracy: Accuracy | None
