"""Imported runs as plain data, which the store keeps."""

import msgspec

from paretune.daemon.space import ConfigValue
from paretune.protocol.runs import RunStatus

GivenValues = tuple[ConfigValue | None, ...]  # by column; None where the cell is blank


class ImportedRun(msgspec.Struct, frozen=True, array_like=True, gc=False):
    values: GivenValues
    instance: str  # its name in the scenario
    seed: str
    status: RunStatus
    time_limit: float | None
    metrics: tuple[float | None, ...]


class RunTable(msgspec.Struct, frozen=True):
    """It goes by names, so that it outlasts edits of the scenario."""

    parameters: list[str]  # that have a column
    defaults: dict[str, ConfigValue]  # of those that have none
    metrics: list[str]
    runs: list[ImportedRun]
