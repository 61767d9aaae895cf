"""The `key = value` scenarios of ParamILS, MO-ParamILS, SMAC 2, SMAC3 1.x and AClib."""

import glob
import os
import re
from pathlib import Path

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.importers.translation import (
    Assignment,
    Translation,
    literal,
    normal,
    spellings,
    statements,
)
from paretune.daemon.scenario.instances.lists import absolute, read_folder
from paretune.daemon.scenario.toml.document import Document

_MEANINGS = spellings(
    algo="algo algo-exec ta",
    execdir="execdir algo-exec-dir",
    paramfile="paramfile pcs-file pcs_fn",
    deterministic="deterministic algo-deterministic",
    run_obj="run_obj run-objective",
    overall_obj="overall_obj overall-objective intra-obj intra-instance-obj",
    inter_obj="inter-obj inter-instance-obj",
    par_factor="par_factor",
    multi_objectives="multi_objectives",
    cutoff_time="cutoff_time cutoff algo-cutoff-time target_run_cputime_limit",
    cutoff_length="cutoff_length",
    memory_limit="memory_limit",
    retry_crashed="retry-crashed-count retry-crashed retryTargetAlgorithmRunCount",
    tunerTimeout="tunerTimeout tunertime-limit cputime-limit algo_runs_timelimit",
    wallclock_limit="wallclock_limit runtime-limit",
    runcount_limit="runcount_limit totalNumRunsLimit numRunsLimit numberOfRunsLimit ta_run_limit "
    "maxEvals",
    instance_file="instance_file instances instance-dir train_inst_fn",
    instance_seed_file="instance_seed_file",
    instance_suffix="instance-suffix",
    instance_regex="instance-regex",
    test_instance_file="test_instance_file test-instances test-instance-dir test_inst_fn",
    test_instance_seed_file="test_instance_seed_file",
    test_instance_suffix="test-instance-suffix",
    test_instance_regex="test-instance-regex",
    feature_file="feature_file instanceFeatureFile feature_fn",
    skip_features="skip-features ignore-features",
    use_instances="use-instances",
    check_instances_exist="check-instances-exist checkInstanceFilesExist",
    validation="validation doValidation",
    MO="MO multiObjective",
    approach="approach",
    max_runs="max-runs N",
    R="R",
    perturb="perturb",
    random_restart="random-restart",
    capping_mode="capping-mode",
    initial_incumbent="initial-incumbent",
    initial_incumbent_file="initial-incumbent-file",
    protocol="protocol",
)
_PARAMILS_KEYS = {
    *("algo", "execdir", "deterministic", "run_obj", "overall_obj", "cutoff_time", "cutoff_length"),
    *("tunertimeout", "paramfile", "outdir", "feature_file", "instance_file", "instance_seed_file"),
    *("test_instance_file", "test_instance_seed_file"),
}
_SEED_FILES = {"instance_seed_file", "test_instance_seed_file"}
_SETTING = re.compile(r"(?:--)?([A-Za-z][\w.-]*+)(\s*+[=:]|\s|$)(.*)")
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\s(?!#)|\S)*+""")
_SHELL_SYNTAX = re.compile(r"^\w+=|\s(&&|\|\|?|\d?>\S*|<)\s")
_MORE_SHELL_SYNTAX = re.compile(r"[;`]|\$[\w{(]|(^|\s)~/")
_PATHS = ("paramfile", "execdir", "instance_file", "instance_seed_file", "test_instance_file")
_LEVELS_UP = 5  # AClib's scenarios lie three below the folder that they are written from


class _Paths:
    """A scenario's paths start where the tool was launched, which has to be inferred."""

    def __init__(self, settings: Translation, cwd: Path) -> None:
        self._settings = settings
        home = settings.document.path.parent
        names = [settings.text(meaning) for meaning in _PATHS if meaning in settings]
        roots = [cwd, home, *list(home.parents)[:_LEVELS_UP]]
        root = max(roots, key=lambda at: sum(os.path.exists(absolute(at, n)) for n in names))
        if root not in (cwd, home):
            settings.note(f"The scenario's paths are read from {root}.")
        self.execdir = absolute(root, settings.text("execdir", "."))
        self._bases = [root, Path(self.execdir), home]

    def find(self, meaning: str) -> str:
        name = self._settings.text(meaning).replace("<numRun>", "0")
        paths = [absolute(base, name) for base in self._bases]
        return next(filter(os.path.exists, paths), paths[0])

    def put(self, dotted: str, meaning: str) -> None:
        if meaning in self._settings:
            self._settings.put(dotted, self.find(meaning), meaning)

    def put_instances(self) -> None:
        settings = self._settings
        if not settings.flag("use_instances", True):
            return
        self._put_set("instances.train", "instance")
        if settings.flag("validation", True):
            self._put_set("instances.test", "test_instance")
        else:
            settings.text("test_instance_file")
        if settings.flag("check_instances_exist"):
            settings.put("instances.must_exist", True)
        if not settings.flag("skip_features"):
            self.put("instances.features", "feature_file")

    def _put_set(self, dotted: str, kind: str) -> None:
        settings = self._settings
        meaning = f"{kind}_seed_file" if f"{kind}_seed_file" in settings else f"{kind}_file"
        self.put(dotted, meaning)
        if meaning not in settings or not os.path.isdir(folder := self.find(meaning)):
            return
        suffix, pattern = settings.text(f"{kind}_suffix"), settings.text(f"{kind}_regex")
        if pattern:
            names = [entry.instance.name for entry in read_folder(Path(folder), [])]
            try:
                chosen = [n for n in names if n.endswith(suffix) and re.search(pattern, n)]
            except (re.error, RecursionError, OverflowError) as error:
                raise settings.error(f"{kind}_regex", f"no regular expression: {error}") from None
            settings.put(dotted, chosen, meaning)
        elif suffix:
            settings.put(dotted, f"{glob.escape(folder)}/**/*{glob.escape(suffix)}", meaning)


def looks_like_paramils(text: str) -> bool:
    """A parameter may be called `algo` or `cutoff`, but a space never assigns to it."""
    for _, line in statements(text):
        if (match := _SETTING.match(line)) and (meaning := _MEANINGS.get(normal(match[1]))):
            assigned = match[2].endswith("=") and not match[3].startswith("=")
            if meaning == "paramfile" or (assigned and len(meaning) > 2):
                return True
    return False


def _parse(path: Path, text: str) -> Translation:
    settings = Translation(path, _MEANINGS)
    for number, line in statements(text):
        if not (match := _SETTING.match(line)):
            raise InputError(f"expected 'key = value', not {quoted(line)}", path, number)
        value = next(_BEFORE_COMMENT.finditer(match[3]))[0].strip()
        if _MEANINGS.get(normal(match[1])) != "algo" and re.fullmatch(
            r""""[^"]*"|'[^']*'""", value
        ):
            value = value[1:-1]
        settings.take(Assignment(match[1], value, number))
    settings.refuse_typos()
    for needed, what in (("algo", "the wrapper's command"), ("paramfile", "the space file")):
        if needed not in settings:
            raise InputError(f"no line '{needed} = ...' gives {what}", path)
    return settings


def read_paramils(path: Path, text: str, cwd: Path) -> Document:
    settings = _parse(path, text)
    # ParamILS 2.3 takes no other keys or spellings, and needs a time budget.
    paramils = {"tunertimeout"} <= settings.written_keys() <= _PARAMILS_KEYS
    multi = settings.flag("MO")
    protocol = "moparamils" if multi else "paramils" if paramils else "smac2"
    paths = _Paths(settings, cwd)
    paths.put("space", "paramfile")
    settings.put("target.command", _command(settings, paramils), "algo")
    settings.put("target.protocol", settings.text("protocol", protocol), "protocol")
    settings.put("target.folder", paths.execdir, "execdir")
    unset = paramils and "cutoff_time" not in settings
    settings.put_cutoff(10 if unset else settings.number("cutoff_time"), "cutoff_time")
    settings.put_numbers(
        {
            "cutoff_length": "target.cutoff_length",
            "memory_limit": "target.memory_limit",
            "retry_crashed": "target.crash_retries",
        },
        zero_is_none=True,
    )
    settings.put("target.deterministic", settings.flag("deterministic", not paramils))
    paths.put_instances()
    if paramils and "instance_file" in settings and not _SEED_FILES & settings.written_keys():
        settings.put("instances.seeds", False)  # ParamILS goes by the key, SMAC by the lines
    if multi:
        settings.put("target.anytime", True)
    else:
        _put_objectives(settings)
    settings.put_numbers(
        {
            "tunerTimeout": "budget.target_time",
            "wallclock_limit": "budget.wall_time",
            "runcount_limit": "budget.runs",
        }
    )
    _put_search(settings, paths)
    return settings.finish()


def _command(settings: Translation, paramils: bool) -> list[str]:
    """Only ParamILS runs the command through a shell, but some syntax can mean nothing else."""
    text = settings.text("algo")
    unquoted = re.sub(r"'[^']*'", "", text)
    if _SHELL_SYNTAX.search(unquoted) or (paramils and _MORE_SHELL_SYNTAX.search(unquoted)):
        return ["sh", "-c", f'{literal(text)} "$@"', "sh"]
    words = settings.words("algo")
    if len(words) == 1 and " " in words[0] and "/" not in words[0].split()[0]:
        words = words[0].split()  # quoted as a whole
    return [literal(word) for word in words]


def _put_objectives(settings: Translation) -> None:
    kind = settings.text("run_obj", "runtime").lower()
    if kind not in ("runtime", "quality", "runlength"):
        advice = "have the wrapper report it as its quality"
        raise settings.error("run_obj", f"only runtime, quality and runlength are known; {advice}")
    statistic, factor = _statistic(settings)
    if kind == "runtime":
        plain = statistic != "mean" or factor == 1
        settings.put("objectives.runtime", {"statistic": statistic if plain else f"par{factor}"})
        return
    keys: dict[str, object] = {"statistic": statistic}
    names = [kind]
    if kind == "quality":
        several = re.findall(r"\w+", settings.text("multi_objectives"))
        names = several if len(several) > 1 else names
        settings.put("target.costs", names)
        settings.put("target.anytime", True)
    elif length := settings.number("cutoff_length"):
        keys["failure"] = length * factor
    for name in names:
        settings.put(f"objectives.{name}", dict(keys), "multi_objectives")


def _statistic(settings: Translation) -> tuple[str, int]:
    """The statistic, and how many cutoffs an unsolved run counts as."""
    usual = f"par{int(settings.number('par_factor') or 10)}"
    written = settings.text("overall_obj", usual).lower()
    across = settings.text("inter_obj", "mean").lower()
    if across != "mean":  # Paretune has one statistic over all runs
        if across not in ("median", "q90", "geomean"):
            raise settings.error("inter_obj", "expected mean, median, q90 or geomean")
        settings.note(f"The {across} is taken over all runs, not over the instances' own costs.")
        return across, 1
    if match := re.fullmatch(r"(?:mean|par|avg)([1-9]\d{0,5})?", written):
        return "mean", int(match[1] or 1)
    if written in ("median", "q90", "geomean"):
        return written, 1
    if written != "adj_mean":
        known = "mean, mean10, parK, median, q90, geomean or adj_mean"
        raise settings.error("overall_obj" if "overall_obj" in settings else "par_factor", known)
    settings.note("adj_mean is not a mean over runs, so PAR10 stands in for it.")
    return "mean", 10


def _put_search(settings: Translation, paths: _Paths) -> None:
    approach = settings.text("approach").lower()
    if approach not in ("", "basic", "focused"):
        raise settings.error("approach", "expected BASIC or FOCUSED")
    settings.put("search.strategy", approach or None, "approach")
    settings.put_numbers(
        {
            "max_runs": "search.basic_runs" if approach == "basic" else "search.max_runs",
            "R": "search.random_starts",
            "perturb": "search.perturbation",
            "random_restart": "search.restart_probability",
        }
    )
    if settings.text("capping_mode").lower() == "off":
        settings.put("search.capping", False)
    paths.put("search.initial", "initial_incumbent_file")
    if (initial := settings.text("initial_incumbent")).startswith("-"):
        words = settings.words("initial_incumbent")
        if len(words) % 2:
            raise settings.error("initial_incumbent", "expected pairs of the form -name 'value'")
        pairs = zip((name.removeprefix("-") for name in words[::2]), words[1::2], strict=True)
        settings.put("search.initial", [dict(pairs)], "initial_incumbent")
    elif initial.upper() == "RANDOM":
        settings.note("The search starts from the default, beside random configurations.")
