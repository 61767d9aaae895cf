"""Files that stand in for a script's objects. They are in the home, which only its owner reads."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from paretune.protocol import Home

_DIGITS = 32


def store(name: str, write: Callable[[Path], object]) -> Path:
    """Its folder is named after the content, so other content never meets its stored runs."""
    home = Home()
    home.create()
    home.sent.mkdir(mode=0o700, exist_ok=True)
    with TemporaryDirectory(dir=home.sent) as drafts:
        write(draft := Path(drafts, name))
        with draft.open("rb") as file:
            folder = home.sent / hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
        folder.mkdir(exist_ok=True)
        folder.touch()  # or the daemon might take it for one that is long unused
        if not (folder / name).exists():
            os.replace(draft, folder / name)
    return folder / name
