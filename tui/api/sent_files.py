"""Files that stand in for a script's objects. They are in the home, which only its owner reads."""

import hashlib
import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from paretune.protocol import Home

_DIGITS = 32


def store(content: bytes, suffix: str) -> Path:
    """The name follows from the content, so other content never meets its stored runs."""
    home = Home()
    home.create()
    home.sent.mkdir(mode=0o700, exist_ok=True)
    path = home.sent / f"_{hashlib.sha256(content).hexdigest()[:_DIGITS]}{suffix}"
    if not path.exists():
        with NamedTemporaryFile(dir=home.sent, delete=False) as draft:
            draft.write(content)
        os.replace(draft.name, path)
    return path
