"""A program, run by a target's own Python: what would these scripts and modules import?

Reads {"scripts", "modules", "sources"} as JSON from stdin. Imports none of them.
"""

from __future__ import annotations

import os
import sys

if __name__ == "__main__":
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(os.path.realpath(__file__))]

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder

_STANDARD = os.path.dirname(os.__file__) + "/"
_LONGEST_COMMAND = 2000
_MOST_MODULES = 100  # of a distribution whose imports are read; larger ones take seconds
_REQUIREMENT = re.compile(r"^Requires-Dist: *([\w.-]+)(?!.*\bextra\b)", re.MULTILINE)


class Distribution:
    """`record` has a hash of each file, so another build of one version changes it too."""

    def __init__(self, info: str) -> None:
        self._folder, name = os.path.split(info)
        self._info, self.name = info, _normalised(os.path.splitext(name)[0].partition("-")[0])
        self._files = "\n" + self._read("RECORD")
        has_record = self._files != "\n"
        self.record = os.path.join(info, "RECORD") if has_record else info
        self.is_small = has_record and self._files.count(".py,") <= _MOST_MODULES
        self._top_level = [] if has_record else self._read("top_level.txt").split()

    def holds(self, path: str) -> bool:
        if not path.startswith(self._folder + "/"):
            return False
        name = path[len(self._folder) + 1 :]
        return f"\n{name}," in self._files or re.split("[/.]", name)[0] in self._top_level

    def requirements(self) -> set[str]:
        return set(map(_normalised, _REQUIREMENT.findall(self._read("METADATA"))))

    def _read(self, name: str) -> str:
        with suppress(OSError), open(os.path.join(self._info, name), "rb") as file:
            return os.fsdecode(file.read())
        return ""


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _installed(folders: list[str]) -> Iterator[Distribution]:
    for folder in filter(os.path.isdir, map(os.path.abspath, folders)):
        with suppress(OSError):
            for name in sorted(os.listdir(folder)):
                if name.endswith((".dist-info", ".egg-info")):
                    yield Distribution(os.path.join(folder, name))


class Imports:
    """Reads all of the user's own code, and of a small distribution what it imports on loading."""

    def __init__(self, scripts: set[str], installed: list[Distribution]) -> None:
        self.strings: dict[str, list[str]] = {}  # by file: its literals, which may name programs
        self._scripts, self._installed = scripts, installed
        self._used: set[Distribution] = set()
        self._pending: list[tuple[str, str, bool]] = []

    def records(self) -> list[str]:
        """Of the distributions that are imported, and of all that those require."""
        used, unread = set(self._used), list(self._used)
        while unread:
            names = unread.pop().requirements()
            required = {each for each in self._installed if each.name in names} - used
            used |= required
            unread += required
        return sorted(each.record for each in used)

    def module(self, name: str) -> None:
        parts = name.split(".")
        spec = _find(parts[0])
        for depth in range(1, len(parts) + 1):
            if spec is None:
                return
            inside = spec.submodule_search_locations
            if spec.has_location and spec.origin:
                self.file(spec.origin, ".".join(parts[: depth if inside else depth - 1]))
            if not inside or depth == len(parts):
                return
            spec = PathFinder.find_spec(parts[depth], list(inside))

    def file(self, path: str, package: str = "") -> None:
        path = os.path.abspath(path)
        if path in self.strings or (path.startswith(_STANDARD) and "-packages/" not in path):
            return
        self.strings[path] = []
        owners = [each for each in self._installed if each.holds(path)]
        self._used.update(owners)
        is_own = "-packages/" not in path or path in self._scripts or path.endswith("/__main__.py")
        if is_own or all(each.is_small for each in owners):
            self._pending.append((path, package, is_own))

    def source(self, text: str | bytes, package: str = "", is_own: bool = True) -> list[str]:
        strings = []
        nodes = list(_executed(ast.parse(text), in_functions=is_own))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            for name in _imported(node, package):
                self.module(name)
            if is_own and isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings += [] if node in docstrings else [node.value[:_LONGEST_COMMAND]]
        return strings

    def follow(self) -> None:
        while self._pending:
            path, package, is_own = self._pending.pop()
            with suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                self.strings[path] = self.source(file.read(), package, is_own)


def _executed(tree: ast.AST, in_functions: bool) -> Iterator[ast.AST]:
    nodes = [tree]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING":
            nodes += node.orelse
        elif in_functions or not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node
            nodes += ast.iter_child_nodes(node)


def _find(name: str) -> ModuleSpec | None:
    for finder in sys.meta_path:
        with suppress(Exception):
            spec = finder.find_spec(name, None)
            if spec:
                return spec
    return None


def _imported(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parts = package.split(".")
        base = parts[: len(parts) - node.level + 1] if node.level else []
        module = ".".join(filter(None, [*base, node.module]))
        return [f"{module}.{alias.name}".lstrip(".") for alias in node.names]
    if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if called in ("import_module", "__import__", "run_module"):
            return [str(node.args[0].value)]
    return []


def main() -> None:
    warnings.simplefilter("ignore")
    asked = json.load(sys.stdin)
    installed = list(_installed(sys.path))
    folders = [os.path.dirname(os.path.realpath(script)) for script in asked["scripts"]]
    sys.path[:0] = [*folders, os.getcwd()]
    imports = Imports(set(asked["scripts"]), installed)
    for script in asked["scripts"]:
        imports.file(script)
    for module in asked["modules"]:
        imports.module(module + ".__main__")
    inline = []
    for source in asked["sources"]:
        with suppress(SyntaxError, ValueError):
            inline += imports.source(source)
    imports.follow()
    found = {
        "python": sys.executable,
        "distributions": imports.records(),
        "files": imports.strings,
        "inline": inline,
    }
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    main()
