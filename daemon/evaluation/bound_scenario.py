"""A scenario set up for running, and the names that its runs have in the cache."""

import hashlib
import os
import re

import anyio
import msgspec

from paretune.daemon.cache.dependencies import Files, find_files
from paretune.daemon.cache.mentions import arguments, is_output
from paretune.daemon.runner.jobs import Execute
from paretune.daemon.search.answer_check import answers_agree
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.space import Config, Space
from paretune.daemon.store.runs import Failure, ListedRun, StoredRun, short_hash
from paretune.daemon.store.sessions import SessionSpec
from paretune.daemon.target.result import RunResult
from paretune.daemon.target.spec import Instance
from paretune.protocol.runs import Run, RunStatus

_SEEDS = 2**31 - 2  # solvers take a positive 32-bit seed
_INSTANCE_WORD = re.compile(r"[^\"'<|;()]*\{instance\}[^\"'<>|;()]*")


class BoundScenario:
    def __init__(self, plan: SessionSpec) -> None:
        self.scenario = scenario = plan.scenario
        self._env = plan.env
        self._seeds: dict[Case, int] = {}
        self.space = Space(scenario.space)
        self.runner = scenario.target_runner(self.space)
        self.context = self.runner.context(plan.python, plan.env)
        self.instances = (*scenario.train, *scenario.test)
        words = arguments(" ".join(scenario.target.command[1:]).split())
        self._instance_words = [
            word
            for option, whole in words
            for word in _INSTANCE_WORD.findall(whole)
            if word != "{instance}" and not is_output(option, word)
        ]
        self.problem = Problem(
            space=self.space,
            objectives=scenario.objectives,
            cutoff=scenario.target.cutoff,
            train_count=len(scenario.train),
            test_count=len(scenario.test),
            deterministic=scenario.target.deterministic,
            answer_tolerance=scenario.target.answer_tolerance,
            options=scenario.search,
        )

    def is_test(self, position: int) -> bool:
        return position >= self.problem.train_count

    def seed(self, case: Case) -> int:
        """The same in every session, so that sessions can share runs."""
        if (seed := self._seeds.get(case)) is None:
            seed = self._seeds[case] = self._draw_seed(case)
        return seed

    def _draw_seed(self, case: Case) -> int:
        instance = self.instances[case.instance]
        if instance.seed is not None and case.repeat == 0:
            return instance.seed
        name = os.path.basename(instance.name)
        return 1 + short_hash(name, instance.seed, case.repeat) % _SEEDS

    async def perform(
        self, execute: Execute, config: Config, case: Case, limit: float
    ) -> RunResult:
        """One run, with its answer held against the known one."""
        instance = self.instances[case.instance]
        result = await self.runner.perform(execute, config, instance, self.seed(case), limit)
        if result.status is not RunStatus.SUCCESS or result.answer is None:
            return result
        known = instance.answer
        if known is None or answers_agree(result.answer, known, self.problem.answer_tolerance):
            return result
        cause = f"answered {result.answer}, but the known answer is {known}"
        return msgspec.structs.replace(result, status=RunStatus.WRONG, cause=cause)

    def report(self, listed: ListedRun) -> Run:
        run, instance = listed.run, self.instances[listed.position]
        config = self.space.config(listed.config)
        return Run(
            run=listed.id,
            status=RunStatus(run.status),
            config=listed.config,
            instance=instance.name,
            seed=listed.seed,
            test=self.is_test(listed.position),
            runtime=run.runtime,
            metrics=run.metrics,
            answer=run.answer,
            command=self.runner.command_line(config, instance, listed.seed, run.time_limit),
            folder=self.context.folder,
            **msgspec.structs.asdict(listed.failure),
        )

    def report_result(self, config: Config, case: Case, limit: float, result: RunResult) -> Run:
        """Of a run that is not stored, and so has no number."""
        run, output = stored_form(result, case, limit, session=0)
        values = self.space.values(config)
        return self.report(ListedRun(0, values, case.instance, self.seed(case), output, run))

    async def identify(self, cpu: str) -> tuple[bytes, Files]:
        """What names the target in the cache, and the files that it depends on or may."""
        target = self.scenario.target
        files = await anyio.to_thread.run_sync(
            find_files,
            self.context,
            self.runner.words(),
            target.files,
            [value for parameter in self.space.parameters for value in parameter.values],
            abandon_on_cancel=True,
        )
        identity = (
            self.runner.identity(),
            sorted(map(os.fsencode, files.needed)),
            {name: self._env.get(name) for name in sorted(target.env)},
            self.context.python if target.function else None,
            target.answer_tolerance,
            cpu,
        )
        return hashlib.sha256(msgspec.json.encode(identity)).digest(), files

    def config_id(self, config: Config) -> int:
        return short_hash(self.space.values(config), self.runner.arguments(config))

    def instance_files(self, instance: Instance) -> list[str]:
        """Where its content may be: at its name, or else at words such as `{instance}.cnf`."""
        if not instance.name:
            return []
        path = os.path.join(self.context.folder, instance.name)
        if not self._instance_words or os.path.isfile(path):
            return [path]
        names = (word.replace("{instance}", instance.name) for word in self._instance_words)
        return [path, *(os.path.join(self.context.folder, name) for name in names)]


def stored_form(
    result: RunResult, case: Case, limit: float, session: int
) -> tuple[StoredRun, Failure]:
    status, metrics = result.status.value, msgspec.json.encode(result.metrics)
    run = StoredRun(case.repeat, limit, status, result.runtime, metrics, result.answer, session)
    return run, Failure(result.cause, result.stdout, result.stderr)
