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
import warnings
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder

_STANDARD = os.path.dirname(os.__file__) + "/"
_LONGEST_COMMAND = 2000


class Imports:
    """Follows the user's own code. An installed package is covered by its distribution."""

    def __init__(self, folders: list[str]) -> None:
        self.strings: dict[str, list[str]] = {}  # by file: its literals, which may name programs
        self._folders = tuple(folder + "/" for folder in folders)
        self._pending: list[tuple[str, str]] = []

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
        installed = "-packages/" in path
        if path not in self.strings and (installed or not path.startswith(_STANDARD)):
            self.strings[path] = []
            own = [folder for folder in self._folders if path.startswith(folder)]
            if not installed or any("-packages/" in folder for folder in own):
                self._pending.append((path, package))

    def source(self, text: str | bytes, package: str = "") -> list[str]:
        strings = []
        nodes = list(ast.walk(ast.parse(text)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            for name in _imported(node, package):
                self.module(name)
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings += [] if node in docstrings else [node.value[:_LONGEST_COMMAND]]
        return strings

    def follow(self) -> None:
        while self._pending:
            path, package = self._pending.pop()
            with suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                self.strings[path] = self.source(file.read(), package)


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
    backends = list(sys.path)
    folders = [os.path.dirname(os.path.realpath(script)) for script in asked["scripts"]]
    sys.path[:0] = [*folders, os.getcwd()]
    imports = Imports(folders)
    for script in asked["scripts"]:
        imports.file(script)
    for module in asked["modules"]:
        imports.module(module + ".__main__")
    inline = []
    for source in asked["sources"]:
        with suppress(SyntaxError, ValueError):
            inline += imports.source(source)
    imports.follow()
    found = {"python": sys.executable, "path": backends, "files": imports.strings, "inline": inline}
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    main()
