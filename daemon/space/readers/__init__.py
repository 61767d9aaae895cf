"""Space files, recognised by their content."""

from pathlib import Path

from paretune.daemon.inputs import read_text
from paretune.daemon.space.model import SpaceSpec
from paretune.daemon.space.readers.draft import MAX_FILE_BYTES, Draft
from paretune.daemon.space.readers.pcs import read_pcs


def read_space(path: Path) -> SpaceSpec:
    draft = Draft()
    return draft.finish(read_pcs(read_text(path, MAX_FILE_BYTES), path, draft), path)
