"""What kind of code a file holds, and what it says that it needs."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import msgspec

from paretune.daemon.runner.jobs import RunContext

_IMPORTS = str(Path(__file__).resolve().with_name("list_imports.py"))
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_SCRIPT = re.compile(r"\.(sh|bash|zsh|py|rb|pl|pm|r|jl|lua|tcl|awk|js|mjs|php)$", re.IGNORECASE)
_ARCHIVES = (".jar", ".class", ".dll", ".pyz")
_SCRIPT_BYTES = 2**18
_TOOL_SECONDS = 60


class PythonCode(msgspec.Struct):
    scripts: set[str] = set()
    modules: set[str] = set()
    sources: set[str] = set()


class PythonImports(msgspec.Struct):
    python: str  # the interpreter behind any wrapper
    distributions: list[str]  # the file that lists the contents of each
    files: dict[str, list[str]]  # each with its string literals
    inline: list[str]  # the literals of `sources`


def is_python(path: str) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(path)))


def is_elf(path: str) -> bool:
    return _start(path, 4) == b"\x7fELF"


def is_script(path: str) -> bool:
    return _start(path, 2) == b"#!" or bool(_SCRIPT.search(path))


def is_code(path: str) -> bool:
    """By content or name: on some file systems every file has the executable bit."""
    return os.path.isfile(path) and (path.endswith(_ARCHIVES) or is_elf(path) or is_script(path))


def script_text(path: str) -> str:
    return os.fsdecode(_start(path, _SCRIPT_BYTES).partition(b"\0")[0])


def shared_libraries(path: str, context: RunContext) -> list[str]:
    """As the loader finds them in the target's environment, indirect ones included."""
    listing = os.fsdecode(_output([shutil.which("ldd") or "/usr/bin/ldd", path], context))
    libraries = re.findall(r"^\t(?:.* => )?(.*/.*) \(0x", listing, re.MULTILINE)
    return [os.path.join(context.folder, library) for library in libraries]


def manifest_class_path(jar: str) -> list[str]:
    try:
        with zipfile.ZipFile(jar) as archive, archive.open("META-INF/MANIFEST.MF") as file:
            manifest = os.fsdecode(file.read(_SCRIPT_BYTES))
    except (OSError, KeyError, zipfile.BadZipFile):
        return []
    unfolded = re.sub(r"\r?\n ", "", manifest)
    return " ".join(re.findall(r"^Class-Path:(.*)", unfolded, re.MULTILINE)).split()


def python_imports(python: str, code: PythonCode, context: RunContext) -> PythonImports | None:
    """Asks that Python itself, which knows its syntax and packages. None if it cannot say."""
    question = json.dumps(msgspec.to_builtins(code))  # msgspec refuses names that are not UTF-8
    answer = _output([python, _IMPORTS], context, question.encode())
    try:
        return msgspec.convert(json.loads(answer.splitlines()[-1]), PythonImports)
    except (IndexError, ValueError):
        return None


def _start(path: str, size: int) -> bytes:
    if path.startswith(("/dev/", "/proc/", "/sys/")) or not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""


def _output(argv: list[str], context: RunContext, given: bytes = b"") -> bytes:
    try:
        return subprocess.run(
            argv,
            input=given,
            capture_output=True,
            env=context.env,
            cwd=context.folder,
            timeout=_TOOL_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return b""
