"""What identifies a run in the cache: its target, configuration, instance and seed."""

import hashlib
import os
import re
from collections.abc import Mapping

import anyio
import msgspec

from paretune.daemon.cache.dependencies import Dependencies, find_dependencies
from paretune.daemon.runner.jobs import RunContext
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config, Space
from paretune.daemon.store.runs import short_hash
from paretune.daemon.target.runner import TargetRunner
from paretune.daemon.target.spec import Instance

_SEEDS = 2**31 - 2  # solvers take a positive 32-bit seed
_INSTANCE_WORD = re.compile(r"[^\"'<|;()]*\{instance\}[^\"'<>|;()]*")


class RunKeys:
    def __init__(
        self,
        scenario: Scenario,
        space: Space,
        runner: TargetRunner,
        context: RunContext,
        env: Mapping[str, str],
    ) -> None:
        self.scenario, self.instances = scenario, scenario.instances
        self._space, self._runner, self._context, self._env = space, runner, context, env
        self._seeds: dict[Case, int] = {}
        words = (word.rpartition("=")[2] for word in " ".join(scenario.target.command[1:]).split())
        found = {word for whole in words for word in _INSTANCE_WORD.findall(whole.lstrip("@"))}
        self._instance_words = sorted(found - {"{instance}"})
        # Of `{instance}.cnf -o {instance}.sol`, nothing says which one the target writes.
        self.has_instance_data = len(found) > 1

    def seed(self, case: Case) -> int:
        """The same in every session, so that sessions can share runs."""
        if (seed := self._seeds.get(case)) is None:
            seed = self._seeds[case] = self._draw_seed(case)
        return seed

    def _draw_seed(self, case: Case) -> int:
        instance = self.instances[case.instance]
        repeat = 0 if self.scenario.target.deterministic else case.repeat
        if instance.seed is not None and repeat == 0:
            return instance.seed
        name = os.path.basename(instance.name)
        return 1 + short_hash(name, instance.seed, repeat) % _SEEDS

    async def identify(self, cpu: str) -> tuple[bytes, Dependencies]:
        """What names the target in the cache, and the files that it depends on."""
        target = self.scenario.target
        files = await anyio.to_thread.run_sync(
            find_dependencies,
            self._context,
            self._runner.words(),
            target.files,
            [value for parameter in self._space.parameters for value in parameter.values],
            abandon_on_cancel=True,
        )
        identity = (
            self._runner.identity(),
            sorted(map(os.fsencode, files.needed)),
            {name: self._env.get(name) for name in sorted(target.env)},
            self._context.python if target.function else None,
            target.answer_tolerance,
            cpu,
        )
        return hashlib.sha256(msgspec.json.encode(identity)).digest(), files

    def config_id(self, config: Config) -> int:
        return short_hash(self._runner.given(config), self._runner.given_arguments(config))

    def instance_files(self, instance: Instance) -> list[str]:
        """Where its content may be: at its name, or else at a sole word like `{instance}.cnf`."""
        paths = self.instance_paths(instance)
        return paths[:1] if self.has_instance_data else paths

    def instance_paths(self, instance: Instance) -> list[str]:
        """Its files, and any others that the command names after it."""
        if not instance.name:
            return []
        path = os.path.join(self._context.folder, instance.name)
        if not self._instance_words or os.path.isfile(path):
            return [path]
        names = (word.replace("{instance}", instance.name) for word in self._instance_words)
        return [path, *(os.path.join(self._context.folder, name) for name in names)]
