"""From a model and an instance's features to a configuration."""

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import anyio
import numpy as np
from msgspec.structs import replace

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.arguments import TargetArguments
from paretune.daemon.per_instance.cssp.problem import CSSP, Solution
from paretune.daemon.per_instance.cssp.solve import export_minlp, solve
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.model import LearnedModel
from paretune.daemon.per_instance.pmlp.data import unlabelled
from paretune.daemon.space import Config
from paretune.daemon.target.runner import TargetRunner
from paretune.daemon.target.spec import Instance
from paretune.protocol.learning import BASELINES, Policy, Recommendation

_SEED = 1
_KEPT = 8  # target runners, and restricted grids


class Query(NamedTuple):
    pins: tuple[tuple[str, str], ...] = ()
    constraints: tuple[str, ...] = ()
    solver: str = "auto"
    time_limit: float = 10.0
    fall_back: bool = True
    minlp: str | None = None
    env: Mapping[str, str] | None = None
    cutoff: float | None = None


class Recommender:
    def __init__(self, model: LearnedModel, python: str = "python") -> None:
        self.model = model
        self._grid = model.grid()
        self._predictor = model.performance.predictor(self._grid)
        self._python, self._arguments = python, TargetArguments(model.scenario)
        self._runner_for = lru_cache(maxsize=_KEPT)(self._runner)
        self._fallback = np.array(model.single)
        if model.fallback == "default":
            self._fallback = self._grid.codes(self._grid.space.default)
        self._grid_for = lru_cache(maxsize=_KEPT)(self._restricted)

    def _runner(self, cutoff: float) -> TargetRunner:
        scenario = self.model.scenario
        target = replace(scenario.target, cutoff=cutoff)
        runner = replace(scenario, target=target).target_runner(self._grid.space)
        runner.context(self._python, {})
        return runner

    def _restricted(self, pins: tuple[tuple[str, str], ...], constraints: tuple[str, ...]) -> Grid:
        return self._grid.restricted(dict(pins), constraints) if pins or constraints else self._grid

    async def recommend(
        self, instances: Sequence[Instance], features: Floats, query: Query
    ) -> list[Recommendation]:
        """`features` has a row for each instance."""
        grid = await anyio.to_thread.run_sync(self._grid_for, query.pins, query.constraints)
        rows = zip(instances, features, strict=True)
        return [await self._recommend(instance, row, grid, query) for instance, row in rows]

    async def _recommend(
        self, instance: Instance, features: Floats, grid: Grid, query: Query
    ) -> Recommendation:
        start, model = time.perf_counter(), self.model
        problem = self._predictor.problem(model.scaling(features[None])[0], grid)
        reason = self._why_fall_back(features) if query.fall_back else ""
        source: Policy = model.fallback if reason else "model"
        if reason:
            codes = await self._nearest_to_fallback(grid, query)
            solution = Solution(codes, float(problem.values(codes[None])[0]), "")
        else:
            solution = await solve(problem, query.solver, query.time_limit, query.env)
        [config] = grid.configs(solution.codes[None])
        seconds, cutoff = time.perf_counter() - start, query.cutoff or model.scenario.target.cutoff
        return Recommendation(
            instance=instance.as_listed,
            config=grid.space.values(config),
            predicted=self._cost(solution.value),
            arguments=self._arguments.of(grid.space.values(config)),
            command=await anyio.to_thread.run_sync(self._command_line, config, instance, cutoff),
            source=source,
            reason=reason,
            method=solution.method,
            optimal=solution.proved,
            bound=None if solution.bound is None else self._cost(solution.bound),
            search_seconds=seconds,
            minlp=query.minlp and await export_minlp(problem, query.minlp),
        )

    def _command_line(self, config: Config, instance: Instance, cutoff: float) -> str:
        if self.model.scenario.target.is_external:
            return ""
        # The command changes folder, where a name relative to the caller would mean nothing.
        located = replace(instance, listed="")
        return self._runner_for(cutoff).command_line(config, located, _SEED, cutoff)

    def _why_fall_back(self, features: Floats) -> str:
        if self.model.policy != "model":
            return f"the model was not shown to beat {BASELINES[self.model.fallback]}"
        return self.model.scaling.why_unfamiliar(features)

    async def _nearest_to_fallback(self, grid: Grid, query: Query) -> Codes:
        codes, _, legal = grid.settle(self._fallback[None])
        if legal[0]:
            return np.asarray(codes[0])
        return (await solve(CSSP.nearest(grid, self._fallback), "auto", query.time_limit)).codes

    def _cost(self, label: float) -> float:
        return self.model.sign * float(unlabelled(np.array(label), self.model.unit))
