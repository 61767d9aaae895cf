"""Runs made elsewhere, as arrays to learn from."""

from collections.abc import Iterable
from typing import NamedTuple

import anyio

from paretune.daemon.per_instance.grid import MAX_VALUES, Grid
from paretune.daemon.per_instance.maps.portfolio import MOST_MEMBERS
from paretune.daemon.per_instance.pmlp.data import MeasuredRuns, gather, without_wrong
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config


class ImportedData(NamedTuple):
    grid: Grid  # without what gave wrong answers
    runs: MeasuredRuns  # on training and test instances


def imported_data(
    outcomes: Iterable[tuple[Config, Case, Outcome]], problem: Problem, grid: Grid | None
) -> ImportedData:
    """Without a grid, it makes one that holds the table's common configurations as they are."""
    history = RunHistory(problem)
    for outcome in outcomes:
        history.add(*outcome)
    if grid is None:
        room = (MAX_VALUES - len(Grid.of(problem.space).owners)) // len(problem.space.parameters)
        repeated = [config for config, runs in history.outcomes.items() if len(runs) > 1]
        repeated.sort(key=lambda config: -len(history.of(config)))
        grid = Grid.of(problem.space, repeated[: min(room, MOST_MEMBERS)])
    runs = anyio.run(gather, history, problem, grid, lambda _: True)
    return ImportedData(without_wrong(grid, history), runs)
