"""Features from a probe: a short run of the default, and what it reported by then."""

from collections.abc import Mapping, Sequence

import anyio

from paretune.daemon.per_instance.features import Extracted
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space import Space
from paretune.daemon.stats.curves import Curve, until
from paretune.daemon.target.spec import Instance
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import MEASURED

PREFIX = "probe:"  # of their names
_SEED = 1


def probe_features(
    curve: Curve | None, seconds: float, limit: float, clock: str
) -> dict[str, float]:
    """`seconds` is how long the run took, which may be more than the probe's `limit`."""
    points = until(curve.points(), limit, clock) if curve else []
    found = {"time": min(seconds, limit), "reports": float(len(points))}
    for point in points:
        for metric in sorted(point.keys() - set(MEASURED)):
            found.setdefault(f"{metric} first reported", point[clock])
            found.setdefault(f"{metric} at first", point[metric])
            found[f"{metric} at the end"] = point[metric]
    return {PREFIX + name: value for name, value in found.items()}


class Prober:
    """Probes new instances. Use it within `async with prober.executor`."""

    def __init__(self, scenario: Scenario, python: str, env: Mapping[str, str]) -> None:
        self._limit, self._clock = scenario.learn.probe, scenario.target.clock
        self._space = Space(scenario.space)
        self._runner = scenario.target_runner(self._space)
        self.executor = LocalExecutor(self._runner.context(python, env))

    async def of(self, instances: Sequence[Instance], parallel: int) -> list[Extracted]:
        found, waiting = {}, iter(instances)

        async def work() -> None:
            for instance in waiting:
                found[instance] = await self._probe(instance)

        async with anyio.create_task_group() as workers:
            for _ in range(min(parallel, len(instances))):
                workers.start_soon(work)
        return [found[instance] for instance in instances]

    async def _probe(self, instance: Instance) -> Extracted:
        default, limit = self._space.default, self._limit
        run = await self._runner.perform(self.executor.execute, default, instance, _SEED, limit)
        if run.status is RunStatus.CRASHED:
            return Extracted({}, run.runtime, f"the probe crashed: {run.cause}")
        seconds = run.metrics[self._clock] if run.status is RunStatus.SUCCESS else limit
        return Extracted(probe_features(run.curve, seconds, limit, self._clock), run.runtime)
