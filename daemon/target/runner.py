"""One run of a scenario's target, from its call to its result."""

import math
import re
import shlex
import signal
from collections.abc import Mapping, Sequence
from functools import lru_cache

import anyio
import msgspec
from msgspec.structs import replace

from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.runner.jobs import (
    Execute,
    Job,
    Measurement,
    ProgressSource,
    RunContext,
    Termination,
)
from paretune.daemon.space import Config, Space
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.target.classify import TAIL, WALL_PER_CPU_SECOND, Classifier, last_line
from paretune.daemon.target.command import CommandBuilder, function_line
from paretune.daemon.target.result import RunResult
from paretune.daemon.target.spec import Instance, Target
from paretune.daemon.target.wrappers import WRAPPERS
from paretune.protocol.runs import RunStatus, Value

_UNTIMED_LIMIT = 60.0  # the least CPU seconds for work that is not timed: simulations, checkers
_LONGEST_RETRY_DELAY = 600.0
_MOST_THREADS = 1024
_RECENT_CONFIGS = 64
_CHECKED_BYTES = 64 * 2**20  # a checker needs the whole solution
_KEPT_TMPDIR = 'export TMPDIR="$(mktemp -d)" && echo "Its files go to $TMPDIR" >&2'
_READING_RULES = 2  # raise it when a change here gives old runs another result


