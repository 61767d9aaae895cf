"""The files that a target's results depend on, found without running it. All of this blocks."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from paretune.daemon.cache.digests import files_under
from paretune.daemon.cache.programs import (
    PythonCode,
    is_code,
    is_elf,
    is_python,
    is_script,
    manifest_class_path,
    python_imports,
    script_text,
    shared_libraries,
)
from paretune.daemon.cache.shell_words import Script, arguments
from paretune.daemon.runner.jobs import RunContext

_INLINE_OPTION = re.compile(r"-[a-zA-Z]{0,3}c")
_CLASS_PATH_OPTIONS = ("-cp", "-classpath", "--class-path")
_MOST_FILES = 5000  # in a folder that is named but not declared


class Dependencies(NamedTuple):
    needed: list[str]  # sorted absolute paths for `digest`
    data: set[str]  # those of them that only an argument names: the target may read or write them


def find_dependencies(
    context: RunContext, words: Sequence[str], declared: Sequence[str], values: Iterable[str] = ()
) -> Dependencies:
    """`words` is the command, in which placeholders may stay. `values` are those of parameters."""
    scan = _Scan(context)
    if context.function:
        scan.function(context.function.rpartition(":")[0])
    if words:
        scan.command(words)
    for path in declared:
        scan.add(scan.absolute(path))
    for value in filter(str.isprintable, values):
        scan.argument(value)
    scan.finish()
    return Dependencies(sorted(scan.found | scan.data), scan.data - scan.found)


class _Scan:
    def __init__(self, context: RunContext) -> None:
        self.found: set[str] = set()
        self.data: set[str] = set()
        self._context = context
        folders = context.env.get("PATH", os.defpath).split(":")
        self._path = ":".join(self.absolute(folder) for folder in folders)
        self._unread: list[str] = []
        self._pythons: set[str] = set()
        self._python_code = PythonCode()

    def absolute(self, path: str, folder: str | None = None) -> str:
        # Links stay as they are, so that pointing one elsewhere changes the digest.
        joined = os.path.join(folder or self._context.folder, path)
        plain = os.path.normpath(joined)
        same = ".." not in joined or os.path.realpath(plain) == os.path.realpath(joined)
        return plain if same else joined

    def add(self, path: str) -> None:
        if path not in self.found:
            self.found.add(path)
            self._unread.append(path)

    def function(self, source: str) -> None:
        self._pythons.add(self._context.python)
        if "/" in source or source.endswith(".py"):
            self.add(self.absolute(source))
        else:
            self._python_code.modules.add(source)

    def command(self, words: Sequence[str]) -> None:
        self.add(self._program(words[0]) or self.absolute(words[0]))
        self._options(words, self._context.folder)
        for option, word in arguments(words[1:]):
            if _INLINE_OPTION.fullmatch(option):
                self._python_code.sources.add(word)
                self._text(word, self._context.folder)
            if "/" not in word and (program := self._program(word)):
                self.add(program)  # after `env`, `timeout`, `nice` and the like
            self.argument(word)

    def argument(self, word: str) -> None:
        path = self.absolute(word)
        if is_code(path):
            self.add(path)
        elif self._is_data(path):
            self.data.add(path)

    def finish(self) -> None:
        asked = None
        while True:
            while self._unread:
                self._read(self._unread.pop())
            if self._python_code.scripts and not self._pythons:
                self._pythons.add(self._context.python)
            if asked == (self._pythons, self._python_code):
                return
            asked = deepcopy((self._pythons, self._python_code))
            for python in asked[0]:
                self._ask_python(python, asked[1])

    def _read(self, path: str) -> None:
        if is_python(path) and self._program(path):
            self._pythons.add(path)
        elif is_elf(path):
            self.found.update(shared_libraries(path, self._context))
        elif path.endswith(".jar"):
            self._class_path(manifest_class_path(path), os.path.dirname(path))
        elif is_script(path):
            self._script(path, script_text(path))

    def _script(self, path: str, text: str) -> None:
        shebang = text[2:].partition("\n")[0].split() if text.startswith("#!") else []
        for program in filter(None, map(self._program, shebang)):
            self.add(program)
        if path.endswith(".py") or any(map(is_python, shebang)):
            self._python_code.scripts.add(path)
        else:
            self._text(text, os.path.dirname(os.path.realpath(path)))

    def _text(self, text: str, folder: str) -> None:
        script = Script(text, self._context.env)
        self._mentioned(script.words(), folder)
        for word in script.sourced():
            for path in self._places(word, folder):
                if path not in self.found and (sourced := script_text(path)):
                    self.found.add(path)
                    self._script(path, sourced)

    def _mentioned(self, words: Sequence[str], folder: str) -> None:
        """Only code counts. Control runs show whether a script's other files matter."""
        self._options(words, folder)
        for word in set(words):
            if program := self._program(word) if "/" not in word else None:
                self.add(program)
            for path in filter(is_code, self._places(word, folder)):
                self.add(path)

    def _options(self, words: Sequence[str], folder: str) -> None:
        for option, word in pairwise(words):
            if option == "-m":
                self._python_code.modules.add(word)
        for option, word in arguments(words):
            if option in _CLASS_PATH_OPTIONS:
                self._class_path(word.split(":"), folder)
        if any(os.path.basename(word) == "java" for word in words):
            self._class_path(self._context.env.get("CLASSPATH", ".").split(":"), folder)

    def _class_path(self, entries: Iterable[str], folder: str) -> None:
        for entry in entries:
            for place in self._places(entry, folder):
                if place.endswith("/*"):
                    files: Iterable[str] = glob.glob(glob.escape(place[:-1]) + "*.jar")
                else:
                    files = islice(files_under(place), _MOST_FILES)
                    files = [place, *(file for file in files if file.endswith(".class"))]
                for file in filter(is_code, files):
                    self.add(file)

    def _ask_python(self, python: str, code: PythonCode) -> None:
        imports = python_imports(python, code, self._context)
        if imports is None:
            return
        self.found |= {python, imports.python, *shared_libraries(imports.python, self._context)}
        self.found.update(imports.distributions)
        for file, strings in imports.files.items():
            if file.endswith(".so"):
                self.add(file)
            self.found.add(file)
            self._literals(strings, os.path.dirname(file))
        self._literals(imports.inline, self._context.folder)

    def _literals(self, strings: list[str], folder: str) -> None:
        words = [word for text in strings for word in text.split()]
        self._mentioned(list(filter(str.isprintable, words + strings)), folder)

    def _program(self, word: str) -> str | None:
        return shutil.which(self.absolute(word) if "/" in word else word, path=self._path)

    def _places(self, word: str, folder: str) -> set[str]:
        """Where a script may mean. "/bin/solver" can be what is left of "$HERE/bin/solver"."""
        if word.startswith("~/"):
            word = self._context.env.get("HOME", "") + word[1:]
        relative = word.lstrip("/")
        return {self.absolute(word), self.absolute(relative), self.absolute(relative, folder)}

    def _is_data(self, path: str) -> bool:
        if path.startswith(("/dev/", "/proc/", "/sys/")):
            return False
        if not os.path.isdir(path):
            return os.path.isfile(path)
        holds_everything = Path(self._context.folder).is_relative_to(path)
        return not holds_everything and not any(islice(files_under(path), _MOST_FILES, None))
