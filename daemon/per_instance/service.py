"""Answering a `recommend` request, for the daemon and for a model file alike."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from itertools import zip_longest
from pathlib import Path

import anyio
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.features import Extracted, Extractor, as_matrix, source_of
from paretune.daemon.per_instance.probes import PREFIX, Prober
from paretune.daemon.per_instance.recommend import Query, Recommender
from paretune.daemon.scenario.instances.features import feature_number, read_features
from paretune.daemon.scenario.instances.lists import INSTANCE_FILE, absolute, locate, some
from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.target.spec import Instance
from paretune.protocol.learning import Advice, Recommendation
from paretune.protocol.methods import Caller, Recommend
from paretune.protocol.runs import value_text

_KEPT_CONFIGS = 1000


class RecommendService:
    def __init__(self, recommender: Recommender, python: str, env: Mapping[str, str]) -> None:
        self._recommender, self._scenario = recommender, recommender.model.scenario
        names, probes = recommender.model.feature_names, self._scenario.learn.probe
        self._probe_names = [name for name in names if probes and name.startswith(PREFIX)]
        self._names = names[: len(names) - len(self._probe_names)]
        python = self._scenario.target.python or python
        self._extractor = Extractor(self._scenario, python, env)
        self._prober = Prober(self._scenario, python, env) if probes else None
        self._solvers = Solvers(python, env)
        self._arguments: dict[str, list[str]] = {}  # the solver's own, by configuration

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Recommend within this block, which keeps helpers warm."""
        probing = self._prober.executor if self._prober else nullcontext()
        async with self._extractor.executor, probing:
            yield

    async def recommend(self, request: Recommend, cores: int) -> Advice:
        caller = request.caller or Caller()
        cwd = Path(caller.cwd or Path.cwd())
        query = Query(
            tuple((name, value_text(value)) for name, value in request.pins.items()),
            tuple(request.constraints),
            request.solver,
            request.time_limit,
            request.fall_back,
            request.minlp,
            caller.env,
            request.cutoff,
        )
        instances, features, seconds = await self._described(request, cwd, cores)
        if request.minlp and len(instances) > 1:
            raise InputError("a MINLP is for one instance; name it")
        if self._prober:
            probed = _require_features(instances, await self._prober.of(instances, cores))
            features = np.hstack(
                [features, as_matrix([p.values for p in probed], self._probe_names)]
            )
            seconds = [
                a + b for a, b in zip_longest(seconds, (p.seconds for p in probed), fillvalue=0.0)
            ]
        answers = await self._recommender.recommend(instances, features, query)
        for answer, taken in zip(answers, seconds, strict=False):
            answer.feature_seconds = taken
        if self._scenario.solver:
            await self._translate(self._scenario.solver, answers)
        return Advice(answers)

    async def _translate(self, solver: str, answers: list[Recommendation]) -> None:
        """Asking takes a subprocess, and the same few configurations come up again and again."""
        known = self._arguments if len(self._arguments) < _KEPT_CONFIGS else {}
        if new := {str(a.config): a.config for a in answers if str(a.config) not in known}:
            export = partial(self._solvers.export, solver, list(new.values()))
            exported = await anyio.to_thread.run_sync(export, abandon_on_cancel=True)
            known.update(zip(new, (each.arguments for each in exported), strict=True))
        self._arguments = known
        for answer in answers:
            answer.arguments = known[str(answer.config)]

    async def _described(
        self, request: Recommend, cwd: Path, cores: int
    ) -> tuple[list[Instance], Floats, list[float]]:
        if request.values and (request.features or request.instances):
            raise InputError("`values` goes with neither `features` nor `instances`")
        if any(
            "\0" in name for name in (*request.instances, *request.values, request.features or "")
        ):
            raise InputError("a name holds a NUL character")
        if request.values:
            rows = [self._inline(row) for row in request.values.values()]
            return _located(list(request.values), cwd), np.array(rows), []
        if not request.features and not request.instances:
            raise InputError("name instances, or give a feature table")
        table = request.features and absolute(cwd, request.features)
        if table or source_of(self._scenario) == "table":
            path = Path(table or self._scenario.features or "")
            if not table and not (self._scenario.features and path.exists()):
                raise InputError("the model learnt from a feature table; give one with --features")
            return *await anyio.to_thread.run_sync(self._tabled, path, request.instances, cwd), []
        instances = _located(request.instances, cwd)
        for instance in instances:
            if INSTANCE_FILE.search(instance.name) and not Path(cwd, instance.name).exists():
                raise InputError("no such file", instance.name)
        if source_of(self._scenario) == "probe":
            return instances, np.empty((len(instances), 0)), []
        extracted = _require_features(instances, await self._extractor.of(instances, cores))
        named = [self._named(each.values) for each in extracted]
        return instances, as_matrix(named, self._names), [each.seconds for each in extracted]

    def _named(self, values: dict[str, float]) -> dict[str, float]:
        """A bare list of numbers stands for the columns of the table that was learnt from."""
        if not values or values.keys() & set(self._names):
            return values
        if list(values) != [f"f{position}" for position in range(1, len(self._names) + 1)]:
            raise InputError(f"the model needs {some(self._names)}, but got {some(values)}")
        return dict(zip(self._names, values.values(), strict=True))

    def _tabled(self, path: Path, names: list[str], cwd: Path) -> tuple[list[Instance], Floats]:
        table = read_features(path)
        if not names:
            table.require_only_instances()
        instances = _located(names or table.instances, cwd, path.parent)
        rows = table.of(instances) if names else table.values
        return instances, rows[:, columns(table.names, self._names, path)]

    def _inline(self, row: Mapping[str, float | None]) -> Floats:
        numbers = [feature_number(str(value)) for value in row.values()]
        return np.array(numbers, dtype=float)[columns(list(row), self._names)]


def columns(given: Sequence[str], wanted: Sequence[str], file: Path | None = None) -> list[int]:
    """Where each feature is. Order and letter case are free, and further columns are ignored."""
    if tuple(given) == tuple(wanted):
        return list(range(len(given)))
    places = {name.lower(): at for at, name in enumerate(given)}
    places.update((name, at) for at, name in enumerate(given))
    if lacking := [name for name in wanted if not {name, name.lower()} & places.keys()]:
        raise InputError(f"the model needs the features {some(lacking)}", file)
    return [places[name if name in places else name.lower()] for name in wanted]


def _require_features(instances: list[Instance], extracted: list[Extracted]) -> list[Extracted]:
    for instance, each in zip(instances, extracted, strict=True):
        if each.failure and not each.ran_out:
            raise InputError(f"its features could not be computed: {each.failure}", instance.name)
    return extracted


def _located(names: Sequence[str], *folders: Path) -> list[Instance]:
    return [locate(Instance(name), folders) or Instance(name) for name in names]
