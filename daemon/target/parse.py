"""Reading a plain target's report: its JSON line or returned dict, patterns and exit code."""

import json
import re
from collections.abc import Sequence

from paretune.daemon.inputs import quoted
from paretune.daemon.runner.jobs import Measurement, Termination
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.target.result import Report, ReportedStatus, as_answer
from paretune.daemon.target.spec import Target

_STATUSES: dict[str, ReportedStatus] = {
    **dict.fromkeys(("success", "sat", "unsat", "satisfiable", "unsatisfiable"), "success"),
    **dict.fromkeys(("wrong", "wrong answer"), "wrong"),
    "timeout": "timeout",
    "memout": "memout",
    "crashed": "crashed",
    "retry": "retry",
    "abort": "abort",
}
OBJECT_LINE = r'\n[ \t]*\{[ \t]*["}].*'  # a newline is found much faster than `^`
_OBJECT_START = re.compile(r'\s*\{\s*["}]')


def with_status(report: Report, status: object) -> Report:
    """Fill in what a status word means. Any letter case will do."""
    word = str(status).strip().lower()
    report.status = _STATUSES.get(word)
    if report.status is None:
        report.status = "crashed"
        report.remark = f"its status {quoted(status)} is not success, timeout, memout or crashed"
    elif report.status == "success" and word != "success":
        report.answer = as_answer(word)
    return report


def read_object(text: str) -> Report:
    """The report in a JSON object, which may hold NaN and Infinity."""
    try:
        values = json.loads(text)
    except (ValueError, RecursionError):
        return Report(remark=f"this is not valid JSON: {quoted(text.strip())}", is_garbled=True)
    if values is None:
        return Report(remark="the function returned None")
    if not isinstance(values, dict):
        return Report(remark=f"the function returned {quoted(values)}, not a dict")
    report = Report(values=values, answer=as_answer(values.pop("answer", None)))
    if isinstance(cause := values.get("cause"), str):
        report.remark = quoted(cause)
    status = values.pop("status", None)
    return report if status is None else with_status(report, status)


def _last_object(stdout: str) -> Report:
    # A broken last object is not passed over: an earlier one may be mere progress.
    if "{" in stdout:
        for line in reversed(stdout.split("\n")):
            if _OBJECT_START.match(line):
                return read_object(line)
    return Report(remark="stdout has no line with a JSON object")


def _last_match(pattern: re.Pattern[str], run: Measurement) -> str | None:
    for output in (run.stdout, run.stderr):
        if matches := list(pattern.finditer(output.replace("\r\n", "\n"))):
            last = matches[-1]
            return next((group for group in last.groups() if group is not None), last[0])
    return None


class OutputReader:
    def __init__(self, target: Target, objectives: Sequence[Objective]) -> None:
        self._target = target
        self._patterns = {o.name: re.compile(o.pattern, re.M) for o in objectives if o.pattern}
        self._answer = re.compile(target.answer_pattern, re.M) if target.answer_pattern else None
        self.patterns = tuple(p.pattern for p in (*self._patterns.values(), self._answer) if p)

    def read(self, run: Measurement) -> Report:
        report = _last_object(run.stdout) if run.value is None else read_object(run.value)
        return self.add_matches(report, run)

    def add_matches(self, report: Report, run: Measurement) -> Report:
        for name, pattern in self._patterns.items():
            if (found := _last_match(pattern, run)) is not None:
                report.values[name] = found
            elif name not in report.values and report.status in (None, "success"):
                report.remark = f"nothing in its output matches {quoted(pattern.pattern)}"
        if self._answer and (found := _last_match(self._answer, run)) is not None:
            report.answer = as_answer(found)
        if run.ending is Termination.EXITED:
            if run.code in self._target.answer_codes:
                report.answer = as_answer(self._target.answer_codes[run.code])
            if run.code in self._target.retry_codes:
                report.status, report.remark = "retry", f"exit code {run.code}"
        return report
