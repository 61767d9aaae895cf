"""What a session found, as plain Python values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

from click import unstyle

from paretune.protocol import Client, Session
from paretune.protocol.methods import MOST_LISTED_RUNS, ListRuns
from paretune.protocol.runs import Run
from paretune.protocol.sessions import Costs, Point
from paretune.tui.api.space import Config, Objects, with_objects
from paretune.tui.views.sessions import details

Row: TypeAlias = dict[str, Any]

_TEXT_WIDTH = 100


class Result:
    """A session as it stood when it was read. It needs no daemon from then on."""

    def __init__(self, session: Session, runs: Sequence[Run], objects: Objects) -> None:
        self.session = session
        """Everything that the daemon reports. `session.session` is its number."""
        self._runs, self._objects = runs, objects

    @classmethod
    def read(cls, client: Client, session: Session, objects: Objects | None = None) -> Self:
        return cls(session, list(_newest_first(client, session.session))[::-1], objects or {})

    @property
    def number(self) -> int:
        """For `open_session`, `resume` and the command line."""
        return self.session.session

    @property
    def best(self) -> Config:
        """The recommended configuration. It is the default if nothing else is safe."""
        if not self.session.recommended:
            raise ValueError(f"session {self.number} has no configuration to recommend")
        return with_objects(self.session.recommended.config, self._objects)

    @property
    def beats_default(self) -> bool:
        """Whether fresh runs have shown that `best` does."""
        return bool(self.session.recommended and self.session.recommended.beats_default)

    @property
    def verdict(self) -> str:
        return self.session.verdict

    @property
    def front(self) -> list[Row]:
        """A row for each of the best trade-offs, sorted by the first objective."""
        return _rows(
            [
                ({"member": member}, with_objects(point.config, self._objects), _figures(point))
                for member, point in enumerate(self.session.front, 1)
            ]
        )

    @property
    def runs(self) -> list[Row]:
        """A row for each run that the session paid for, oldest first."""
        return _rows(
            [
                ({"run": run.run}, with_objects(run.config, self._objects), _outcome(run))
                for run in self._runs
            ]
        )

    def __repr__(self) -> str:
        return unstyle("\n".join(details(self.session, _TEXT_WIDTH)))


def _newest_first(client: Client, session: int) -> Iterator[Run]:
    before = None
    while runs := client.call(
        ListRuns(session=session, before=before, limit=MOST_LISTED_RUNS)
    ).runs:
        yield from runs
        before = runs[-1].run


def _figures(point: Point) -> Row:
    figures: Row = {**point.costs, "runs": point.runs, "unsolved": point.unsolved}
    return figures | _prefixed("test_", point.test_costs or {})


def _prefixed(prefix: str, costs: Costs) -> Costs:
    return {prefix + name: value for name, value in costs.items()}


def _outcome(run: Run) -> Row:
    return {
        **run.metrics,
        "runtime": run.runtime,
        "status": run.status.value,
        "cause": run.cause,
        "instance": run.instance,
        "seed": run.seed,
        "test": run.test,
        "control": run.control,
    }


def _rows(parts: Sequence[tuple[Row, Mapping[str, Any], Row]]) -> list[Row]:
    """All get the same columns. A parameter whose name is taken becomes `config.NAME`."""
    first, parameters, last = (
        dict.fromkeys(name for each in parts for name in each[at]) for at in range(3)
    )
    column = {name: f"config.{name}" if name in first | last else name for name in parameters}
    blank = first | dict.fromkeys(column.values()) | last
    return [
        blank | head | {column[name]: value for name, value in config.items()} | tail
        for head, config, tail in parts
    ]
