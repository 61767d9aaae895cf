"""Runs a program as its user gave it: with its help flag, or on one of the instances."""

import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from itertools import takewhile

import anyio

from paretune.daemon.runner.jobs import Job, Measurement, RunContext, Termination
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.drafting.help_text import Entry, read_help

SAT_CODES = (10, 20)
_HELP_SECONDS = 10.0  # of CPU time, which an import may take
_HELP_BYTES = 2**18
_FURTHER_HELP = re.compile(
    r"--?(hhelp|help[-_]?(all|full|long|verb\w*|advanced)|(full|long)-?help)"
)
_SHORT_HELP = re.compile(r"(?i)(?<![\w-])-h\b.*help|help.*(?<![\w-])-h\b")
_FIRST_SECONDS = 2.0  # for the run without options, beyond the program's start
_LEAST_SECONDS, _SLOWDOWN = 0.3, 3  # for the others: bad options are mostly refused at the start
_WALL_FACTOR = 3
_ALL_TRIALS_SECONDS = 20.0


class OutOfTime(Exception):
    pass


class TrialRunner:
    """Its methods block, and are for a worker thread."""

    def __init__(self, executor: LocalExecutor, context: RunContext) -> None:
        self._executor, self._folder, self._env = executor, context.folder, context.env
        self._start_up = 0.0
        self._limit, self._deadline = _FIRST_SECONDS, float("inf")
        self._codes: Sequence[int] = (0, *SAT_CODES)

    def options(self, command: Sequence[str]) -> list[Entry]:
        """From the fullest help that it offers."""
        for words in _help_calls(command, self._folder, self._env):
            text = self._help(words, "--help")
            if not (entries := read_help(text)) and _SHORT_HELP.search(text):
                entries = read_help(self._help(words, "-h"))
            flags = (flag for each in entries if not each.value for flag in each.spellings)
            for flag in dict.fromkeys(filter(_FURTHER_HELP.fullmatch, flags)):
                entries = max(read_help(self._help(words, flag)), entries, key=len)
            if entries:
                return entries
        return []

    def _help(self, words: Sequence[str], flag: str) -> str:
        # Some print it to stderr, of which the runner keeps only the end.
        argv = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *words, flag)
        run = self._run(argv, _HELP_SECONDS)
        self._start_up = run.cpu if run.ending is Termination.EXITED else 0.0
        return run.stdout

    def first_run(self, argv: Sequence[str]) -> Measurement | None:
        """Later runs must end as this one does. None if it ran out of time."""
        run = self._run(argv, self._start_up + _FIRST_SECONDS)
        self._deadline = time.monotonic() + _ALL_TRIALS_SECONDS
        self._limit = self._start_up + min(_LEAST_SECONDS + _SLOWDOWN * run.cpu, _FIRST_SECONDS)
        if _timed_out(run):
            self._limit = _SLOWDOWN * self._start_up + _LEAST_SECONDS
            return None
        self._codes = (run.code,)
        return run

    def accepts(self, argv: Sequence[str]) -> bool:
        """Raises OutOfTime once the time for all trials is spent."""
        if time.monotonic() > self._deadline:
            raise OutOfTime
        run = self._run(argv, self._limit)
        return _timed_out(run) or (run.ending is Termination.EXITED and run.code in self._codes)

    def _run(self, argv: Sequence[str], seconds: float) -> Measurement:
        wall = _WALL_FACTOR * seconds
        job = Job(argv=tuple(argv), cpu_limit=seconds, wall_limit=wall, keep_stdout=_HELP_BYTES)
        return anyio.from_thread.run(self._executor.execute, job)


def _timed_out(run: Measurement) -> bool:
    return run.ending in (Termination.CPU_LIMIT, Termination.WALL_LIMIT)


def _help_calls(command: Sequence[str], folder: str, env: Mapping[str, str]) -> list[list[str]]:
    """The command up to its first placeholder, and then without any of the program's options."""
    words = list(takewhile(lambda word: "{" not in word, command))
    cut_at = command[len(words)] if len(words) < len(command) else "{params}"
    if words and words[-1].startswith("-") and cut_at != "{params}" and cut_at[0] != "-":
        words.pop()  # it would lack its value
    programs = [
        at
        for at, word in enumerate(words)
        if os.path.isfile(os.path.join(folder, word))
        or shutil.which(word, path=env.get("PATH", os.defpath))
        or (at and words[at - 1] == "-m")
    ]
    if not programs or (len(cut_at.split()) > 1 and len(programs) == 1):  # a shell and its script
        return []
    bare = words[: programs[-1] + 1]
    return [words] if bare == words else [words, bare]
