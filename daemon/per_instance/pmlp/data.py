"""What is learnt from: runs as arrays, with bounded labels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from anyio.lowlevel import checkpoint

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.search.problem import Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.stats.objectives import TIMES, Objective
from paretune.protocol.runs import RunStatus

_OFFSET_SHARE = 0.1  # of a usual cost: below it, ratios cease to matter
_CONFIGS_BETWEEN_CHECKPOINTS = 200


class Labelling(NamedTuple):
    """A label is a weighted mean of asinh(cost / offset): a log that takes zero and either sign."""

    objectives: tuple[Objective, ...]
    weights: Floats  # they add up to one
    offsets: Floats

    @property
    def only(self) -> Objective | None:
        """The objective that has all the weight, if one has."""
        return self.objectives[int(self.weights.argmax())] if self.weights.max() == 1 else None

    @property
    def unit(self) -> float:
        return float(np.prod(self.offsets**self.weights))

    def labels(self, costs: Floats) -> Floats:
        """The first axis of `costs` is the objectives."""
        labels: Floats = (np.arcsinh(costs.T / self.offsets) @ self.weights).T
        return labels

    def costs(self, labels: Floats) -> Floats:
        return unlabelled(labels, self.unit)


def unlabelled(labels: Floats, unit: float) -> Floats:
    """The costs behind labels; of several objectives, nearly their weighted geometric mean."""
    return unit * np.sinh(np.clip(labels, -200, 200))


class LabelledRuns(NamedTuple):
    """A run that was cut short has a label somewhere from `low` to `high`."""

    instances: Codes
    codes: Codes
    low: Floats
    high: Floats
    seconds: Floats
    solved: Flags
    capped: Flags

    def where(self, rows: Codes | Flags) -> "LabelledRuns":
        return LabelledRuns._make(column[rows] for column in self)

    @property
    def size(self) -> int:
        return len(self.low)

    def at_most(self, limit: int, rng: np.random.Generator) -> "LabelledRuns":
        """A sample of whole instances, as only runs on the same one can be compared."""
        if self.size <= limit:
            return self
        turns = rng.permutation(self.instances.max() + 1)[self.instances]
        # Where few instances have very many runs, each gives up some.
        share = min(1.0, len(np.unique(turns)) * max(limit / 200, 20) / self.size)
        thinned = rng.random(self.size) > max(share, limit / self.size)
        return self.where(np.lexsort((turns, thinned))[:limit])


class TrainingData(NamedTuple):
    """All that a compute worker is told."""

    grid: Grid
    inputs: Floats  # scaled features, by training instance
    order: Codes  # in which instances come into use
    instance_groups: (
        Codes  # equal for entries that are the same instance under another seed or name
    )
    labelling: Labelling
    runs: LabelledRuns
    cutoff: float
    deterministic: bool


def weight_vector(problem: Problem, weights: Mapping[str, float]) -> Floats:
    vector = np.array([weights.get(objective.name, 0.0) for objective in problem.objectives])
    return np.asarray(vector / vector.sum())


async def gather(
    history: RunHistory, problem: Problem, grid: Grid, weights: Floats
) -> tuple[Labelling, LabelledRuns]:
    """The training runs so far. A failed one has its failure cost as its upper label."""
    rows, costs, codes = [], [], []
    for count, (config, outcomes) in enumerate(list(history.outcomes.items())):
        if count % _CONFIGS_BETWEEN_CHECKPOINTS == 0:
            await checkpoint()
        cases = [case for case in outcomes if case.instance < problem.train_count]
        codes.append(grid.codes(config))
        costs.append(history.run_costs(config, cases))
        wrong = history.gave_wrong_answer(config)
        for case in cases:
            status = RunStatus.WRONG if wrong else outcomes[case].status
            flags = (status is s for s in (RunStatus.SUCCESS, RunStatus.CAPPED, RunStatus.TIMEOUT))
            times = map(outcomes[case].reached, ("runtime", "wall_time"))
            rows.append((case.instance, count, *times, *flags))
    table = np.array(rows, dtype=float).reshape(-1, 7).T
    (instances, configs), (seconds, wall_times) = table[:2].astype(np.intp), table[2:4]
    solved, capped, timed_out = table[4:] > 0
    by_objective = np.hstack([np.empty((len(weights), 0)), *costs])
    labelling = Labelling(
        problem.objectives, weights, np.array([_offset(c[solved]) for c in by_objective])
    )
    all_codes = np.array(codes, dtype=np.intp).reshape(-1, len(grid.sizes))[configs]
    high = low = labelling.labels(by_objective)
    timed = labelling.only is not None and labelling.only.name in TIMES
    if timed:
        by_wall = labelling.only is not None and labelling.only.name == "wall_time"
        reached = np.arcsinh((wall_times if by_wall else seconds) / labelling.unit)
        low = np.where(capped | timed_out, np.minimum(reached, high), high)
    on_clock = wall_times if problem.clock == "wall_time" else seconds
    runs = LabelledRuns(instances, all_codes, low, high, on_clock, solved, capped)
    return labelling, runs if timed else runs.where(~capped)


def _offset(costs: Floats) -> float:
    sizes = np.abs(costs[costs != 0])
    return (
        _OFFSET_SHARE * float(np.sqrt(np.median(sizes)) * np.sqrt(sizes.mean()))
        if len(sizes)
        else 1.0
    )