class TargetRunner:
    def __init__(
        self,
        target: Target,
        objectives: Sequence[Objective],
        instances: Sequence[Instance],
        space: Space,
    ) -> None:
        self._target, self._objectives, self._space = target, objectives, space
        self._python = "python"
        self._spelling = lru_cache(_RECENT_CONFIGS)(self._spell)
        self._commands = CommandBuilder(target, instances, space.parameters)
        self._told = (
            target.tell_cutoff if target.function else "cutoff" in self._commands.command.used
        )
        pattern = target.progress if isinstance(target.progress, str) else None
        self._progress = ProgressSource(pattern, declared=bool(target.progress))
        self._stop_signal = signal.Signals[f"SIG{target.stop_signal}"]
        self._classifier = Classifier(target, objectives, self._told)
        self._classifiers = {target.cutoff: self._classifier}  # by cutoff
        self._wrapped = target.protocol != "plain"
        self._on_wall = target.clock == "wall_time"
        # A wrapper that is told less time would report a worse quality as if it were the real one.
        self._passes_cap = target.simulated or (
            self._wrapped and self._told and not (self._classifier.qualities or self._on_wall)
        )

    def context(self, python: str, env: Mapping[str, str]) -> RunContext:
        target = self._target
        self._python = python = target.python or python
        return RunContext(
            python=python, env=dict(env), folder=target.folder, function=target.function
        )

    async def perform(
        self,
        execute: Execute,
        config: Config,
        instance: Instance,
        seed: int,
        limit: float,
        rule: StopRule | None = None,
    ) -> RunResult:
        """Run once. A `limit` under the cutoff is a cap. Passing failures are tried again."""
        cutoff = self._space.seconds(config, self._target.cutoff_parameter) or self._target.cutoff
        limit = min(limit, cutoff)
        with self._commands.reserved_config_id(self._spelling(config)[1], instance) as config_id:
            job = self._job(config, instance, seed, limit, config_id)
            if rule and not self._target.simulated:  # its curve is not in real time
                job = replace(job, stop_rule=rule)
            for _ in range(self._target.crash_retries + 1):
                run, result, rejected = await self._attempt(execute, job, limit, cutoff)
                crashed = result.status is RunStatus.CRASHED and not (result.abort or rejected)
                if not crashed and not result.hit_wall_limit:
                    break
        if self._target.threads:
            counts = self._target.run_cores.counts(self._spelling(config)[0])
            result = replace(result, metrics=result.metrics | counts)
        if self._target.checker and result.status is RunStatus.SUCCESS:
            values, cutoff = self._space.values(config), self._target.cutoff
            argv = self._commands.argv(self._commands.checker, values, instance, seed, cutoff)
            return await self._checked(execute, argv, run, result)
        return result

    async def _attempt(
        self, execute: Execute, job: Job, limit: float, cutoff: float
    ) -> tuple[Measurement, RunResult, bool]:
        """Waits while the target asks for a retry. Also says if it rejected the configuration."""
        target = self._target
        loaded: tuple[str, ...] = ()
        for attempt in range(target.retries + 1):
            if attempt:
                await anyio.sleep(
                    min(target.retry_delay * 2 ** (attempt - 1), _LONGEST_RETRY_DELAY)
                )
            run = await execute(job)
            loaded += run.loaded
            report = self._classifier.report(run)
            if report.status != "retry":
                break
        else:
            why = last_line(run.stderr) or report.remark or "it asked for a retry"
            unavailable = RunResult(
                status=RunStatus.CRASHED,
                runtime=0.0,
                cause=f"the target was still unavailable after {target.retries} retries: {why}",
                stdout=run.stdout[-TAIL:],
                stderr=run.stderr[-TAIL:],
                loaded=loaded,
                abort=True,
            )
            return run, unavailable, False
        if target.is_external and report.status != "timeout":
            limit = cutoff  # a caller may run past a cap, and its whole result is worth more
        told, limit = self._told_limit(limit), min(limit, run.fell_behind_at or limit)
        result = self._classifier_at(cutoff).classify(run, report, limit, told)
        return run, replace(result, loaded=loaded, limit=limit), report.rejected

    def _classifier_at(self, cutoff: float) -> Classifier:
        if cutoff not in self._classifiers:
            target = replace(self._target, cutoff=cutoff)
            self._classifiers[cutoff] = Classifier(target, self._objectives, self._told)
        return self._classifiers[cutoff]

    def _told_limit(self, limit: float) -> float:
        target = self._target
        if self._passes_cap and not target.simulated:
            scale: int = 10 ** WRAPPERS[target.protocol].cap_digits
            return min(math.ceil(limit * scale) / scale, target.cutoff)
        return limit if self._passes_cap else target.cutoff

    def _time_limits(self, limit: float) -> tuple[float, float]:
        """In CPU and in wall seconds."""
        target = self._target
        if self._on_wall:
            return math.inf, self._enforced(limit)
        return self._enforced(limit), target.wall_limit or _wall_limit(
            self._enforced(target.cutoff)
        )

    def _enforced(self, limit: float) -> float:
        """When a run is stopped from outside, on the target's clock."""
        target = self._target
        if target.simulated:
            return max(target.cutoff, _UNTIMED_LIMIT)
        if self._wrapped and not self._on_wall:  # it reports the solver's time, not its own
            wall = target.wall_limit
            if wall and (self._told or wall <= limit):  # the only limit that its user has set
                return wall * _MOST_THREADS
            generous = 2.0 * math.ceil(limit) + 5
            return generous if self._told else min(generous, target.cutoff)
        if self._classifier.anytime and limit >= target.cutoff:
            return limit + min(max(0.1 * limit, 0.5), 60.0)
        return limit

    def given(self, config: Config) -> dict[str, Value]:
        """The values that the target gets, and so all that its run depends on."""
        values = self._space.values(config)
        values.pop(self._target.cutoff_parameter or "", None)
        return values

    def given_arguments(self, config: Config) -> list[str]:
        return self._commands.params(self.given(config), everything=True)

    def _spell(self, config: Config) -> tuple[dict[str, Value], list[str]]:
        values = self.given(config)
        return values, self._commands.params(values) if self._target.command else []

    def _job(
        self,
        config: Config,
        instance: Instance,
        seed: int,
        limit: float,
        config_id: int | None = None,
    ) -> Job:
        target, commands, told = self._target, self._commands, self._told_limit(limit)
        values, params = self._spelling(config)
        argv = target.command and commands.argv(
            commands.command, values, instance, seed, told, params, config_id
        )
        cpu_limit, wall_limit = self._time_limits(limit)
        return Job(
            argv=argv or (),
            call=(values, instance.name, seed, told if self._told else math.inf)
            if target.function
            else None,
            cpu_limit=cpu_limit,
            wall_limit=wall_limit,
            memory_limit=None if target.simulated else target.memory_limit,
            keep_stdout=_CHECKED_BYTES if target.checker else 0,
            patterns=self._classifier.patterns,
            progress=self._progress,
            stop_signal=self._stop_signal,
        )

    async def _checked(
        self, execute: Execute, argv: tuple[str, ...], run: Measurement, result: RunResult
    ) -> RunResult:
        limit = max(self._target.cutoff, _UNTIMED_LIMIT)
        shown = run.stdout if run.value is None else f"{run.stdout}{run.value}\n"
        check = await execute(
            Job(argv=argv, stdin=shown, cpu_limit=limit, wall_limit=_wall_limit(limit))
        )
        result = replace(result, loaded=result.loaded + check.loaded)
        said = last_line(check.stderr) or last_line(check.stdout) or f"exit code {check.code}"
        if check.ending is Termination.EXITED and check.code == 0:
            return result
        if check.ending is Termination.EXITED:
            status, cause = RunStatus.WRONG, f"the checker rejected it: {said}"
        else:
            status, cause = RunStatus.CRASHED, f"the checker failed ({check.ending}): {said}"
        abort = check.ending is Termination.NOT_STARTED
        return replace(result, status=status, cause=cause, answer=None, abort=abort)

    def arguments(self, config: Config) -> list[str]:
        """The configuration as words for the target's command line."""
        return self._commands.params(self._space.values(config), everything=True)

    def command_line(
        self, config: Config, instance: Instance, seed: int, limit: float, keep_files: bool = False
    ) -> str:
        """A shell line that repeats the run, from any folder, and may give it a TMPDIR to keep."""
        target = self._target
        if target.is_external:
            return ""
        job = self._job(config, instance, seed, limit)
        argv = list(job.argv)
        if target.function and job.call:
            argv = function_line(self._python, target.function, job.call)
        line = f"({_KEPT_TMPDIR} && {shlex.join(argv)})" if keep_files else shlex.join(argv)
        return f"cd {shlex.quote(target.folder)} && {line}"

    def identity(self) -> bytes:
        """Everything in the scenario that can change the result of a run."""
        target = self._target
        relevant = replace(
            target,
            cutoff=target.cutoff if self._depends_on_cutoff() else 0.0,
            deterministic=target.deterministic and self._wrapped,  # it changes the seed sent
            answer_tolerance=0.0,
            cutoff_parameter=None,
            metrics=(),  # they are among those that the classifier needs
            max_parallel=None,
            pin=False,
            retries=0,
            crash_retries=0,
            retry_delay=0.0,
        )
        patterns = {o.name: o.pattern for o in self._objectives if o.pattern}
        classifier = self._classifier
        geometric = sorted(objective.name for objective in classifier.geometric)
        classified = classifier.needed, bool(classifier.qualities), classifier.costs, geometric
        parts = (_READING_RULES, relevant, patterns, *classified)
        return msgspec.json.encode(msgspec.to_builtins(parts, str_keys=True), order="sorted")

    def _depends_on_cutoff(self) -> bool:
        """Whether a longer run fails to tell how one with this cutoff would have gone."""
        target = self._target
        if target.simulated or self._told:
            return not target.simulated
        groups = re.compile(self._progress.pattern or "").groupindex
        off_curve = any(o.pattern and o.name not in groups for o in self._objectives)
        counts_at_stop = target.anytime and bool(self._classifier.qualities)
        return counts_at_stop and (off_curve or not target.progress)

    def words(self) -> list[str]:
        """The fixed words of the command and the checker, which may name files that they need."""
        return [*self._commands.command.fixed_words(), *self._commands.checker.fixed_words()]


def _wall_limit(cpu_limit: float) -> float:
    """Ends a run that sleeps, yet leaves room for one that shares a busy machine."""
    return WALL_PER_CPU_SECOND * cpu_limit + 2
