"""irace's scenario files. They are R programs, of which only the assignments are read."""

import os
import re
import shlex
from pathlib import Path

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.importers.r_assignments import assignments, constant, not_run
from paretune.daemon.scenario.importers.translation import (
    Assignment,
    Translation,
    literal,
    normal,
    spellings,
)
from paretune.daemon.scenario.instances.lists import absolute, meaningful_lines
from paretune.daemon.scenario.toml.document import Document

_OWN_KEYS = (
    *("parameterFile", "configurationsFile", "forbiddenFile", "trainInstancesDir"),
    *("trainInstancesFile", "testInstancesDir", "testInstancesFile", "targetRunner"),
    *("targetRunnerLauncher", "targetRunnerLauncherArgs", "targetCmdline", "targetRunnerTimeout"),
    *("targetEvaluator", "maxExperiments", "minExperiments", "maxTime", "boundMax", "boundPar"),
    "targetRunnerRetries",
)
_SHARED_KEYS = ("execDir", "deterministic", "aclib", "capping", "elitist", "digits", "parallel")
# R objects that decide what is tuned, each with what to do instead.
_OBJECTS = {
    "parameters": "use parameterFile",
    "instances": "use trainInstancesFile",
    "testInstances": "use testInstancesFile",
    "initConfigurations": "use configurationsFile",
    "forbiddenExps": "list them under [forbidden] in the parameter file",
    "repairConfiguration": "forbid what it repairs, or repair it in the target runner",
}
_MEANINGS = spellings(**{key: key for key in (*_OWN_KEYS, *_SHARED_KEYS, *_OBJECTS)})
_MARK = re.compile(rf"^[ \t]*+({'|'.join(_OWN_KEYS)})[ \t]*+(=(?!=)|<-)", re.M | re.I)
_CALL = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_ACLIB_CALL = "--instance {instance} --seed {seed} --config {targetRunnerArgs}"
_ACLIB_DIGITS = 15
_SHELL_SYNTAX = re.compile(r"""[|&;<>$`"'~\\]|\S\{targetRunnerArgs}|\{targetRunnerArgs}\S""")
_PLACEHOLDERS = {
    "configurationID": "{config_id}",
    "instanceID": "{instance_id}",
    "seed": "{seed}",
    "instance": "{instance}",
    "bound": "{cutoff}",
    "targetRunnerArgs": "{params}",
}


def looks_like_irace(text: str) -> bool:
    return _MARK.search(text) is not None


def _parse(path: Path, text: str) -> Translation:
    settings = Translation(path, _MEANINGS)
    variables: dict[str, str] = {}
    for key, code, line in assignments(path, text):
        is_users_own = key.startswith(".")
        value = constant(code, variables)
        meaning = None if is_users_own else _MEANINGS.get(normal(key))
        if meaning in _OBJECTS and value != "":
            cause = f"R code is not run, so {key} cannot be read; {_OBJECTS[meaning]}"
            raise InputError(cause, path, line)
        if value is not None:
            variables[key] = value
        elif meaning in (None, "parallel"):
            variables.pop(key, None)
        else:
            raise not_run(f"{key} = {code}", path, line)
        if not is_users_own:
            settings.take(Assignment(key, "R code" if value is None else value, line))
    settings.refuse_typos()
    return settings


def read_irace(path: Path, text: str) -> Document:
    settings = _parse(path, text)
    if "targetEvaluator" in settings:
        raise settings.error(
            "targetEvaluator",
            "it scores a run against the others of a race, and Paretune has no races; have the "
            "target runner print the cost",
        )
    _put_path(settings, "space", "parameterFile", "parameters.txt")
    _put_path(settings, "defaults", "configurationsFile")
    _put_path(settings, "forbidden", "forbiddenFile")
    bound, aclib = settings.number("boundMax") or None, settings.flag("aclib")
    settings.put("digits", _ACLIB_DIGITS if aclib else None)
    settings.put_numbers({"digits": "digits"})
    settings.put("target.command", _command(settings, aclib, bound is not None), "targetRunner")
    settings.put("target.protocol", "irace_aclib" if aclib else "irace")
    _put_path(settings, "target.folder", "execDir", ".")
    timeout = settings.number("targetRunnerTimeout") or None
    settings.put_cutoff(bound or timeout, "boundMax" if bound else "targetRunnerTimeout")
    settings.put("target.wall_limit", timeout, "targetRunnerTimeout")
    settings.put_numbers({"targetRunnerRetries": "target.crash_retries"}, zero_is_none=True)
    if settings.is_among("parallel", "0", "1"):  # the runner may rely on being alone
        settings.put("target.max_parallel", 1, "parallel")
    settings.put("target.deterministic", settings.flag("deterministic"))
    _put_instances(settings, "train")
    _put_instances(settings, "test")
    _put_objective(settings, bound is not None, aclib)
    runs = max("maxExperiments", "minExperiments", key=lambda key: settings.number(key) or 0)
    settings.put_numbers({"maxTime": "budget.target_time", runs: "budget.runs"}, zero_is_none=True)
    _put_path(settings, "search.initial", "configurationsFile")
    return settings.finish()


