"""irace's scenario files. They are R programs, of which only plain assignments are read."""

import os
import re
from pathlib import Path

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.importers.translation import (
    Assignment,
    Translation,
    literal,
    spellings,
    statements,
)
from paretune.daemon.scenario.instances.lists import absolute, meaningful_lines
from paretune.daemon.scenario.toml.document import Document

_OWN_KEYS = (
    *("parameterFile", "configurationsFile", "forbiddenFile", "trainInstancesDir"),
    *("trainInstancesFile", "testInstancesDir", "testInstancesFile", "targetRunner"),
    *("targetRunnerLauncher", "targetRunnerLauncherArgs", "targetCmdline", "targetRunnerTimeout"),
    *("targetEvaluator", "maxExperiments", "minExperiments", "maxTime", "boundMax", "boundPar"),
)
_SHARED_KEYS = ("execDir", "deterministic", "aclib", "capping", "elitist", "digits")
_MEANINGS = spellings(**{key: key for key in (*_OWN_KEYS, *_SHARED_KEYS)})
_MARK = re.compile(rf"^[ \t]*+({'|'.join(_OWN_KEYS)})[ \t]*+(=(?!=)|<-)", re.M | re.I)
_ASSIGNMENT = re.compile(
    r"""([A-Za-z.][\w.]*+)\s*+(?:=|<-)\s*+
    (?: "((?:[^"\\]|\\.)*+)" | '((?:[^'\\]|\\.)*+)'
      | ([-+]?[\d.]++(?:[eE][-+]?\d++)?)L? | (TRUE|FALSE|T|F|Inf) | NULL | NA\w*+ )
    \s*+(?:;\s*+|(?=\#)|$)""",
    re.VERBOSE,
)
_CALL = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_ACLIB_CALL = "--instance {instance} --cutoff {bound} --seed {seed} --config {targetRunnerArgs}"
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
    for number, line in statements(text):
        position = 0
        while position < len(line) and line[position] != "#":
            if not (match := _ASSIGNMENT.match(line, position)):
                cause = f'R code is not run; write name = "text" or name = 5, not {quoted(line)}'
                raise InputError(cause, path, number)
            value = next(filter(None, match.groups()[1:]), "")
            settings.take(Assignment(match[1], re.sub(r"""\\(["'\\])""", r"\1", value), number))
            position = match.end()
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
    settings.put_numbers({"digits": "digits"})
    bound, aclib = settings.number("boundMax") or None, settings.flag("aclib")
    settings.put("target.command", _command(settings, aclib, bound is not None), "targetRunner")
    settings.put("target.protocol", "aclib" if aclib else "irace")
    _put_path(settings, "target.folder", "execDir", ".")
    timeout = settings.number("targetRunnerTimeout") or None
    settings.put_cutoff(bound or timeout, "boundMax" if bound else "targetRunnerTimeout")
    settings.put("target.wall_limit", timeout, "targetRunnerTimeout")
    settings.put("target.deterministic", settings.flag("deterministic"))
    _put_instances(settings, "train")
    _put_instances(settings, "test")
    _put_objective(settings, bound is not None, aclib)
    runs = "maxExperiments" if settings.number("maxExperiments") else "minExperiments"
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
    launcher = settings.text("targetRunnerLauncher")
    call = settings.words("targetCmdline", _ACLIB_CALL if aclib else _CALL)
    if not bounded:
        flagged = {at - 1 for at, word in enumerate(call) if aclib and word == "{bound}"}
        call = [word for at, word in enumerate(call) if at not in flagged and "{bound}" not in word]
    if launcher and "targetRunnerLauncherArgs" in settings:
        around = settings.words("targetRunnerLauncherArgs")
        call = [w for word in around for w in (call if word == "{targetRunnerArgs}" else [word])]
    if not launcher or not any("{targetRunner}" in word for word in call):
        call = ["{targetRunner}", *call[call[:1] == ["{targetRunner}"] :]]
    if launcher and not os.path.exists(runner):
        cause = f"the target runner {runner} does not exist"
        if "targetRunner" in settings:
            raise settings.error("targetRunner", cause)
        raise InputError(cause, settings.document.path)
    names = {**_PLACEHOLDERS, "targetRunner": literal(runner)}
    words = [re.sub(r"\{(\w+)\}", lambda m: names.get(m[1], literal(m[0])), word) for word in call]
    if "/" in launcher:
        launcher = absolute(settings.document.path.parent, launcher)
    return [launcher, *words] if launcher else words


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
