"""A scenario that takes from another whatever it does not say itself."""

from collections.abc import Mapping

from paretune.daemon.scenario.toml.document import Document

_BY_KEY = ("target", "search", "learn", "compare", "fixed")  # others are taken whole or not at all
_PERSONAL = ("name", "description")
# To give a key is to replace its alternatives too.
_DISPLACES = {
    "space": ("parameters",),
    "parameters": ("space", "defaults", "digits"),
    "command": ("function", "solver", "python"),
    "function": ("command", "solver"),
    "solver": ("command", "function"),
    "feature_command": ("feature_function",),
    "feature_function": ("feature_command",),
}


def inherit(document: Document, base: Document) -> None:
    """Fill `document` in. What it takes keeps its file and line, for paths and for messages."""
    target = document.root.get("target", {})
    if isinstance(target, dict) and not {"command", "function", "solver", "folder"} & set(target):
        document.origins["target", "folder"] = base.file("target", "folder")
    taken: set[tuple[str, ...]] = set()
    for name in _BY_KEY:
        ours, theirs = document.root.get(name), base.root.get(name)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            taken |= {
                (name, key) for key in _fill(ours, theirs, {} if name == "fixed" else _DISPLACES)
            }
    shared = {key: value for key, value in base.root.items() if key not in _PERSONAL}
    taken |= {(key,) for key in _fill(document.root, shared, _DISPLACES)}
    if "space" in base.root:  # nor does a solver's own space come in for one that was displaced
        document.root.setdefault("space", [])

    def is_taken(keys: tuple[str, ...]) -> bool:
        return keys[:1] in taken or keys[:2] in taken

    document.origins |= {keys: base.file(*keys) for keys in taken}
    document.origins |= {keys: file for keys, file in base.origins.items() if is_taken(keys)}
    document.lines |= {keys: line for keys, line in base.lines.items() if is_taken(keys)}
    document.notes += base.notes


def _fill(
    ours: dict[str, object], theirs: dict[str, object], displaces: Mapping[str, tuple[str, ...]]
) -> list[str]:
    """Add the keys that are missing, and return them."""
    settled = {*ours, *(other for key in ours for other in displaces.get(key, ()))}
    missing = [key for key in theirs if key not in settled]
    ours.update({key: theirs[key] for key in missing})
    return missing