def _path(settings: Translation, meaning: str, default: str = "") -> str | None:
    name = settings.text(meaning, default)
    return absolute(settings.document.path.parent, name) if name else None


def _put_path(settings: Translation, dotted: str, meaning: str, default: str = "") -> None:
    settings.put(dotted, _path(settings, meaning, default), meaning)


def _command(settings: Translation, aclib: bool, bounded: bool) -> list[str]:
    runner = _path(settings, "targetRunner", "target-runner") or ""
    launcher, line = settings.text("targetRunnerLauncher"), _arguments(settings, aclib, bounded)
    needs_shell = _SHELL_SYNTAX.search(line)  # irace always has one read the line
    if (launcher or needs_shell) and not os.path.exists(runner):
        cause = f"the target runner {runner} does not exist"
        if "targetRunner" in settings:
            raise settings.error("targetRunner", cause)
        raise InputError(cause, settings.document.path)
    if not launcher or "{targetRunner}" not in line:
        line = "{targetRunner} " + line.removeprefix("{targetRunner}")
    names = {**_PLACEHOLDERS, "targetRunner": literal(shlex.quote(runner))}
    script = re.sub(r"(?<!\$)\{(\w+)\}", lambda m: names.get(m[1], literal(m[0])), line)
    if launcher:
        beside = absolute(settings.document.path.parent, launcher)
        launcher = beside if "/" in launcher or os.path.isfile(beside) else launcher
        script = f"{literal(shlex.quote(launcher))} {script}"
    return ["sh", "-c", script] if needs_shell else shlex.split(script)


def _arguments(settings: Translation, aclib: bool, bounded: bool) -> str:
    """With irace's placeholders. In AClib mode it does not heed targetCmdline."""
    if aclib:
        line = "--cutoff {bound} " * bounded + _ACLIB_CALL
    else:
        settings.words("targetCmdline")  # refuses an open quotation
        line = settings.text("targetCmdline", _CALL).strip()
        if "{targetRunnerArgs}" not in line:
            raise settings.error("targetCmdline", "it must contain {targetRunnerArgs}")
    if "targetRunnerLauncher" in settings and "targetRunnerLauncherArgs" in settings:
        line = settings.text("targetRunnerLauncherArgs").replace("{targetRunnerArgs}", line)
    return line if bounded else line.replace("{bound}", "")


def _put_instances(settings: Translation, kind: str) -> None:
    folder_key, file_key = f"{kind}InstancesDir", f"{kind}InstancesFile"
    folder, file = _path(settings, folder_key), _path(settings, file_key)
    usual = absolute(settings.document.path.parent, "Instances")  # the default before version 4
    if kind == "train" and not folder and (not file or _lists_files_of(file, usual)):
        folder = usual
    settings.put(f"instances.{kind}", file or folder, file_key if file else folder_key)
    if file:
        settings.put(f"instances.{kind}_folder", folder, folder_key)


def _lists_files_of(file: str, folder: str) -> bool:
    lines = meaningful_lines(Path(file)) if os.path.isdir(folder) else iter(())
    return any(os.path.isfile(f"{folder}/{text.split()[0]}") for _, text in lines)


def _put_objective(settings: Translation, bounded: bool, aclib: bool) -> None:
    """Capping, or a penalty for reaching the bound, shows that the cost is a time."""
    usual = bounded and bool(settings.number("maxTime")) and settings.flag("elitist", True)
    capping, factor = settings.flag("capping", usual), settings.number("boundPar") or 1
    if capping and not bounded:
        raise settings.error("capping", "it needs boundMax")
    if bounded and (capping or factor > 1):
        statistic = "mean" if factor == 1 else f"par{factor}"
        settings.put("objectives.runtime", {"statistic": statistic}, "boundPar")
        settings.put("target.costs", None if aclib else ["runtime"])
        settings.put("search.capping", None if capping else False)
    else:
        settings.put("objectives.cost", {"statistic": "mean"})
        settings.put("target.costs", ["cost"])
        settings.put("target.anytime", aclib or None)
