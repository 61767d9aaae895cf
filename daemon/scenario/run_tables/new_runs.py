"""Which runs of a table are new, so that importing it again adds only what it has gained."""

from collections import Counter
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.run_tables.read import read_run_table
from paretune.daemon.scenario.spec import Scenario
from paretune.protocol.imports import MOST_IMPORTED_RUNS, Imported

DIGEST_BYTES = 8


class NewRuns(NamedTuple):
    table: bytes  # an encoded `RunTable`
    digests: bytes
    report: Imported


def new_runs(path: Path, scenario: Scenario, earlier: bytes) -> NewRuns:
    """For a compute worker. Equal rows within one table are repeats, and all count."""
    table, skipped, notes = read_run_table(path, scenario)
    known = Counter(earlier[at : at + DIGEST_BYTES] for at in range(0, len(earlier), DIGEST_BYTES))
    total, runs, digests = known.total(), [], []
    for run in table.runs:
        # A column that is blank here may be missing from an earlier, shorter table.
        given = [
            pair for pair in zip(table.parameters, run.values, strict=True) if pair[1] is not None
        ]
        parts = given, run.instance, run.seed, run.status, table.metrics, run.metrics
        digest = blake2b(msgspec.json.encode(parts), digest_size=DIGEST_BYTES).digest()
        if known.get(digest):
            known[digest] -= 1
        else:
            runs.append(run)
            digests.append(digest)
    if (total := total + len(runs)) > MOST_IMPORTED_RUNS:
        cause = (
            f"{total:,} imported runs are more than a scenario's limit of {MOST_IMPORTED_RUNS:,}"
        )
        raise InputError(cause, path)
    report = Imported(
        scenario=scenario.source,
        added=len(runs),
        known=len(table.runs) - len(runs),
        skipped=skipped,
        total=total,
        notes=notes,
    )
    encoded = msgspec.json.encode(msgspec.structs.replace(table, runs=runs))
    return NewRuns(encoded, b"".join(digests), report)
