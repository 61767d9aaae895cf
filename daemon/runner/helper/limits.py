"""A run's limits, and how soon to look at it again."""

from __future__ import annotations

from .meter import ResourceMeter

_SHORTEST_PAUSE = 0.01  # between samples; a run shorter than this is never sampled
_LONGEST_PAUSE = 0.1
_CPU_PRECISION = 0.002
_FASTEST_GROWTH = 4000  # MB a second, roughly, at which a thread can touch new memory
_PAUSE_PER_SAMPLING_TIME = 20
# The CPU seconds that a run gets after the stop signal: a share of its limit, within bounds.
_GRACE_SHARE, _SHORTEST_GRACE, _LONGEST_GRACE = 0.1, 0.1, 30.0
_WALL_PER_GRACE, _EXTRA_WALL_GRACE = 3, 0.5


class Limits:
    def __init__(self, cpu: float, wall: float, memory: float, cores: int) -> None:
        self._cpu, self._wall, self._memory, self._cores = cpu, wall, memory, cores

    def exceeded(self, meter: ResourceMeter, elapsed: float) -> str | None:
        if meter.memory > self._memory:
            return "memory_limit"
        if meter.cpu >= self._cpu:
            return "cpu_limit"
        return "wall_limit" if elapsed >= self._wall else None

    def with_grace(self, meter: ResourceMeter, elapsed: float) -> Limits:
        """Those of a run that has just been asked to stop."""
        limit = min(self._cpu, self._wall)
        grace = min(max(_GRACE_SHARE * limit, _SHORTEST_GRACE), _LONGEST_GRACE)
        wall = elapsed + _WALL_PER_GRACE * grace + _EXTRA_WALL_GRACE
        cpu = min(self._cpu + grace, meter.cpu + grace * min(meter.threads, self._cores))
        return Limits(cpu, wall, self._memory, self._cores)

    def pause(self, meter: ResourceMeter, elapsed: float, sampling_time: float) -> float:
        """Until the next sample: longer as the run goes on, shorter as a limit comes near."""
        busy = min(meter.threads, self._cores)
        to_memory = (self._memory - meter.memory) / (_FASTEST_GROWTH * busy)
        usual = max(_SHORTEST_PAUSE, min(elapsed / 2, _LONGEST_PAUSE, to_memory))
        affordable = max(usual, min(sampling_time * _PAUSE_PER_SAMPLING_TIME, 1.0))
        to_cpu = max((self._cpu - meter.cpu) / busy, _CPU_PRECISION)
        return min(affordable, to_cpu, self._wall - elapsed)
