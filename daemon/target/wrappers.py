"""The calls and result lines of wrappers written for other configurators."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from paretune.daemon.inputs import finite, quoted
from paretune.daemon.runner.jobs import Measurement
from paretune.daemon.target.parse import read_object, with_status
from paretune.daemon.target.result import Report
from paretune.daemon.target.spec import TargetProtocol

COSTS = "costs"  # the key of `Report.values` under which a wrapper's list of costs comes

_RESULT_LINE = re.compile(
    r"(?:^[ \t]*(?:final )?result(?: of (?:this )?algorithm run| (?:for|of) (?:hal|this wrapper))?"
    r"|result (?:for|of) (?:paramils|smac)) ?:(.*)",
    re.IGNORECASE | re.MULTILINE,
)
_BARE_PREFIX = re.compile(r"\s*result ?:", re.IGNORECASE)
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_VECTOR = re.compile(r"([^,]*),([^,]*),\s*\[([^\]]*)\]")


def _report(status: object, runtime: object, costs: Sequence[object]) -> Report:
    values: dict[str, object] = {COSTS: list(costs)}
    if runtime is not None:
        values["runtime"] = runtime
    return with_status(Report(values=values), status)


def _result_line(line: str, text: str) -> tuple[str, Report] | None:
    """The form of what follows a result line's prefix, and what it says."""
    if text.startswith("{"):
        report = read_object(text)
        if not report.values and not report.status:
            return "json", Report(status="crashed", remark=report.remark or "its result is empty")
        cost = report.values.pop("cost", [])
        report.values[COSTS] = cost if isinstance(cost, list) else [cost]
        return "json", report
    if match := _VECTOR.match(text):
        return "vector", _report(match[1], match[2], match[3].split(","))
    fields = [field.strip() for field in text.split(",")]
    if len(fields) == 4 and _BARE_PREFIX.match(line):  # elsewhere it is the seed that is missing
        return "vector", _report(fields[0], fields[1], fields[2:3])
    if len(fields) < 4:
        return None
    report = _report(fields[0], fields[1], fields[3:4])
    report.values["runlength"] = fields[2]
    if report.status != "success" and not report.remark and any(fields[5:]):
        report.remark = quoted(", ".join(fields[5:]))
    return "classic", report


def _line_reader(*forms: str, first: bool = False) -> Callable[[Measurement], Report]:
    """One wrapper may print several forms. A line of the most fitting form counts."""

    def read(run: Measurement) -> Report:
        lines = list(_RESULT_LINE.finditer(run.stdout))[:: -1 if first else 1]
        texts = [line[1].strip() for line in lines]
        found = dict(filter(None, map(_result_line, (line[0] for line in lines), texts)))
        for form in forms:
            if form in found:
                return found[form]
        remark = f"too few values in its result {quoted(texts[-1])}" if texts else ""
        return Report(status="crashed", remark=remark or "it printed no result line")

    return read


def _read_smac3(run: Measurement) -> Report:
    pairs = re.findall(r"(?:^|[;:])[ \t]*(\w+)[ \t]*=([^;\n]*)", run.stdout, re.MULTILINE)
    fields = {key: value.strip() for key, value in pairs}
    status = fields.get("status", "success").removeprefix("StatusType.")
    status = {"memoryout": "memout"}.get(status.lower(), status)
    if "cost" not in fields and status.lower() == "success":
        return Report(status="crashed", remark="it printed no cost=VALUE")
    costs = fields.get("cost", "").strip("[]").split(",")
    return _report(status, fields.get("runtime"), costs)


def _is_cost_and_time(words: Sequence[str]) -> bool:
    return 1 <= len(words) <= 2 and all(
        finite(word) is not None or _INFINITY.fullmatch(word) for word in words
    )


def _read_irace(run: Measurement) -> Report:
    """irace splits all output, stderr included, at any white space. It allows nothing else."""
    words = run.stdout.split() + run.stderr.split()
    if not _is_cost_and_time(words):  # but a log above the numbers does no harm
        lines = [line.split() for line in run.stdout.splitlines() if line.strip()]
        numeric = list(takewhile(_is_cost_and_time, reversed(lines))) or lines[-1:]
        words = [word for line in reversed(numeric) for word in line]
    if not _is_cost_and_time(words):
        remark = f"it printed {quoted(' '.join(words))}, not 'COST' or 'COST TIME'"
        return Report(status="crashed", remark=remark)
    if _INFINITY.fullmatch(words[0]):
        remark = f"it rejected the configuration with the cost {words[0]}"
        return Report(status="crashed", rejected=True, remark=remark)
    return _report("success", words[1] if words[1:] else None, words[:1])


class Wrapper(NamedTuple):
    call: str  # the words after the command
    param_format: str
    read: Callable[[Measurement], Report]
    no_info: str = "0"
    fixed_seed: int | None = None  # what a deterministic target is sent
    exit_code_counts: bool = False
    splits_values: bool = False  # its tool has a shell split the parameters into words
    cap_digits: int = 3  # a cap is rounded up to so many decimal places
    patterns: tuple[str, ...] = (f"(?i){_RESULT_LINE.pattern}",)  # find what `read` needs


_CLASSIC_CALL = "{instance} {info} {cutoff} {cutoff_length} {seed} {params}"
_PAIR = "-{name} {value}"
_CLASSIC_FORMS = ("classic", "json", "vector")
_read_aclib = _line_reader("json", "classic", "vector")

WRAPPERS: dict[TargetProtocol, Wrapper] = {
    "paramils": Wrapper(
        _CLASSIC_CALL,
        _PAIR,
        _line_reader(*_CLASSIC_FORMS, first=True),
        no_info="",
        fixed_seed=-1,
        splits_values=True,
    ),
    "smac2": Wrapper(_CLASSIC_CALL, _PAIR, _line_reader(*_CLASSIC_FORMS), fixed_seed=-1),
    "moparamils": Wrapper(
        _CLASSIC_CALL, _PAIR, _line_reader("vector", "json", "classic"), fixed_seed=-1
    ),
    "aclib": Wrapper(
        "--instance {instance} --cutoff {cutoff} --seed {seed} --config {params}",
        _PAIR,
        _read_aclib,
        fixed_seed=0,
        cap_digits=0,
    ),
    "smac3": Wrapper(
        "--seed={seed} --instance={instance} {params}",
        "--{name}={value}",
        _read_smac3,
        patterns=tuple(rf"{key}[ \t]*=[^;\n]*" for key in ("cost", "runtime", "status")),
    ),
    "irace": Wrapper(
        "{config_id} {instance_id} {seed} {instance} {params}",
        "--{name}={value}",
        _read_irace,
        no_info="",
        exit_code_counts=True,
        splits_values=True,
        cap_digits=0,
    ),
    "irace_aclib": Wrapper(
        "--instance {instance} --seed {seed} --config {params}",
        _PAIR,
        _read_aclib,
        no_info="",
        splits_values=True,
        cap_digits=0,
    ),
}
IRACE_PROTOCOLS = ("irace", "irace_aclib")
WRAPPER_PLACEHOLDERS = ("cutoff_length", "config_id", "instance_id")
