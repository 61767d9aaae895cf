"""A task's runs, made by Paretune's runner for every tuner alike, and each made only once."""

import dataclasses
import json
import os
import pickle
import sqlite3
import sys
from contextlib import contextmanager
from functools import partial
from statistics import fmean

from anyio.from_thread import start_blocking_portal
from msgspec.structs import replace

from paretune.daemon.evaluation.bound_scenario import BoundScenario, stored_form
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.toml.build import build_scenario
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.space.widening import widened
from paretune.daemon.store.runs import Purpose
from paretune.daemon.store.sessions import SessionSpec
from paretune.protocol.runs import RunStatus
from tests.benchmarks.real.families import instance_file

TRAIN, TEST = 30, 18  # instances of a family
# Where a solver's own count of work follows its time closely, that is the clock.
SECONDS_PER_WORK = {"cplex": 1e-3, "gurobi": 1.5}
_CUTOFF_SOLVES = 10
_TIMING_CUTOFFS = {"gap": 0.2, "model": 60.0}  # that of a `gap` task stays
_TIMED_CASES, _TIMING_SECONDS, _TIMING_REPEAT = 12, 5, 3 * 10**6
_START_SECONDS = 0.01  # that a run pays on top of its work
_STOP_FACTOR, _STOP_MARGIN = 1.3, 0.02  # from a limit on work to one on CPU time


class Solves:
    """`seconds` is the default's mean time. `folder` keeps instances and runs."""

    def __init__(self, task, miplib, folder):
        self.task, self._miplib, self._folder = task, miplib, folder
        (folder / "instances").mkdir(parents=True, exist_ok=True)
        self._runs = sqlite3.connect(folder / "runs.db", timeout=60, isolation_level=None)
        self._runs.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS runs (task, changes, instance, repeat, outcome,
                PRIMARY KEY (task, changes, instance, repeat));
            CREATE TABLE IF NOT EXISTS tasks (task PRIMARY KEY, seconds)""")
        self._scenario = self._build()

    @contextmanager
    def opened(self):
        self._bind(_TIMING_CUTOFFS.get(self.task.kind, _TIMING_SECONDS / 2))
        executor = LocalExecutor(self._bound.context)
        with (
            start_blocking_portal() as self._portal,
            self._portal.wrap_async_context_manager(executor) as self._executor,
        ):
            self.seconds = self._default_seconds()
            if self.task.kind != "gap":
                self._bind(_CUTOFF_SOLVES * self.seconds)
            yield self

    def run(self, config, case, cap=None):
        limit = float(min(cap or self.problem.cutoff, self.problem.cutoff))
        key = self.task.name, json.dumps(self.space.changes(config), sort_keys=True), *case
        where = "task = ? AND changes = ? AND instance = ? AND repeat = ?"
        row = self._runs.execute(f"SELECT outcome FROM runs WHERE {where}", key).fetchone()
        outcome = row and pickle.loads(row[0])
        if not outcome or (outcome.status is RunStatus.CAPPED and outcome.runtime < limit):
            outcome = self._measure(config, case, limit)
            stored = (*key, pickle.dumps(outcome))
            self._runs.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", stored)
        return (limit < self.problem.cutoff and outcome.cut_short(limit, None)) or outcome

    def problem_with(self, **options):
        """Without its test instances, which are the judge's."""
        options = replace(self.problem.options, **options)
        return dataclasses.replace(self.problem, test_count=0, options=options)

    def widen_for(self, values):
        """The configuration, which may lie outside the space."""
        self._scenario = replace(self._scenario, space=widened(self._scenario.space, [values]))
        self._bind(self.problem.cutoff)
        return self.space.config(values)

    def recorded(self):
        """Every run that was made on the task, by configuration and case."""
        query = "SELECT changes, instance, repeat, outcome FROM runs WHERE task = ? ORDER BY rowid"
        return {
            (self.space.config(json.loads(changes)), Case(*case)): pickle.loads(outcome)
            for changes, *case, outcome in self._runs.execute(query, (self.task.name,))
        }

    def _build(self):
        task, files = self.task, partial(self._files, self._folder / "instances")
        instances = {"train": files(range(1))}
        if task.kind != "model":
            instances = {"train": files(range(TRAIN)), "test": files(range(TRAIN, TRAIN + TEST))}
        root = {"target": {"solver": task.solver}, "instances": instances}
        if task.kind == "front":
            root["space"] = [f"paretune:solvers/{task.solver}{s}.pcs" for s in ("", "-stopping")]
            root["objectives"] = {"runtime": {"statistic": "par10"}, "gap": {"statistic": "mean"}}
        elif self._counts_work:
            root["objectives"] = {"runtime": {"statistic": "par10"}}
        document = Document(self._folder / "task", root)
        with document.unwritten():
            return build_scenario(document, dict(os.environ), sys.executable, None)

    def _files(self, folder, numbers):
        sources = self.task.sources
        paths = (instance_file(sources[n % len(sources)], n, self._miplib, folder) for n in numbers)
        return [{"name": str(path)} for path in paths]

    @property
    def _counts_work(self):
        return self.task.solver in SECONDS_PER_WORK and self.task.kind != "gap"

    def _bind(self, cutoff):
        """With room beyond the cutoff where that is in work."""

        def bound(cutoff):
            target = replace(self._scenario.target, cutoff=cutoff)
            scenario = replace(self._scenario, target=target)
            env = dict(os.environ)
            return BoundScenario(SessionSpec(scenario=scenario, python=sys.executable, env=env))

        self._bound = bound(cutoff)
        self.scenario, self.problem = self._bound.scenario, self._bound.problem
        self.space = self.problem.space
        if self._counts_work:
            self._bound = bound(_STOP_FACTOR * cutoff + _STOP_MARGIN)

    def _default_seconds(self):
        query = "SELECT seconds FROM tasks WHERE task = ?"
        if row := self._runs.execute(query, (self.task.name,)).fetchone():
            return row[0]
        seconds, count = [], self.problem.train_count
        while len(seconds) < max(count, _TIMED_CASES) and sum(seconds) < _TIMING_SECONDS:
            case = Case(len(seconds) % count, _TIMING_REPEAT + len(seconds))
            seconds.append(self._measure(self.space.default, case, self.problem.cutoff).paid)
        row = self.task.name, fmean(seconds)
        self._runs.execute("INSERT OR IGNORE INTO tasks VALUES (?, ?)", row)
        return self._default_seconds()

    def _measure(self, config, case, limit):
        stop = _STOP_FACTOR * limit + _STOP_MARGIN if self._counts_work else limit
        result = self._portal.call(self._bound.perform, self._executor.execute, config, case, stop)
        assert not result.abort, result.cause
        run, _ = stored_form(result, case, stop, 0, Purpose.SESSION)
        outcome = self._bound.outcome(config, case, run)
        if not self._counts_work or outcome.status in (RunStatus.CRASHED, RunStatus.WRONG):
            return outcome
        work = result.metrics.get("work", 0)
        seconds = _START_SECONDS + SECONDS_PER_WORK[self.task.solver] * work
        if outcome.is_solved and seconds < limit:
            return Outcome(RunStatus.SUCCESS, seconds, (seconds,), outcome.answer)
        is_cap = limit < self.problem.cutoff
        return Outcome(RunStatus.CAPPED if is_cap else RunStatus.TIMEOUT, limit)
