"""The [target] table."""

import os
import re
import shlex
import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import asdict

from paretune.daemon.inputs import quoted
from paretune.daemon.scenario.instances.lists import absolute, some
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import TargetKeys, Words
from paretune.daemon.space import SpaceSpec
from paretune.daemon.target.command import command_template
from paretune.daemon.target.spec import Target, TargetProtocol
from paretune.daemon.target.template import Template
from paretune.daemon.target.wrappers import WRAPPERS
from paretune.protocol.scenarios import NO_CUTOFF

MAX_COMMAND = 32_768
_EXTERNAL_KEYS = {"cutoff", "deterministic"}  # all that a scenario with nothing to run may have
_SHELL_WORDS = {"|", "||", "&&", ">", ">>", "<", "2>", "2>&1"}
_STOP_SIGNALS = ("TERM", "INT", "HUP", "QUIT", "ALRM", "USR1", "USR2", "XCPU", "KILL")
_SCRIPT = re.compile(r"[^-{}\s=][^{}\s=]*\.(py|rb|sh|pl|jl|jar|R)")
_INTERPRETER = re.compile(r"(python|pypy|ruby|perl|julia|java|Rscript|bash|sh)[\d.]*")


def build_target(
    document: Document, table: Mapping[str, Any], space: SpaceSpec, env: Mapping[str, str]
) -> Target:
    if table.keys() <= _EXTERNAL_KEYS:
        return _external_target(document, table)
    keys = document.section(TargetKeys, table, "target")
    values = {key: value for key, value in asdict(keys).items() if value is not None}
    values.pop("solver", None)  # it has supplied its keys
    values.pop("threads", None)  # see `with_threads`
    values.pop("cutoff_parameter", None)  # see `stopped_by_runner`
    values["deterministic"] = bool(keys.deterministic)  # "auto" is true until a run shows otherwise
    if bool(keys.command) == bool(keys.function):
        raise document.error(
            "[target] needs either 'command' or 'function', or a 'solver'", "target"
        )
    if keys.protocol not in get_args(TargetProtocol):
        hint = suggestion(keys.protocol, get_args(TargetProtocol))
        raise document.error(
            f"unknown protocol {quoted(keys.protocol)}; {hint}", "target", "protocol"
        )
    if keys.function and keys.protocol != "plain":
        raise document.error("a protocol is for a command, not a function", "target", "protocol")
    for key in ("cutoff", "wall_limit", "retry_delay"):
        if key in values:
            values[key] = document.seconds(values[key], "target", key)
    folder = document.existing(keys.folder, "target", "folder")
    if not folder.is_dir():
        raise document.error(f"{folder} is not a folder", "target", "folder")
    values["folder"] = str(folder)
    values["files"] = tuple(str(document.existing(f, "target", "files")) for f in keys.files or ())
    for key in ("command", "checker"):
        if values.get(key):
            values[key] = read_command(document, values[key], ("target", key), folder, env)
        else:
            values.pop(key, None)
    values["python"] = named_python(document, table, env)
    if keys.function:
        values["function"] = read_function(document, keys.function, "target", "function")
    if keys.answer_pattern:
        check_pattern(document, keys.answer_pattern, "target", "answer_pattern")
    if isinstance(keys.progress, str):
        check_pattern(document, keys.progress, "target", "progress")
        if not re.compile(keys.progress).groupindex:
            cause = r"progress needs a named group for each metric, as in '^o (?P<cost>\d+)'"
            raise document.error(cause, "target", "progress")
    if keys.progress:
        values.setdefault("anytime", True)
    if keys.stop_signal:
        values["stop_signal"] = name = keys.stop_signal.upper().removeprefix("SIG")
        if name not in _STOP_SIGNALS:
            cause = f"stop_signal must be one of {', '.join(_STOP_SIGNALS)}"
            raise document.error(cause, "target", "stop_signal")
    if keys.answer_codes and keys.success_codes is None:
        values["success_codes"] = tuple(keys.answer_codes)
    if keys.param_format is None and (wrapper := WRAPPERS.get(values["protocol"])):
        values["param_format"] = wrapper.param_format
    values["param_formats"] = _param_formats(document, keys, space)
    target = Target(**values)
    _check_placeholders(document, target, space, keys.param_format is not None)
    return target


def _external_target(document: Document, table: Mapping[str, Any]) -> Target:
    """Its times are reported, as those of a simulation are."""
    keys = document.section(TargetKeys, {"cutoff": NO_CUTOFF, **table}, "target")
    return Target(
        folder=str(document.path.parent),
        cutoff=document.seconds(keys.cutoff, "target", "cutoff"),
        deterministic=bool(keys.deterministic),
        simulated=True,
    )


