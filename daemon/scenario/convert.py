"""Writing another tool's scenario as a TOML one."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.instances.lists import absolute
from paretune.daemon.scenario.load import read_document
from paretune.daemon.scenario.toml.text import seen_from, toml_lines

_PATH_KEYS = {
    "": ("space", "forbidden", "defaults"),
    "target": ("folder",),
    "instances": ("train", "test", "train_folder", "test_folder", "features"),
    "search": ("initial",),
}


def convert(source: str, cwd: Path, objectives: Sequence[str], destination: Path) -> str:
    """The TOML that, saved as `destination`, loads to the same scenario as `source`."""
    document = read_document(source, cwd, objectives)
    if not document.foreign:
        raise InputError("is a TOML scenario already", document.path)
    root, folder = document.root, Path(absolute(cwd, str(destination))).parent
    target = root["target"]
    if target["command"] and os.path.isabs(program := target["command"][0]):
        target["command"][0] = os.path.join(".", seen_from(target["folder"], program))
    for title, keys in _PATH_KEYS.items():
        table: dict[str, Any] = root.get(title, {}) if title else root
        table.update(
            {k: seen_from(folder, table[k]) for k in keys if isinstance(table.get(k), str)}
        )
    remarks = [f"Converted from {document.path.name}.", *document.notes]
    lines = [f"# {''.join(filter(str.isprintable, remark))}" for remark in remarks]
    lines += toml_lines({key: value for key, value in root.items() if not isinstance(value, dict)})
    for title in ("target", "instances", "objectives", "budget", "search"):
        lines += ["", f"[{title}]", *toml_lines(root[title])] if title in root else []
    return "\n".join(lines) + "\n"
