"""Computing features, by the user's command or function or a built-in one, as a limited run."""

import json
import math
import re
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import anyio
import numpy as np
from msgspec.structs import replace

from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.runner.jobs import Job, Measurement, RunContext, Termination
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.instances.features import feature_number
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.document import BUNDLED
from paretune.daemon.target.classify import last_line
from paretune.daemon.target.spec import Instance
from paretune.daemon.target.template import Template, number_text
from paretune.protocol.runs import RunStatus

Source = Literal["table", "command", "function", "built-in", "probe"]

MAX_FEATURES = 1000
_WALL_FACTOR, _WALL_MARGIN = 3, 2.0  # the wall-clock limit, from the CPU limit
_OUTPUT_BYTES = 2**20
_SOLVERS = "paretune.scenarios.solvers."  # where the features of the bundled solvers are
BUILT_IN = {
    "paretune.scenarios.solvers.mip_features:features": r"\.(mps|lp)(\.(gz|bz2|xz))?$",
    "paretune.scenarios.solvers.cnf_features:features": r"\.(cnf|dimacs)(\.(gz|bz2|xz))?$",
}


class Extracted(NamedTuple):
    values: dict[str, float]
    seconds: float
    failure: str = ""
    ran_out: bool = False  # of time or memory, which is no fault of the input


def with_feature_source(scenario: Scenario) -> Scenario:
    """The scenario with the built-in function for its instances, if it names no other source."""
    options = scenario.learn
    if scenario.features or options.feature_command or options.feature_function:
        return scenario
    for function, pattern in BUILT_IN.items():
        if all(re.search(pattern, each.name, re.IGNORECASE) for each in scenario.train):
            return replace(scenario, learn=replace(options, feature_function=function))
    if options.probe:
        return scenario
    raise InputError(
        "there are no features to learn from. They are built in for MPS, LP and CNF files; else "
        "give features under [instances], or a feature_command, a feature_function or a probe "
        "under [learn]",
        scenario.source,
    )


def source_of(scenario: Scenario) -> Source:
    """How the features of an instance that is in no table are found."""
    if function := scenario.learn.feature_function:
        return "built-in" if function.startswith(_SOLVERS) else "function"
    if scenario.learn.feature_command:
        return "command"
    return "probe" if scenario.learn.probe and not scenario.features else "table"


def is_our_own(scenario: Scenario) -> bool:
    """Whether its features come from a function that is part of Paretune."""
    function = scenario.learn.feature_function or ""
    return bool(re.fullmatch(r"paretune\.scenarios(\.\w+)+:features", function))


def as_matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, np.nan) for name in names] for row in rows], dtype=float)


class Extractor:
    """Use it within `async with extractor.executor`, unless its jobs are run elsewhere."""

    def __init__(self, scenario: Scenario, python: str, env: Mapping[str, str]) -> None:
        self._options = options = scenario.learn
        self._command = Template(options.feature_command, ())
        self.words = [] if options.feature_function else self._command.fixed_words()
        self.context = RunContext(
            python=sys.executable if options.feature_function in BUILT_IN else python,
            env=dict(env),
            # The folder is searched for modules, so a model file cannot choose it for our own.
            folder=str(BUNDLED) if is_our_own(scenario) else scenario.target.folder,
            function=options.feature_function,
        )
        self.executor = LocalExecutor(self.context)

    async def of(
        self,
        instances: Sequence[Instance],
        parallel: int,
        elsewhere: Callable[[Instance, Job], Awaitable[Measurement]] | None = None,
    ) -> list[Extracted]:
        found: dict[Instance, Extracted] = {}
        waiting = iter(instances)

        async def work() -> None:
            for instance in waiting:
                job = self._job(instance)
                run = await (elsewhere(instance, job) if elsewhere else self.executor.execute(job))
                try:
                    found[instance] = Extracted(_read(run), run.cpu)
                except ValueError as error:
                    found[instance] = Extracted(
                        {}, run.cpu, str(error), run.ending.endswith("limit")
                    )
                if run.ending is Termination.NOT_STARTED:  # nor will it for the others
                    found.update(dict.fromkeys(waiting, found[instance]))

        async with anyio.create_task_group() as workers:
            for _ in range(min(parallel, len(instances))):
                workers.start_soon(work)
        return [found[instance] for instance in instances]

    def _job(self, instance: Instance) -> Job:
        limit, function = self._options.feature_cutoff, self._options.feature_function
        texts = {"instance": instance.name, "info": instance.info, "seed": "1"}
        texts["cutoff"] = number_text(limit)
        return Job(
            argv=() if function else tuple(self._command.render(texts, ())),
            call=(instance.name,) if function else None,
            cpu_limit=limit,
            wall_limit=_WALL_FACTOR * limit + _WALL_MARGIN,
            keep_stdout=_OUTPUT_BYTES,
        )


def status_of(run: Measurement) -> RunStatus:
    """Of a job that computes features."""
    try:
        _read(run)
    except ValueError:
        return RunStatus.TIMEOUT if run.ending.endswith("limit") else RunStatus.CRASHED
    return RunStatus.SUCCESS


def _read(run: Measurement) -> dict[str, float]:
    """A JSON object or list, or a line of numbers; a line of as many names may stand above it."""
    if run.ending is not Termination.EXITED or run.code:
        how = (
            f"exit code {run.code}"
            if run.ending is Termination.EXITED
            else run.ending.replace("_", " ")
        )
        raise ValueError(f"{how}: {last_line(run.stderr)}".removesuffix(": "))
    *above, line = (run.value or run.stdout).strip().splitlines() or [""]
    if run.value or line.lstrip().startswith(("{", "[")):
        try:
            given = json.loads(line)
        except (ValueError, RecursionError):
            raise ValueError(f"this is not valid JSON: {quoted(line)}") from None
    else:
        given, names = _cells(line), _cells(above[-1]) if above else []
        if len(set(names)) == len(given) and all(feature_number(name) is None for name in names):
            given = dict(zip(names, given, strict=True))
    if isinstance(given, list):
        given = {f"f{position}": value for position, value in enumerate(given, 1)}
    if not isinstance(given, dict) or not 0 < len(given) <= MAX_FEATURES:
        raise ValueError(f"expected 1 to {MAX_FEATURES} numbers, not {quoted(line)}")
    return {name: _number(name, value) for name, value in given.items()}


def _cells(line: str) -> list[str]:
    cells = re.split("[,;]", line) if re.search("[,;]", line) else line.split()
    return [cell.strip() for cell in cells]


def _number(name: str, value: object) -> float:
    if value is None:
        return math.nan
    if (number := feature_number(str(int(value) if isinstance(value, bool) else value))) is None:
        raise ValueError(f"{quoted(value)} for {quoted(name)} is no number")
    return number