def named_python(
    document: Document, table: Mapping[str, Any], env: Mapping[str, str]
) -> str | None:
    """Links are not followed, since a virtual environment's Python is one."""
    keys = "target", "python"
    if (written := table.get("python")) is None:
        return None
    if not isinstance(written, str):
        raise document.error(f"python = {quoted(written)}: expected a program's path", *keys)
    if table.get("command"):
        raise document.error("python is for a function; a command names its own program", *keys)
    [program] = read_command(document, (written,), keys, document.file(*keys).parent, env)
    return shutil.which(program, path=env.get("PATH", os.defpath)) or program


def check_pattern(document: Document, pattern: str, *keys: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise document.error(
            f"{quoted(pattern)} is no regular expression: {error}", *keys
        ) from None


def read_command(
    document: Document, written: Words, keys: tuple[str, str], folder: Path, env: Mapping[str, str]
) -> tuple[str, ...]:
    key = keys[-1]
    try:
        words = tuple(shlex.split(written)) if isinstance(written, str) else written
    except ValueError as error:
        raise document.error(f"{key}: {str(error).lower()}", *keys) from None
    if not words or not words[0] or any("\0" in word for word in words):
        raise document.error(f"{key} must start with a program and hold no NUL", *keys)
    if sum(map(len, words)) > MAX_COMMAND:
        cause = f"{key} is longer than the limit of {MAX_COMMAND} characters"
        raise document.error(cause, *keys)
    if sign := next((word for word in words if word in _SHELL_WORDS), None):
        cause = f'there is no shell to read {sign!r}; write ["sh", "-c", "..."] or use a script'
        raise document.error(cause, *keys)
    program = words[0]
    if "{" in program:  # a parameter chooses it
        return words
    path = absolute(folder, program)
    if "/" not in program and shutil.which(program, path=env.get("PATH", os.defpath)):
        script = next((word for word in words[1:] if not word.startswith("-")), "")
        named = _INTERPRETER.fullmatch(program) and _SCRIPT.fullmatch(script)
        if named and not {"-m", "-cp", "-c"} & set(words) and not os.path.exists(folder / script):
            raise document.error(f"the script {folder / script} does not exist", *keys)
        return words
    if not os.path.isfile(path):
        where = f"does not exist ({path})" if "/" in program else f"is not on PATH or in {folder}"
        raise document.error(f"the program {quoted(program)} {where}", *keys)
    if not os.access(path, os.X_OK):
        raise document.error(f"{path} is not executable; try chmod +x", *keys)
    return path, *words[1:]


def read_function(document: Document, written: str, *keys: str) -> str:
    place, _, name = written.rpartition(":")
    if place.endswith(".py") and name.isidentifier():
        return f"{document.existing(place, *keys)}:{name}"
    if not all(part.isidentifier() for part in (*place.split("."), name)):
        cause = f'write the function as "target.py:run" or "package.module:run", not {written!r}'
        raise document.error(cause, *keys)
    return written


def _param_formats(document: Document, keys: TargetKeys, space: SpaceSpec) -> dict[str, str]:
    """The switches of an irace space hold unless the scenario gives a format of its own."""
    names = [parameter.name for parameter in space.parameters]
    for name, form in (keys.param_formats or {}).items():
        if name not in names or "\0" in form:
            cause = f"no such parameter or format: {quoted(name)}; {suggestion(name, names)}"
            raise document.error(cause, "target", "param_formats", name)
    switched = space.parameters if keys.param_format is None else ()
    before, after = ("-", " ") if keys.protocol == "irace_aclib" else ("", "")
    switches = {
        p.name: f"{before}{p.switch}{after}{{value}}" for p in switched if p.switch is not None
    }
    return switches | (keys.param_formats or {})


def _check_placeholders(document: Document, target: Target, space: SpaceSpec, own: bool) -> None:
    names, key = [parameter.name for parameter in space.parameters], "checker"
    try:
        Template(target.checker, names)
        key = "command"
        used = command_template(target, names).used
    except ValueError as error:
        raise document.error(str(error), "target", key) from None
    if own and ("{value}" not in target.param_format or "\0" in target.param_format):
        raise document.error("param_format must hold {value}", "target", "param_format")
    unused = [name for name in names if name not in used]
    if target.command and "params" not in used and unused:
        document.notes.append(
            f"The command has no {{params}}, so it is never given {some(unused)}."
        )
