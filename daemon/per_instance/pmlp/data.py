"""What is learnt from: runs as arrays, with bounded labels."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from anyio.lowlevel import checkpoint

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.stats.objectives import TIMES, Objective
from paretune.protocol.runs import RunStatus

Runs = TypeVar("Runs", "LabelledRuns", "MeasuredRuns")

STRATEGIES = ("steered", "uniform", "paper")

_OFFSET_SHARE = 0.1  # of a usual cost: below it, ratios cease to matter
_CONFIGS_BETWEEN_CHECKPOINTS = 200
_CENSORING_ROUNDS = 3
_RUNS_PER_VALUE = 4  # of the grid, at which runs are half scarce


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
    def clock(self) -> str:
        """The one of TIMES that bounds a label from below, if any does."""
        return self.only.clock if self.only and self.only.clock in TIMES else ""

    @property
    def sign(self) -> int:
        """From a cost to the user's value."""
        return self.only.sign if self.only else 1

    @property
    def unit(self) -> float:
        return float(np.prod(self.offsets**self.weights))

    def labels(self, costs: Floats) -> Floats:
        """The first axis of `costs` is the objectives."""
        labels: Floats = (np.arcsinh(costs.T / self.offsets) @ self.weights).T
        return labels

    def costs(self, labels: Floats) -> Floats:
        return unlabelled(labels, self.unit)

    def summarise(self, costs: Floats) -> Floats:
        """The user's statistic of such costs, along the last axis."""
        return self.only.summarise(costs) if self.only else np.asarray(costs.mean(axis=-1))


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

    def levels(self, effects: Floats) -> Floats:
        """By run: what its instance adds to the effects of all its runs, to fit their labels."""
        _, rows = np.unique(self.instances, return_inverse=True)
        labels = self.low
        # A run that was cut short refutes only predictions outside its range.
        for _ in range(_CENSORING_ROUNDS):
            levels = (np.bincount(rows, labels - effects) / np.bincount(rows))[rows]
            labels = np.clip(effects + levels, self.low, self.high)
        return np.asarray(levels)

    def at_most(self, limit: int, rng: np.random.Generator) -> "LabelledRuns":
        """A sample of whole instances, as only runs on the same one can be compared."""
        if self.size <= limit:
            return self
        turns = rng.permutation(self.instances.max() + 1)[self.instances]
        # Where few instances have very many runs, each gives up some.
        share = min(1.0, len(np.unique(turns)) * max(limit / 200, 20) / self.size)
        thinned = rng.random(self.size) > max(share, limit / self.size)
        return self.where(np.lexsort((turns, thinned))[:limit])


class MeasuredRuns(NamedTuple):
    """Runs before their objectives are weighed. A failed one has its failure costs."""

    instances: Codes
    codes: Codes
    costs: Floats  # by run and objective
    reached: Floats  # by run and each of TIMES
    solved: Flags
    capped: Flags
    timed_out: Flags

    def where(self, rows: Flags) -> "MeasuredRuns":
        return MeasuredRuns._make(column[rows] for column in self)


class Described(NamedTuple):
    """What is known of the instances before any run."""

    inputs: Floats  # scaled features
    order: Codes  # the training instances, as they come into use
    groups: Codes  # equal for the same instance under another seed or name

    @classmethod
    def of(cls, inputs: Floats, seed: int, groups: Codes | None = None) -> "Described":
        """`groups` are those of the training instances, whose inputs come first."""
        groups = np.arange(len(inputs)) if groups is None else groups
        return cls(inputs, np.random.default_rng(seed).permutation(len(groups)), groups)


