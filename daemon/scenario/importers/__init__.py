"""Other configurators' scenario files, each translated into the tables of a TOML scenario."""

import re
from pathlib import Path

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.importers.irace import looks_like_irace, read_irace
from paretune.daemon.scenario.importers.paramils import looks_like_paramils, read_paramils
from paretune.daemon.scenario.importers.translation import statements
from paretune.daemon.scenario.toml.document import Document


def read_foreign(path: Path, text: str, cwd: Path) -> Document | None:
    """None if the text is in none of their formats."""
    if looks_like_irace(text) and not re.search(r"^algo\s*=", text, re.MULTILINE):
        return read_irace(path, text)
    if looks_like_paramils(text):
        return read_paramils(path, text, cwd)
    if not any(statements(text)):
        raise InputError(
            "holds no settings; what another tool was given on its command line goes here, as "
            "lines such as 'algo = ./wrapper'",
            path,
        )
    return None
