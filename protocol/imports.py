"""Messages about runs that were made elsewhere."""

from typing import Annotated

from msgspec import Meta, Struct

MOST_TABLE_BYTES = 128 * 2**20
MOST_IMPORTED_RUNS = 500_000  # of one scenario


class Imported(Struct, kw_only=True):
    """What became of a table's rows, and how many imported runs the scenario has now."""

    scenario: str
    added: int = 0
    known: Annotated[int, Meta(description="Imported before")] = 0
    skipped: Annotated[int, Meta(description="Unfinished trials and control runs")] = 0
    forgotten: int = 0
    total: int
    notes: list[str] = []