class TrainingData(NamedTuple):
    """All that a compute worker is told."""

    grid: Grid
    inputs: Floats  # these three as in `Described`
    order: Codes
    groups: Codes
    labelling: Labelling
    runs: LabelledRuns
    cutoff: float
    deterministic: bool
    strategy: str

    @classmethod
    def of(
        cls,
        problem: Problem,
        grid: Grid,
        described: Described,
        measured: MeasuredRuns,
        weights: Floats,
        strategy: str,
    ) -> "TrainingData":
        labelling, runs = labelled(measured, problem, weights)
        cutoff = problem.cutoff_for(labelling.only) if labelling.only else problem.cutoff
        return cls(grid, *described, labelling, runs, cutoff, problem.deterministic, strategy)

    @property
    def scarcity(self) -> float:
        """Of runs, for the size of the space: from 1 with none, towards 0."""
        enough = _RUNS_PER_VALUE * len(self.grid.owners)
        return enough / (enough + self.runs.size)

    def best_seconds(self) -> Floats:
        """By instance: the time of its quickest success, or infinity."""
        best, solved = np.full(len(self.inputs), np.inf), self.runs.solved
        np.minimum.at(best, self.runs.instances[solved], self.runs.seconds[solved])
        return best

    def folds(self, count: int) -> Codes:
        """By instance. Those that have runs are dealt out first, so that every fold gets some."""
        groups = self.groups
        with_runs = np.isin(groups[self.order], groups[self.runs.instances])
        dealt = dict.fromkeys(groups[self.order[np.argsort(~with_runs, kind="stable")]].tolist())
        turns = {group: turn for turn, group in enumerate(dealt)}
        return np.array([turns.get(group, 0) % count for group in groups.tolist()])


def joined(parts: Sequence[Runs]) -> Runs:
    return type(parts[0])._make(map(np.concatenate, zip(*parts, strict=True)))


def weight_vector(problem: Problem, weights: Mapping[str, float]) -> Floats:
    vector = np.array([weights.get(objective.name, 0.0) for objective in problem.objectives])
    return np.asarray(vector / vector.sum())


async def gather(
    history: RunHistory, problem: Problem, grid: Grid, wanted: Callable[[Case], bool]
) -> MeasuredRuns:
    rows, costs, configs = [], [], list(history.outcomes)
    codes = [grid.codes_of_all([])]
    for count, config in enumerate(configs):
        if count % _CONFIGS_BETWEEN_CHECKPOINTS == 0:
            await checkpoint()
            codes.append(grid.codes_of_all(configs[count : count + _CONFIGS_BETWEEN_CHECKPOINTS]))
        outcomes, wrong = history.of(config), history.gave_wrong_answer(config)
        cases = list(filter(wanted, outcomes))
        costs.append(history.run_costs(config, cases))
        for case in cases:
            status = RunStatus.WRONG if wrong else outcomes[case].status
            flags = (status is s for s in (RunStatus.SUCCESS, RunStatus.CAPPED, RunStatus.TIMEOUT))
            rows.append((case.instance, count, *map(outcomes[case].reached, TIMES), *flags))
    table = np.array(rows, dtype=float).reshape(-1, 7).T
    instances, which = table[:2].astype(np.intp)
    by_objective = np.hstack([np.empty((len(problem.objectives), 0)), *costs])
    return MeasuredRuns(
        instances, np.vstack(codes)[which], by_objective.T, table[2:4].T, *(table[4:] > 0)
    )


def without_wrong(grid: Grid, history: RunHistory) -> Grid:
    """Without the configurations that gave wrong answers, and the values that cause them."""
    wrong = grid.codes_of_all(list(filter(history.gave_wrong_answer, history.outcomes)))
    return grid.without(
        wrong.tolist(), [each.clause(grid.space) for each in history.unsafe_values()]
    )


def labelled(
    measured: MeasuredRuns, problem: Problem, weights: Floats
) -> tuple[Labelling, LabelledRuns]:
    """A capped run tells nothing, unless its time bounds the one objective."""
    instances, codes, costs, reached, solved, capped, timed_out = measured
    offsets = np.array([_offset(column[solved]) for column in costs.T])
    labelling = Labelling(problem.objectives, weights, offsets)
    high = low = labelling.labels(costs.T)
    if clock := labelling.clock:
        bounds = np.arcsinh(reached[:, TIMES.index(clock)] / labelling.unit)
        low = np.where(capped | timed_out, np.minimum(bounds, high), high)
    seconds = reached[:, TIMES.index(problem.clock)]
    runs = LabelledRuns(instances, codes, low, high, seconds, solved, capped)
    return labelling, runs if clock else runs.where(~capped)


def _offset(costs: Floats) -> float:
    sizes = np.abs(costs[costs != 0])
    return (
        _OFFSET_SHARE * float(np.sqrt(np.median(sizes)) * np.sqrt(sizes.mean()))
        if len(sizes)
        else 1.0
    )
