"""Values and paths as a TOML file spells them."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def toml_lines(table: Mapping[str, object]) -> list[str]:
    return [f"{toml_key(key)} = {toml_value(value)}" for key, value in table.items()]


def seen_from(folder: Path | str, path: str) -> str:
    """Relative where the two belong together, so that they can be moved together."""
    return path if os.path.commonpath([folder, path]) == "/" else os.path.relpath(path, folder)
